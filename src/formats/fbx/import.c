/* Parses the bytes into a tree, builds the object graph, and converts that to a scene. */
#include "base/find.h"
#include "base/unicode.h"
#include "formats/fbx/importer.h"
#include "formats/fbx/tree.h"
#include "formats/formats.h"

bool mwi_fbx_recognize(mwi_slice bytes) {
    const char first = mwi_text_first_character(bytes);
    return mwi_fbx_is_binary(bytes) ||
           ((first == ';' || first == 'F') &&
            mwi_contains(bytes.data, mwi_min(bytes.size, 2048), "FBXHeaderExtension:"));
}

static bool parse(mwi_job *job, mwi_slice bytes, mwi_fbx_tree *tree) {
    tree->binary = mwi_fbx_is_binary(bytes);
    if (tree->binary) {
        tree->bytes = bytes;
        mwi_blob_retain(bytes.blob);
    } else if (!mwi_text_decode(job, bytes, &tree->bytes)) {
        return false;
    }
    const char *start = (const char *)tree->bytes.data;
    if (!MWI_RESERVE(job, &tree->records, mwi_min(bytes.size / 64 + 1, 1 << 20))) {
        return false;
    }
    tree->records.items[tree->records.count++] = (mwi_fbx_record){start, start, 1, 0};
    const bool parsed = (tree->binary ? mwi_fbx_parse_binary : mwi_fbx_parse_ascii)(job, tree);
    tree->records.items[0].span = (uint32_t)tree->records.count;
    return parsed;
}

static bool build_graph(mwi_fbx_importer *im) {
    return mwi_fbx_graph_build(im->job, &im->graph, &im->tree);
}

static bool read_takes(mwi_fbx_importer *im) {
    im->takes.graph = &im->graph;
    return mwi_fbx_takes_read(im->job, &im->takes);
}

/* What an object is, if it shapes or moves the scene and glTF has no place for it. */
static const char *left_out_kind(const mwi_fbx_object *object) {
    static const char *const surfaces[] = {"Nurb", "Nurbs", "NurbsSurface", "TrimNurbsSurface",
                                           "Patch"};
    const bool has_geometry =
        mwi_fbx_is_named(object->record, "Geometry") ||
        (object->class == MWI_FBX_MODEL && mwi_fbx_child(object->record, "Points") != NULL);
    if (has_geometry && mwi_fbx_is_among(object->subtype, surfaces, MWI_COUNT(surfaces))) {
        return "a NURBS or patch surface";
    }
    if (has_geometry && mwi_fbx_is(object->subtype, "NurbsCurve")) {
        return "a NURBS curve";
    }
    if (mwi_fbx_is_named(object->record, "Constraint")) {
        return "a constraint";
    }
    if (mwi_fbx_is(object->subtype, "CameraStereo")) {
        return "a stereo rig";
    }
    if (mwi_fbx_is(object->subtype, "VertexCacheDeformer")) {
        return "a vertex cache";
    }
    return mwi_fbx_is_named(object->record, "Audio") ? "a sound" : NULL;
}

static bool warn_of_unsupported(mwi_fbx_importer *im) {
    for (size_t i = 0; i < im->graph.objects.count; i++) {
        const mwi_fbx_object *object = &im->graph.objects.items[i];
        const bool suspect = object->class == MWI_FBX_OTHER ||
                             (object->class == MWI_FBX_MODEL && im->tree.version < 7000);
        const char *kind = suspect ? left_out_kind(object) : NULL;
        const mwi_fbx_text name = object->name.size > 0 || object->targets == NULL
                                      ? object->name
                                      : object->targets->target->name;
        if (kind != NULL) {
            mwi_warn_as(im->job, "feature-dropped", kind, "\"%.*s\" is %s, which was left out",
                        MWI_FBX_SHOW(name), kind);
        }
    }
    return mwi_ok(im->job);
}

static bool run_passes(mwi_fbx_importer *im) {
    static bool (*const passes[])(mwi_fbx_importer *) = {
        build_graph,
        mwi_fbx_read_settings,
        mwi_fbx_read_nodes,
        read_takes,
        mwi_fbx_choose_bases,
        mwi_fbx_find_meshes,
        mwi_fbx_read_visibility,
        mwi_fbx_read_cameras_lights,
        mwi_fbx_find_shear,
        mwi_fbx_place_nodes,
        mwi_fbx_read_look_ats,
        mwi_fbx_read_materials,
        mwi_fbx_build_meshes,
        mwi_fbx_bake_clips,
        mwi_fbx_follow_moved_skins,
        mwi_fbx_read_node_extras,
        warn_of_unsupported,
    };
    bool ok = true;
    for (size_t i = 0; ok && i < MWI_COUNT(passes); i++) {
        ok = mwi_progress(im->job, "reading", i, MWI_COUNT(passes)) && passes[i](im);
    }
    return ok;
}

static void free_importer(const mw_context *ctx, mwi_fbx_importer *im) {
    for (size_t i = 0; i < im->meshes.count; i++) {
        mwi_fbx_mesh *mesh = &im->meshes.items[i];
        mwi_submeshes_free(ctx, &mesh->pieces);
        mwi_free(ctx, mesh->joints.items);
        mwi_free(ctx, mesh->channels.items);
        mwi_free(ctx, mesh->shapes.items);
    }
    mwi_free(ctx, im->meshes.items);
    mwi_free(ctx, im->nodes.items);
    mwi_free(ctx, im->order.items);
    mwi_map_free(ctx, &im->videos_by_file);
    mwi_map_free(ctx, &im->found_bitmaps);
    mwi_bitmaps_free(&im->bitmaps);
    mwi_fbx_takes_free(ctx, &im->takes);
    mwi_fbx_graph_free(ctx, &im->graph);
    mwi_fbx_memo_free(ctx, im->tree.memo);
    mwi_free(ctx, im->tree.records.items);
    mwi_blob_release(im->tree.bytes.blob);
}

bool mwi_fbx_read(mwi_source *source, mw_scene *scene) {
    atomic_uint_least64_t decoded_bytes = 0;
    struct mwi_fbx_memo memo = {0};
    mwi_fbx_importer im = {.job = source->job,
                           .scene = scene,
                           .tree = {.decoded_bytes = &decoded_bytes, .memo = &memo},
                           .bitmaps = {.source = source, .scene = scene},
                           .world_joint = MW_NONE};

    const bool read = parse(im.job, source->bytes, &im.tree) && run_passes(&im);
    free_importer(scene->ctx, &im);
    return read;
}
