/* Splits a mesh's timeline into segments of constant topology, and builds a geometry for each. */
#include "formats/alembic/importer.h"

typedef MWI_LIST(mwi_abc_property) properties;

static void add_if_changing(mwi_job *job, properties *list, const mwi_abc_property *property) {
    if (mwi_abc_changes(property)) {
        MWI_ADD(job, list, *property);
    }
}

/* Lists what changes, and cannot be morphed. */
static void list_structure(mwi_job *job, const mwi_abc_geom *geom, properties *list) {
    add_if_changing(job, list, geom->counts);
    add_if_changing(job, list, geom->indices);
    add_if_changing(job, list, geom->basis);
    add_if_changing(job, list, geom->holes);
    for (size_t i = 0; i < geom->param_count; i++) {
        if (geom->params[i].attribute != MW_NORMAL) {
            add_if_changing(job, list, geom->params[i].values);
            add_if_changing(job, list, geom->params[i].indices);
        }
    }
    for (size_t i = 0; i < geom->face_sets.count; i++) {
        add_if_changing(job, list, geom->face_sets.items[i].faces);
    }
}

static bool same_structure(const mwi_abc_importer *im, const mwi_abc_geom *geom,
                           const properties *structure, double a, double b) {
    bool same = mwi_abc_at(im, geom->points, a).count == mwi_abc_at(im, geom->points, b).count;
    for (size_t i = 0; same && i < structure->count; i++) {
        same = mwi_abc_same_sample(mwi_abc_at(im, &structure->items[i], a),
                                   mwi_abc_at(im, &structure->items[i], b));
    }
    return same;
}

/* Face sets of one name share a material. */
static mw_index find_material(mwi_abc_importer *im, const char *name) {
    const uint64_t key = mwi_hash_bytes(name, strlen(name));
    mw_index index = mwi_map_get(&im->materials_by_name, key);
    mw_material *material = index == MW_NONE ? MWI_PUSH(im->job, &im->scene->materials) : NULL;
    if (material != NULL) {
        *material = mwi_default_material();
        material->name = mwi_abc_name(im, name, NULL);
        material->metallic = 0;
        index = (mw_index)im->scene->materials.count - 1;
        mwi_map_set(im->job, &im->materials_by_name, key, index);
    }
    return index;
}

static mw_index add_geometry(mwi_abc_importer *im, const mwi_abc_geom *geom,
                             const mwi_submeshes *pieces) {
    mw_scene *scene = im->scene;
    mw_part *parts = mwi_arena_array(im->job, scene->arena, NULL, pieces->count, sizeof *parts);
    mw_geometry *geometry = parts != NULL ? MWI_PUSH(im->job, &scene->geometries) : NULL;
    if (geometry == NULL) {
        return MW_NONE;
    }
    geometry->name = mwi_abc_name(im, geom->object->name, NULL);
    geometry->parts = parts;
    geometry->target_count = pieces->items[0].mesh->targets.count;
    for (size_t i = 0; i < pieces->count; i++) {
        const uint32_t group = pieces->items[i].group;
        const mw_index material =
            group > 0 ? find_material(im, geom->face_sets.items[group - 1].name) : MW_NONE;
        parts[geometry->part_count++] =
            (mw_part){.mesh = mw_mesh_retain(pieces->items[i].mesh), .material = material};
    }
    return (mw_index)scene->geometries.count - 1;
}

/* An empty sample adds no segment, so nothing is shown during it. */
static void add_segment(mwi_abc_importer *im, const mwi_abc_geom *geom, const mwi_abc_times *times,
                        size_t first, size_t end, mwi_abc_content *content) {
    const mwi_abc_segment bare = {.begin = mwi_abc_switch_time(times, first),
                                  .end = mwi_abc_switch_time(times, end)};
    if (mwi_abc_can_skip(im, bare.begin, bare.end)) {
        return;
    }
    mwi_abc_frame frame = {.arena = mwi_arena_create(im->job, NULL)};
    if (frame.arena == NULL) {
        return;
    }
    const bool drawn =
        mwi_abc_read_frame(im, geom, times->items[first], &frame) && frame.polygons.face_count > 0;
    mwi_abc_segment *segment = drawn ? MWI_PUSH(im->job, &content->segments) : NULL;
    mwi_submeshes pieces = {0};
    if (segment != NULL) {
        *segment = bare;
        if (mwi_abc_build_pieces(im, geom, &frame, times->items + first, end - first, &pieces,
                                 &segment->weights)) {
            segment->geometry = add_geometry(im, geom, &pieces);
        }
    }
    mwi_submeshes_free(im->job->ctx, &pieces);
    mwi_arena_release(frame.arena);
}

static bool find_times(mwi_abc_importer *im, const mwi_abc_geom *geom, const properties *structure,
                       mwi_abc_times *times) {
    const mwi_abc_param *normals = mwi_abc_normals(geom);
    mwi_abc_times_add(im, times, geom->points);
    if (normals != NULL) {
        mwi_abc_times_add(im, times, normals->values);
        mwi_abc_times_add(im, times, normals->indices);
    }
    for (size_t i = 0; i < structure->count; i++) {
        mwi_abc_times_add(im, times, &structure->items[i]);
    }
    return mwi_abc_times_finish(im, times);
}

bool mwi_abc_make_segments(mwi_abc_importer *im, mw_index object) {
    mwi_abc_geom geom;
    properties structure = {0};
    mwi_abc_times times = {0};
    im->contents[object].made = true;
    if (mwi_abc_describe_geom(im, object, &geom)) {
        list_structure(im->job, &geom, &structure);
        find_times(im, &geom, &structure, &times);
    }
    size_t first = 0;
    for (size_t end = 1; end <= times.count && mwi_ok(im->job); end++) {
        if (end == times.count ||
            !same_structure(im, &geom, &structure, times.items[end - 1], times.items[end])) {
            add_segment(im, &geom, &times, first, end, &im->contents[object]);
            first = end;
        }
    }
    mwi_free(im->job->ctx, times.items);
    mwi_free(im->job->ctx, structure.items);
    mwi_free(im->job->ctx, geom.face_sets.items);
    return mwi_ok(im->job);
}
