/* Queries on the element tree: children, attributes and ids. */
#include "formats/xml/xml.h"

#include "base/sizes.h"
#include "formats/source.h"

#include <inttypes.h>
#include <stdio.h>

void mwi_xml_free(mwi_xml_document *doc) {
    mwi_arena_release(doc->arena);
    mwi_free(doc->job->ctx, doc->elements.items);
    mwi_map_free(doc->job->ctx, &doc->by_id);
}

const char *mwi_xml_attribute(const mwi_xml *element, const char *name) {
    for (size_t i = 0; element != NULL && element->attributes[i] != NULL; i += 2) {
        if (strcmp(element->attributes[i], name) == 0) {
            return element->attributes[i + 1];
        }
    }
    return NULL;
}

mwi_xml *mwi_xml_seek(mwi_xml *element, const char *name) {
    while (element != NULL && !mwi_xml_is(element, name)) {
        element = element->next;
    }
    return element;
}

mwi_xml *mwi_xml_child(const mwi_xml *element, const char *name) {
    return element != NULL ? mwi_xml_seek(element->first_child, name) : NULL;
}

mwi_xml *mwi_xml_child_with(const mwi_xml *element, const char *name, const char *attribute,
                            const char *value) {
    MWI_XML_EACH (child, element, name) {
        if (mwi_xml_has(child, attribute, value)) {
            return child;
        }
    }
    return NULL;
}

mwi_xml *mwi_xml_descendant(const mwi_xml_document *doc, const mwi_xml *element, const char *name) {
    if (element == NULL) {
        return NULL;
    }
    for (mw_index i = element->order + 1; i < element->end; i++) {
        if (mwi_xml_is(doc->elements.items[i], name)) {
            return doc->elements.items[i];
        }
    }
    return NULL;
}

static uint64_t id_key(const char *name, const char *id, const mwi_xml *parent) {
    const uint64_t key =
        mwi_hash_mix(mwi_hash_bytes(name, strlen(name)) + 1, mwi_hash_bytes(id, strlen(id)));
    return parent != NULL ? mwi_hash_mix(key, parent->order) : key;
}

/* A duplicate id is indexed together with its parent, so that local references still resolve. */
bool mwi_xml_index(mwi_xml_document *doc, const mwi_xml *element) {
    const char *id = mwi_xml_attribute(element, "id");
    if (id == NULL) {
        return true;
    }
    uint64_t key = id_key(element->name, id, NULL);
    const mw_index first = mwi_map_get(&doc->by_id, key);
    if (first != MW_NONE && doc->elements.items[first]->parent != element->parent) {
        key = id_key(element->name, id, element->parent);
    }
    return mwi_map_get(&doc->by_id, key) != MW_NONE ||
           mwi_map_set(doc->job, &doc->by_id, key, element->order);
}

static mwi_xml *find_id(const mwi_xml_document *doc, const char *name, const char *id,
                        const mwi_xml *near) {
    mw_index index = mwi_map_get(&doc->by_id, id_key(name, id, near));
    index = index != MW_NONE ? index : mwi_map_get(&doc->by_id, id_key(name, id, NULL));
    mwi_xml *found = index != MW_NONE ? doc->elements.items[index] : NULL;
    return mwi_xml_is(found, name) && mwi_xml_has(found, "id", id) ? found : NULL;
}

mwi_xml *mwi_xml_find(const mwi_xml_document *doc, const char *name, const char *url,
                      const mwi_xml *near) {
    if (url == NULL) {
        return NULL;
    }
    const char *id = url + (url[0] == '#');
    mwi_xml *found = find_id(doc, name, id, near);
    char *decoded =
        found == NULL && strchr(id, '%') != NULL ? mwi_copy_string(doc->job, id, strlen(id)) : NULL;
    if (decoded != NULL) {
        decoded[mwi_uri_decode(id, strlen(id), decoded)] = '\0';
        found = find_id(doc, name, decoded, near);
        mwi_free(doc->job->ctx, decoded);
    }
    return found;
}

void mwi_xml_set_error(mwi_job *job, size_t line, mw_status status, const char *format, ...) {
    char place[32];
    snprintf(place, sizeof place, "line %zu", line);
    va_list arguments;
    va_start(arguments, format);
    mwi_fail_at(job, status, place, format, arguments);
    va_end(arguments);
}

void mwi_xml_warn(mwi_job *job, const mwi_xml *element, const char *code, const char *format, ...) {
    char place[32];
    snprintf(place, sizeof place, "line %zu", element->line);
    va_list arguments;
    va_start(arguments, format);
    mwi_warn_at(job, code, place, format, arguments);
    va_end(arguments);
}

bool mwi_xml_budget(mwi_job *job, const mwi_xml *element, size_t count, size_t size) {
    uint64_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) || !mwi_budget_take(job, bytes)) {
        mwi_xml_set_error(job, element->line, MW_ERROR_LIMIT,
                          "<%s> expands the file past the limit of %" PRIu64
                          " bytes" MWI_32_BIT_NOTE,
                          element->name, job->ctx->opts.max_decoded_bytes);
    }
    return mwi_ok(job);
}
