/* The toolkit's calls on a scene. Each edits a copy, which shares the meshes, and commits it. */
#include "mesh/influences.h"
#include "mesh/simplify/simplify.h"
#include "scene/toolkit.h"
#include "scene/transform.h"

static mw_scene *begin(mwi_job *job, const mw_scene *scene) {
    return mwi_ok(job) ? mwi_scene_copy(job, scene) : NULL;
}

static mw_status finish(mwi_job *job, mw_scene *scene, mw_scene *edited, bool differs,
                        bool *changed, mw_error *err) {
    if (!differs) {
        mw_scene_free(edited);
    }
    const mw_status status = mwi_scene_commit(job, scene, differs ? edited : NULL, err);
    if (changed != NULL) {
        *changed = differs && status == MW_OK;
    }
    return status;
}

static mw_status apply(mwi_job *job, mw_scene *scene, const char *stage, mwi_operation *operation,
                       const void *opts, bool *changed, mw_error *err) {
    mw_scene *edited = begin(job, scene);
    const bool differs = edited != NULL && mwi_scene_apply(job, edited, stage, operation, opts);
    return finish(job, scene, edited, differs, changed, err);
}

mw_status mw_scene_compute_normals(mw_scene *scene, const mw_normal_opts *opts, bool *changed,
                                   mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    const mw_normal_opts settled = mwi_normal_opts_read(&job, opts);
    return apply(&job, scene, "normals", mwi_compute_normals, &settled, changed, err);
}

mw_status mw_scene_compute_tangents(mw_scene *scene, const mw_tangent_opts *opts, bool *changed,
                                    mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    const mw_tangent_opts settled = mwi_tangent_opts_read(&job, opts);
    return apply(&job, scene, "tangents", mwi_compute_tangents, &settled, changed, err);
}

mw_status mw_scene_transform(mw_scene *scene, const double matrix[16], bool *changed,
                             mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    const mwi_matrix settled = mwi_transform_matrix_read(&job, matrix);
    mw_scene *edited = begin(&job, scene);
    const bool differs = edited != NULL && !mwi_matrix_is_identity(&settled) &&
                         scene->nodes.count + scene->geometries.count > 0 &&
                         mwi_scene_transform(&job, edited, &settled);
    return finish(&job, scene, edited, differs, changed, err);
}

mw_status mw_scene_weld(mw_scene *scene, const mw_weld_opts *opts, bool *changed, mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    const mw_weld_opts settled = mwi_weld_opts_read(&job, opts);
    return apply(&job, scene, "welding", mwi_weld_meshes, &settled, changed, err);
}

/* Lines that were triangles have no UVs left for a texture to read. */
static void take_textures_off_lines(mw_scene *scene) {
    for (size_t i = 0; i < scene->geometries.count; i++) {
        const mw_geometry *geometry = &scene->geometries.items[i];
        for (size_t k = 0; k < geometry->part_count; k++) {
            mw_part *part = &geometry->parts[k];
            const mw_material *material = mw_scene_material(scene, part->material);
            if (part->mesh->topology == MW_LINES &&
                mw_mesh_attribute_count(part->mesh, MW_UV) == 0 && material != NULL &&
                material->slot_count > 0) {
                *part = (mw_part){.json = part->json, .mesh = part->mesh, .material = MW_NONE};
            }
        }
    }
}

mw_status mw_scene_extract_edges(mw_scene *scene, const mw_edge_opts *opts, bool *changed,
                                 mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    const mw_edge_opts settled = mwi_edge_opts_read(&job, opts);
    mw_scene *edited = begin(&job, scene);
    const bool differs =
        edited != NULL && mwi_scene_apply(&job, edited, "edges", mwi_extract_edges, &settled);
    if (differs) {
        take_textures_off_lines(edited);
    }
    return finish(&job, scene, edited, differs, changed, err);
}

mw_status mw_scene_merge(mw_scene *scene, bool *changed, mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    mw_scene *edited = begin(&job, scene);
    const bool differs = edited != NULL && mwi_scene_merge(&job, edited, (mwi_merge_rules){0});
    return finish(&job, scene, edited, differs, changed, err);
}

mw_status mw_scene_simplify(mw_scene *scene, const mw_simplify_opts *opts,
                            mw_simplify_result *result, mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    const mw_simplify_opts settled = mwi_simplify_opts_read(&job, opts);
    mw_simplify_result outcome = {0};
    mw_scene *edited = begin(&job, scene);
    const bool differs = edited != NULL && mwi_scene_simplify(&job, edited, &settled, &outcome);
    const mw_status status = finish(&job, scene, edited, differs, &outcome.changed, err);
    if (result != NULL) {
        *result = outcome;
    }
    return status;
}

static bool limit_geometry(mwi_job *job, const mw_geometry *geometry, const mw_geometry *before,
                           unsigned count, mwi_influence_changes *changes) {
    const mwi_influence_rules rules = {count, UINT16_MAX + 1, MW_NONE};
    for (size_t i = 0; i < geometry->part_count && mwi_ok(job); i++) {
        const mw_mesh *mesh = before->parts[i].mesh;
        mw_mesh *limited = mwi_influence_slots(mesh) > count ? mwi_mesh_copy(job, mesh) : NULL;
        if (limited == NULL) {
            continue;
        }
        if (i > 0 && mwi_mesh_same_vertices(mesh, before->parts[i - 1].mesh)) {
            mwi_mesh_share_vertices(job, limited, geometry->parts[i - 1].mesh);
        } else {
            mwi_influences_rewrite(job, limited, &rules, changes);
        }
        mwi_mesh_replace(&geometry->parts[i].mesh, limited);
    }
    return mwi_ok(job);
}

mw_status mw_scene_limit_influences(mw_scene *scene, unsigned count, mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    if (count == 0) {
        mwi_set_error(&job, MW_ERROR_ARGUMENT, "a vertex must keep at least one influence");
    }
    mw_scene *limited = mwi_scene_copy(&job, scene);
    mwi_influence_changes changes = {0};
    for (size_t i = 0; limited != NULL && i < scene->geometries.count; i++) {
        limit_geometry(&job, &limited->geometries.items[i], &scene->geometries.items[i], count,
                       &changes);
    }
    if (changes.shortened > 0) {
        mwi_warn(&job, "influences-dropped", "%zu vertices lost their weakest joints, to keep %u",
                 changes.shortened, count);
    }
    return mwi_scene_commit(&job, scene, limited, err);
}
