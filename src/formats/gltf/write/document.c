/* The root of a glTF document, its declarations of extensions, and helpers for all of its
 * objects. */
#include "base/threads.h"
#include "formats/gltf/write/writer.h"

void mwi_gltf_open(mwi_gltf_writer *w, const char *name, const char *json) {
    mwi_json_open_merged(&w->json, NULL, json);
    mwi_json_put_string(&w->json, "name", name);
}

void mwi_gltf_note_extension(mwi_gltf_writer *w, const char *name) {
    for (size_t i = 0; i < w->opened.count; i++) {
        if (strcmp(w->opened.items[i], name) == 0) {
            return;
        }
    }
    const char **added = MWI_PUSH(w->json.text.job, &w->opened);
    if (added != NULL) {
        *added = name;
    }
}

void mwi_gltf_open_extension(mwi_gltf_writer *w, const char *name) {
    mwi_gltf_note_extension(w, name);
    mwi_json_open_object(&w->json, name);
}

void mwi_gltf_put_number(mwi_gltf_writer *w, const char *key, double value, double usual) {
    if (value != usual) {
        mwi_json_put_double(&w->json, key, value);
    }
}

void mwi_gltf_put_numbers(mwi_gltf_writer *w, const char *key, const double *values,
                          const double *usual, size_t count) {
    if (!mwi_all_equal(values, usual, count)) {
        mwi_json_put_doubles(&w->json, key, values, count);
    }
}

static void write_stages(mwi_gltf_writer *w) {
    const mw_scene *scene = w->scene;
    mwi_json_put_index(&w->json, "scene", scene->chosen_stage);
    mwi_json_maybe_array(&w->json, "scenes");
    for (size_t i = 0; i < scene->stages.count; i++) {
        const mw_stage *stage = &scene->stages.items[i];
        mwi_gltf_open(w, stage->name, stage->json);
        mwi_json_put_indices(&w->json, "nodes", stage->roots, stage->root_count);
        mwi_json_close(&w->json);
    }
    mwi_json_close(&w->json);
}

static void write_variants(mwi_gltf_writer *w) {
    if (w->scene->variants.count == 0) {
        return;
    }
    mwi_gltf_open_extension(w, MWI_VARIANTS);
    mwi_json_open_array(&w->json, "variants");
    for (size_t i = 0; i < w->scene->variants.count; i++) {
        const mw_variant *variant = &w->scene->variants.items[i];
        mwi_gltf_open(w, mwi_name_or_empty(variant->name), variant->json);
        mwi_json_close(&w->json);
    }
    mwi_json_close_many(&w->json, 2);
}

/* Quantization and compression are declared by what this file uses, whatever the source used. */
static bool is_needed(const mwi_gltf_plan *plan, const char *extension) {
    if (strcmp(extension, MWI_QUANTIZATION) == 0) {
        return plan->quantized;
    }
    if (strcmp(extension, mwi_planned_meshopt_name(plan)) == 0) {
        return plan->decoded_size > 0;
    }
    return strcmp(extension, MWI_DRACO) == 0 ? plan->draco_views.count > 0
                                             : !mwi_extension_find(extension)->compression;
}

static bool has_image_of(const mw_scene *scene, const char *mime_type) {
    bool found = false;
    for (size_t i = 0; i < scene->images.count; i++) {
        found |= mwi_same_string(scene->images.items[i].mime_type, mime_type);
    }
    return found;
}

static bool lacks_fallback(const mw_scene *scene, size_t source) {
    bool found = false;
    for (size_t i = 0; i < scene->textures.count; i++) {
        const mw_texture *texture = &scene->textures.items[i];
        found |= texture->image == MW_NONE && mwi_texture_sources(texture)[source] != MW_NONE;
    }
    return found;
}

/* An extension may be in any object's `json`, so the document so far is searched for its name.
 * Images come later, and need the extension for their kind even if no texture has them. */
static void prune_extensions(mwi_gltf_writer *w) {
    mw_scene *scene = w->scene;
    const char *text = mwi_text_string(&w->json.text);
    size_t kept = 0;
    for (size_t i = 0; i < scene->extension_count; i++) {
        mwi_extension extension = scene->extensions[i];
        bool used =
            !mwi_extension_is_understood(extension.name) || strstr(text, extension.name) != NULL;
        for (size_t k = 1; k < MWI_TEXTURE_SOURCE_COUNT; k++) {
            const mwi_image_kind *kind = mwi_image_kind_of_source(k);
            if (strcmp(extension.name, kind->extension) == 0) {
                used |= has_image_of(scene, kind->mime_type);
                extension.required &= lacks_fallback(scene, k);
            }
        }
        if (used) {
            scene->extensions[kept++] = extension;
        }
    }
    scene->extension_count = kept;
}

static void declare_storage(mwi_gltf_writer *w) {
    const char *const names[] = {MWI_QUANTIZATION, mwi_planned_meshopt_name(w->plan), MWI_DRACO};
    for (size_t i = 0; i < MWI_COUNT(names); i++) {
        if (is_needed(w->plan, names[i])) {
            mwi_scene_declare(w->json.text.job, w->scene, names[i], true);
        }
    }
}

static void write_extension_names(mwi_gltf_writer *w, const char *key, bool required_only) {
    mwi_json_maybe_array(&w->json, key);
    for (size_t i = 0; i < w->scene->extension_count; i++) {
        const mwi_extension *extension = &w->scene->extensions[i];
        if (is_needed(w->plan, extension->name) && (extension->required || !required_only)) {
            mwi_json_put_string(&w->json, NULL, extension->name);
        }
    }
    mwi_json_close(&w->json);
}

void mwi_gltf_write_document(mwi_gltf_writer *w) {
    mwi_json_writer *json = &w->json;
    mwi_json_open_merged(json, NULL, w->scene->json);
    mwi_json_open_object(json, "asset");
    mwi_json_put_string(json, "version", "2.0");
    mwi_json_put_string(json, "generator", "Meshwright " MW_VERSION);
    mwi_json_close(json);

    write_stages(w);
    mwi_gltf_write_nodes(w);
    mwi_gltf_write_cameras(w);
    mwi_gltf_write_meshes(w);
    mwi_gltf_write_materials(w);
    mwi_gltf_write_animation(w);
    mwi_json_maybe_object(json, "extensions");
    mwi_gltf_write_lights(w);
    write_variants(w);
    mwi_json_close(json);

    if (w->prunes) {
        prune_extensions(w);
    }

    /* These come after all that may declare an extension, and before any long data URI. */
    for (size_t i = 0; i < w->opened.count; i++) {
        mwi_scene_declare(json->text.job, w->scene, w->opened.items[i], false);
    }
    declare_storage(w);
    write_extension_names(w, "extensionsUsed", false);
    write_extension_names(w, "extensionsRequired", true);
    mwi_gltf_write_storage(w);
    mwi_json_close(json);
}

/* Long lists are written in chunks, in parallel, and the chunks are then joined in order. */

enum {
    CHUNK_ELEMENTS = 512
};

typedef struct chunk {
    mwi_text text;
    size_t count;
    mwi_gltf_names opened;
} chunk;

typedef struct list_work {
    const mwi_gltf_writer *whole;
    mwi_gltf_element_writer *write;
    size_t count;
    chunk *chunks;
} list_work;

static bool write_chunk(mwi_job *job, void *data, size_t index) {
    const list_work *work = data;
    const mwi_gltf_writer *whole = work->whole;
    mwi_gltf_writer w = {.scene = whole->scene, .plan = whole->plan};
    mwi_json_writer_init(&w.json, job, whole->json.indented);
    w.json.depth = whole->json.depth;
    const size_t end = mwi_min((index + 1) * CHUNK_ELEMENTS, work->count);
    for (size_t i = index * CHUNK_ELEMENTS; i < end; i++) {
        work->write(&w, i);
    }
    work->chunks[index] = (chunk){w.json.text, w.json.levels[w.json.depth].count, w.opened};
    w.json.text = mwi_text_begin(job);
    mwi_json_writer_free(&w.json);
    return mwi_ok(job);
}

static void join_chunk(mwi_gltf_writer *w, chunk *part) {
    mwi_json_put_elements(&w->json, &part->text, part->count);
    for (size_t i = 0; i < part->opened.count; i++) {
        mwi_gltf_note_extension(w, part->opened.items[i]);
    }

    /* The job that wrote the chunk has ended. */
    part->text.job = w->json.text.job;
    mwi_text_free(&part->text);
    mwi_free(w->scene->ctx, part->opened.items);
}

void mwi_gltf_write_list(mwi_gltf_writer *w, const char *key, size_t count,
                         mwi_gltf_element_writer *write) {
    mwi_job *job = w->json.text.job;
    const size_t chunk_count = (count + CHUNK_ELEMENTS - 1) / CHUNK_ELEMENTS;
    list_work work = {w, write, count, mwi_alloc_zeroed(job, chunk_count, sizeof(chunk))};
    mwi_json_maybe_array(&w->json, key);
    mwi_parallel_tasks(job, NULL, chunk_count, write_chunk, &work);
    for (size_t i = 0; work.chunks != NULL && i < chunk_count; i++) {
        join_chunk(w, &work.chunks[i]);
    }
    mwi_json_close(&w->json);
    mwi_free(job->ctx, work.chunks);
}
