/* Builds the object graph from the Objects, Connections and Definitions records. */
#include "formats/fbx/graph.h"

#include "base/threads.h"

#include <inttypes.h>
#include <math.h>

enum {
    RECORDS_IN_TASK = 256
};

typedef struct class_rule {
    const char *record;
    const char *subtype; /* NULL for any */
    const char *template_name;
    mwi_fbx_class class;
} class_rule;

static const class_rule rules[] = {
    {"Model", NULL, "FbxNode", MWI_FBX_MODEL},
    {"AnimationCurve", NULL, NULL, MWI_FBX_CURVE},
    {"AnimationCurveNode", NULL, NULL, MWI_FBX_CURVE_NODE},
    {"Geometry", "Mesh", NULL, MWI_FBX_MESH},
    {"Geometry", "Line", NULL, MWI_FBX_LINE},
    {"Geometry", "Shape", NULL, MWI_FBX_SHAPE},
    {"NodeAttribute", "Camera", "FbxCamera", MWI_FBX_CAMERA},
    {"NodeAttribute", "Light", "FbxLight", MWI_FBX_LIGHT},
    {"Material", NULL, "FbxSurface", MWI_FBX_MATERIAL},
    {"Texture", NULL, "FbxFileTexture", MWI_FBX_TEXTURE},
    {"LayeredTexture", NULL, NULL, MWI_FBX_LAYERED_TEXTURE},
    {"Video", NULL, NULL, MWI_FBX_VIDEO},
    {"Deformer", "Skin", NULL, MWI_FBX_SKIN},
    {"Deformer", "Cluster", NULL, MWI_FBX_CLUSTER},
    {"Deformer", "BlendShape", NULL, MWI_FBX_BLEND},
    {"Deformer", "BlendShapeChannel", NULL, MWI_FBX_BLEND_CHANNEL},
    {"AnimationStack", NULL, "FbxAnimStack", MWI_FBX_STACK},
    {"AnimationLayer", NULL, "FbxAnimLayer", MWI_FBX_LAYER},
};

static mwi_fbx_class classify(const mwi_fbx_record *record, mwi_fbx_text subtype) {
    for (size_t i = 0; i < MWI_COUNT(rules); i++) {
        if (mwi_fbx_is_named(record, rules[i].record) &&
            (rules[i].subtype == NULL || mwi_fbx_is(subtype, rules[i].subtype))) {
            return rules[i].class;
        }
    }
    return MWI_FBX_OTHER;
}

/* A full name is "Class::name" in ASCII, and "name", 0, 1, "Class" in binary. */
static mwi_fbx_text bare_name(const mwi_fbx_tree *tree, mwi_fbx_text full) {
    for (size_t i = 0; i + 1 < full.size; i++) {
        if (tree->binary && full.data[i] == '\0') {
            return (mwi_fbx_text){full.data, i};
        }
        if (!tree->binary && full.data[i] == ':' && full.data[i + 1] == ':') {
            return (mwi_fbx_text){full.data + i + 2, full.size - i - 2};
        }
    }
    return full;
}

static uint64_t key_of(const mwi_fbx_value *id) {
    return id->kind == MWI_FBX_TEXT ? mwi_hash_bytes(id->text.data, id->text.size) : id->whole;
}

mwi_fbx_object *mwi_fbx_find(const mwi_fbx_graph *graph, const mwi_fbx_value *id) {
    const mw_index index = mwi_map_get(&graph->by_id, key_of(id));
    if (index != MW_NONE) {
        return &graph->objects.items[index];
    }
    const bool root = id->kind == MWI_FBX_TEXT
                          ? mwi_fbx_is(bare_name(graph->tree, id->text), "Scene")
                          : id->kind == MWI_FBX_NUMBER && id->whole == 0;
    return root ? graph->objects.items : NULL;
}

const mwi_fbx_record *mwi_fbx_properties_of(const mwi_fbx_record *record) {
    const mwi_fbx_record *properties = mwi_fbx_child(record, "Properties70");
    return properties != NULL ? properties : mwi_fbx_child(record, "Properties60");
}

/* The objects or the links, which threads read into their places in the graph. */
typedef struct listing {
    mwi_fbx_graph *graph;
    const mwi_fbx_record *parent;
    MWI_LIST(mw_index) records; /* as offsets from the parent */
    mwi_fbx_value *ids;         /* of the objects */
} listing;

static const mwi_fbx_record *listed(const listing *list, size_t index) {
    return list->parent + list->records.items[index];
}

static bool list_children(mwi_job *job, const mwi_fbx_record *parent, listing *list) {
    list->parent = parent;
    if (!MWI_RESERVE(job, &list->records, parent->span)) {
        return false;
    }
    MWI_FBX_EACH (record, parent) {
        list->records.items[list->records.count++] = (mw_index)(record - parent);
    }
    return true;
}

static void describe_objects(void *data, size_t begin, size_t end) {
    const listing *list = data;
    const mwi_fbx_tree *tree = list->graph->tree;
    for (size_t i = begin; i < end; i++) {
        const mwi_fbx_record *record = listed(list, i);
        mwi_fbx_cursor cursor = mwi_fbx_values(tree, record);
        const mwi_fbx_value id = list->ids[i] = mwi_fbx_next(&cursor);
        const mwi_fbx_value name = id.kind == MWI_FBX_NUMBER ? mwi_fbx_next(&cursor) : id;
        const mwi_fbx_text subtype = mwi_fbx_next(&cursor).text;
        list->graph->objects.items[i + 1] =
            (mwi_fbx_object){.record = record,
                             .properties = mwi_fbx_properties_of(record),
                             .name = bare_name(tree, name.text),
                             .subtype = subtype,
                             .class = classify(record, subtype),
                             .made = MW_NONE};
    }
}

static bool index_object(mwi_job *job, mwi_fbx_graph *graph, const mwi_fbx_value *id,
                         mw_index index) {
    const mwi_fbx_object *object = &graph->objects.items[index];
    const size_t known = graph->by_id.count;
    if (id->kind != MWI_FBX_NOTHING && mwi_map_set(job, &graph->by_id, key_of(id), index) &&
        graph->by_id.count == known && object->class != MWI_FBX_OTHER) {
        mwi_fbx_warn(job, graph->tree, object->record, "value-mended",
                     "\"%.*s\" has the id of an earlier object, and takes over its links",
                     MWI_FBX_SHOW(object->name));
    }
    return mwi_ok(job);
}

/* The kind is "OO", "OP", "PO" or "PP": whether each end is an object or one of its properties. */
static void resolve_links(void *data, size_t begin, size_t end) {
    const listing *list = data;
    const mwi_fbx_graph *graph = list->graph;
    for (size_t i = begin; i < end; i++) {
        mwi_fbx_cursor cursor = mwi_fbx_values(graph->tree, listed(list, i));
        const mwi_fbx_text kind = mwi_fbx_next(&cursor).text;
        const mwi_fbx_value source = mwi_fbx_next(&cursor);
        const mwi_fbx_value target = mwi_fbx_next(&cursor);
        const bool from_object = kind.size == 2 && kind.data[0] == 'O';
        graph->links.items[i] =
            (mwi_fbx_link){.source = from_object ? mwi_fbx_find(graph, &source) : NULL,
                           .target = mwi_fbx_find(graph, &target),
                           .property = mwi_fbx_next(&cursor).text};
    }
}

static void chain_links(const mwi_fbx_graph *graph) {
    for (size_t i = graph->links.count; i-- > 0;) {
        mwi_fbx_link *link = &graph->links.items[i];
        if (link->source == NULL || link->target == NULL) {
            continue;
        }
        link->next_to_target = link->target->sources;
        link->next_from_source = link->source->targets;
        link->target->sources = link->source->targets = link;
    }
}

/* Before version 7200 the names of templates begin with a K. */
static void note_template(mwi_fbx_graph *graph, const mwi_fbx_record *record) {
    mwi_fbx_cursor cursor = mwi_fbx_values(graph->tree, record);
    mwi_fbx_text name = mwi_fbx_next(&cursor).text;
    if (name.size > 0 && name.data[0] == 'K') {
        name = (mwi_fbx_text){name.data + 1, name.size - 1};
    }
    for (size_t i = 0; i < MWI_COUNT(rules); i++) {
        const char *start = rules[i].template_name;
        if (start != NULL && mwi_fbx_starts_with(name, start) &&
            (rules[i].class == MWI_FBX_MATERIAL || name.size == strlen(start))) {
            graph->templates[rules[i].class] = mwi_fbx_properties_of(record);
        }
    }
}

static bool check_count(mwi_job *job, const listing *objects) {
    const uint64_t most = job->ctx->opts.max_objects;
    if (objects->records.count > most) {
        mwi_fbx_set_error(job, objects->graph->tree, listed(objects, (size_t)most)->name,
                          MW_ERROR_LIMIT, "there are more objects than the limit of %" PRIu64,
                          most);
    }
    return mwi_ok(job);
}

static bool read_objects(mwi_job *job, mwi_fbx_graph *graph, const mwi_fbx_record *objects) {
    listing list = {.graph = graph};
    if (list_children(job, objects, &list) && check_count(job, &list) &&
        MWI_RESERVE(job, &graph->objects, list.records.count + 1)) {
        list.ids = mwi_alloc(job, list.records.count, sizeof *list.ids);
    }
    bool ok = list.ids != NULL;
    if (ok) {
        graph->objects.count = list.records.count + 1;
        graph->objects.items[0] =
            (mwi_fbx_object){.record = objects, .class = MWI_FBX_ROOT, .made = MW_NONE};
        mwi_parallel_for(job->ctx, list.records.count, RECORDS_IN_TASK, describe_objects, &list);
    }
    for (mw_index i = 0; ok && i < list.records.count; i++) {
        ok = index_object(job, graph, &list.ids[i], i + 1);
    }
    mwi_free(job->ctx, list.records.items);
    mwi_free(job->ctx, list.ids);
    return ok;
}

static bool read_links(mwi_job *job, mwi_fbx_graph *graph, const mwi_fbx_record *links) {
    listing list = {.graph = graph};
    if (list_children(job, links, &list) && MWI_RESERVE(job, &graph->links, list.records.count)) {
        graph->links.count = list.records.count;
        mwi_parallel_for(job->ctx, list.records.count, RECORDS_IN_TASK, resolve_links, &list);
        chain_links(graph);
    }
    mwi_free(job->ctx, list.records.items);
    return mwi_ok(job);
}

bool mwi_fbx_graph_build(mwi_job *job, mwi_fbx_graph *graph, const mwi_fbx_tree *tree) {
    const mwi_fbx_record *file = tree->records.items;
    const mwi_fbx_record *objects = mwi_fbx_child(file, "Objects");
    const mwi_fbx_record *links = mwi_fbx_child(file, "Connections");
    const mwi_fbx_record *definitions = mwi_fbx_child(file, "Definitions");
    graph->tree = tree;
    if (objects == NULL || links == NULL) {
        return mwi_fbx_fail(job, tree, (const char *)tree->bytes.data + tree->bytes.size,
                            "the file is cut short: it ends with no %s",
                            objects == NULL ? "Objects" : "Connections");
    }
    MWI_FBX_EACH (type, definitions) {
        note_template(graph, mwi_fbx_child(type, "PropertyTemplate"));
    }
    return read_objects(job, graph, objects) && read_links(job, graph, links);
}

void mwi_fbx_graph_free(const mw_context *ctx, mwi_fbx_graph *graph) {
    mwi_free(ctx, graph->objects.items);
    mwi_free(ctx, graph->links.items);
    mwi_map_free(ctx, &graph->by_id);
}

mwi_fbx_text mwi_fbx_property_name(const mwi_fbx_tree *tree, const mwi_fbx_record *property,
                                   mwi_fbx_cursor *cursor) {
    *cursor = mwi_fbx_values(tree, property);
    return mwi_fbx_next(cursor).text;
}

/* After its name a "P" has a type, a label and flags. An old "Property" has no label. */
static void skip_description(const mwi_fbx_record *property, mwi_fbx_cursor *cursor) {
    for (int i = property->name_size == 1 ? 3 : 2; i > 0; i--) {
        mwi_fbx_next(cursor);
    }
}

size_t mwi_fbx_property_numbers(const mwi_fbx_record *property, mwi_fbx_cursor *cursor, double *out,
                                size_t most) {
    skip_description(property, cursor);
    size_t count = 0;
    for (; count < most; count++) {
        const mwi_fbx_value value = mwi_fbx_next(cursor);
        if (value.kind != MWI_FBX_NUMBER || !isfinite(value.number)) {
            break;
        }
        out[count] = value.number;
    }
    return count;
}

static const mwi_fbx_record *find_property(const mwi_fbx_tree *tree,
                                           const mwi_fbx_record *properties, mwi_fbx_text name) {
    const mwi_fbx_record *found = NULL;
    MWI_FBX_EACH (property, properties) {
        mwi_fbx_cursor cursor;
        found =
            mwi_fbx_same(mwi_fbx_property_name(tree, property, &cursor), name) ? property : found;
    }
    return found;
}

const mwi_fbx_record *mwi_fbx_property(const mwi_fbx_graph *graph, const mwi_fbx_object *object,
                                       mwi_fbx_text name) {
    const mwi_fbx_record *own = find_property(graph->tree, object->properties, name);
    return own != NULL ? own : find_property(graph->tree, graph->templates[object->class], name);
}

size_t mwi_fbx_numbers_in(const mwi_fbx_tree *tree, const mwi_fbx_record *property, double *out,
                          size_t most) {
    mwi_fbx_cursor cursor;
    mwi_fbx_property_name(tree, property, &cursor);
    return property != NULL ? mwi_fbx_property_numbers(property, &cursor, out, most) : 0;
}

mwi_fbx_text mwi_fbx_text_in(const mwi_fbx_tree *tree, const mwi_fbx_record *property) {
    mwi_fbx_cursor cursor;
    mwi_fbx_property_name(tree, property, &cursor);
    if (property != NULL) {
        skip_description(property, &cursor);
    }
    const mwi_fbx_value value = mwi_fbx_next(&cursor);
    return value.kind == MWI_FBX_TEXT ? value.text : (mwi_fbx_text){0};
}

size_t mwi_fbx_get_numbers(const mwi_fbx_graph *graph, const mwi_fbx_object *object,
                           const char *name, double *out, size_t most) {
    const mwi_fbx_text wanted = {name, strlen(name)};
    return mwi_fbx_numbers_in(graph->tree, mwi_fbx_property(graph, object, wanted), out, most);
}

double mwi_fbx_get(const mwi_fbx_graph *graph, const mwi_fbx_object *object, const char *name,
                   double fallback) {
    mwi_fbx_get_numbers(graph, object, name, &fallback, 1);
    return fallback;
}

mwi_fbx_text mwi_fbx_get_text(const mwi_fbx_graph *graph, const mwi_fbx_object *object,
                              const char *name) {
    const mwi_fbx_text wanted = {name, strlen(name)};
    return mwi_fbx_text_in(graph->tree, mwi_fbx_property(graph, object, wanted));
}
