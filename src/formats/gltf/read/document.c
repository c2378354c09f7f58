/* The root of a glTF document: its version, its extensions, and the order of reading the rest. */
#include "formats/gltf/read/reader.h"

static bool read_asset(mwi_gltf_reader *r) {
    const mwi_json *json = &r->json;
    mwi_arena *arena = r->scene->arena;
    mwi_json_value *asset = mwi_json_enter(json, r->root, "asset");
    if (asset == NULL) {
        return mwi_json_fail(json, r->root, "has no \"asset\", so this JSON is not glTF");
    }
    mwi_json_value *version = mwi_json_require(json, asset, "version");
    /* Early exporters of glTF 1 wrote a number. */
    if (version != NULL && version->type == MWI_JSON_NUMBER &&
        mwi_json_double(json, version, 2) < 2) {
        mwi_json_set_error(json, version, MW_ERROR_UNSUPPORTED,
                           "this is glTF 1, and only glTF 2 can be read");
    }
    mwi_json_value *minimum = mwi_json_take(json, asset, "minVersion");
    const char *version_text = mwi_json_string(json, version, arena);
    const char *minimum_text = mwi_json_string(json, minimum, arena);
    if (version_text != NULL && !mwi_starts_with(version_text, "2.") &&
        strcmp(version_text, "2") != 0) {
        mwi_json_set_error(json, version, MW_ERROR_UNSUPPORTED,
                           "this is glTF %.20s, and only glTF 2 can be read", version_text);
    }
    if (minimum_text != NULL && strcmp(minimum_text, "2.0") > 0) {
        mwi_json_set_error(json, minimum, MW_ERROR_UNSUPPORTED,
                           "the file needs a reader of glTF %.20s, and this one knows 2.0",
                           minimum_text);
    }
    const mwi_json_value *copyright = mwi_json_peek(json, asset, "copyright");
    if (copyright == NULL || copyright->type != MWI_JSON_STRING) {
        copyright = mwi_json_take(json, asset, "copyright");
        if (copyright != NULL) {
            mwi_json_warn(json, copyright, "data-dropped", "is not a string, and was dropped");
        }
    }
    r->scene->generator = mwi_json_string(json, mwi_json_take(json, asset, "generator"), arena);
    return mwi_ok(r->job);
}

static size_t count_of(mwi_gltf_reader *r, mwi_json_value *object, const char *key) {
    return mwi_json_count(mwi_gltf_list(r, object, key));
}

static bool size_lists(mwi_gltf_reader *r) {
    mwi_job *job = r->job;
    mw_scene *scene = r->scene;
    mwi_json_value *root = r->root;
    MWI_EXTEND(job, &scene->stages, count_of(r, root, "scenes"));
    MWI_EXTEND(job, &scene->nodes, count_of(r, root, "nodes"));
    MWI_EXTEND(job, &scene->geometries, count_of(r, root, "meshes"));
    MWI_EXTEND(job, &scene->materials, count_of(r, root, "materials"));
    MWI_EXTEND(job, &scene->textures, count_of(r, root, "textures"));
    MWI_EXTEND(job, &scene->samplers, count_of(r, root, "samplers"));
    MWI_EXTEND(job, &scene->images, count_of(r, root, "images"));
    MWI_EXTEND(job, &scene->skins, count_of(r, root, "skins"));
    MWI_EXTEND(job, &scene->clips, count_of(r, root, "animations"));
    MWI_EXTEND(job, &scene->cameras, count_of(r, root, "cameras"));
    MWI_EXTEND(job, &scene->lights, count_of(r, mwi_gltf_extension(r, root, MWI_LIGHTS), "lights"));
    MWI_EXTEND(job, &scene->variants,
               count_of(r, mwi_gltf_extension(r, root, MWI_VARIANTS), "variants"));
    return mwi_ok(job);
}

static bool keep_the_rest(mwi_gltf_reader *r) {
    mwi_gltf_read_name_and_json(r, r->root, NULL, &r->scene->json);
    return mwi_ok(r->job);
}

static bool run_passes(mwi_gltf_reader *r) {
    static bool (*const passes[])(mwi_gltf_reader *) = {
        read_asset,
        mwi_gltf_read_extension_names,
        size_lists,
        mwi_gltf_read_views,
        mwi_gltf_read_accessors,
        mwi_gltf_decode_draco,
        mwi_gltf_measure_accessors,
        mwi_gltf_read_textures,
        mwi_gltf_read_materials,
        mwi_gltf_read_meshes,
        mwi_gltf_read_cameras_and_lights,
        mwi_gltf_read_nodes,
        mwi_gltf_read_skins,
        mwi_gltf_read_clips,
        mwi_gltf_clear_bad_numbers,
        keep_the_rest,
    };
    for (size_t i = 0; i < MWI_COUNT(passes); i++) {
        if (!mwi_progress(r->job, "reading", i, MWI_COUNT(passes)) || !passes[i](r)) {
            return false;
        }
    }
    return true;
}

bool mwi_gltf_read_document(mwi_source *source, mw_scene *scene, mwi_slice text, size_t text_offset,
                            mwi_slice binary_chunk) {
    mwi_job *job = source->job;
    mwi_gltf_reader r = {
        .job = job, .source = source, .scene = scene, .binary_chunk = binary_chunk};
    r.layout = scene->layout = mwi_layout_create(job);
    r.root = mwi_json_parse(job, &r.json, (const char *)text.data, text.size, text_offset);
    const bool read =
        mwi_ok(job) && mwi_json_expect(&r.json, r.root, MWI_JSON_OBJECT) != NULL && run_passes(&r);
    mwi_free(job->ctx, r.draco_streams.items);
    mwi_free(job->ctx, r.draco_primitives.items);
    mwi_json_free(&r.json);
    mwi_slice_page_out(text);
    return read;
}
