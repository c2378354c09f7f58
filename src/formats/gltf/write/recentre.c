/* glTF's positions are floats, which are half a metre apart at the Earth's radius. A geometry that
 * would lose its shape in them is moved to its own centre, and a node, whose numbers are doubles,
 * carries it back. */
#include "formats/gltf/write/conform.h"
#include "math/bounds.h"

#include <float.h>

#define ALLOWED_SHARE 1e-6 /* of the geometry's diagonal, that narrowing may move a point */

static bool narrowing_moves(const mw_array *positions, double allowed) {
    if (positions == NULL || positions->view.type != MW_F64) {
        return false;
    }
    for (size_t i = 0; i < positions->view.count; i++) {
        const mwi_vec3 p = mwi_vec3_load(mwi_view_at(&positions->view, i));
        const mwi_vec3 narrowed = {(double)(float)p.x, (double)(float)p.y, (double)(float)p.z};
        if (mwi_length(mwi_sub(p, narrowed)) > allowed) {
            return true;
        }
    }
    return false;
}

static mwi_reframing choose_shift(const mw_geometry *geometry) {
    mw_bounds bounds = mwi_bounds_empty();
    for (size_t i = 0; i < geometry->part_count; i++) {
        const mw_bounds part = mw_mesh_bounds(geometry->parts[i].mesh);
        mwi_bounds_join(&bounds, &part);
    }
    mwi_reframing chosen = {mwi_bounds_centre(&bounds), 1, false};
    const double diagonal = mwi_length(mwi_bounds_size(&bounds));
    const double worst = (mwi_length(chosen.offset) + diagonal) * (double)FLT_EPSILON / 2;
    for (size_t i = 0; worst > ALLOWED_SHARE * diagonal && i < geometry->part_count; i++) {
        chosen.needed |= narrowing_moves(mwi_mesh_array(geometry->parts[i].mesh, MW_POSITION, 0),
                                         ALLOWED_SHARE * diagonal);
    }
    return chosen;
}

static mw_array *shifted_copy(mwi_job *job, const mw_array *positions, mwi_vec3 centre) {
    mw_array *shifted = mwi_array_convert(job, positions, MW_F64);
    for (size_t i = 0; shifted != NULL && i < shifted->view.count; i++) {
        double *p = (double *)mwi_array_data(shifted) + 3 * i;
        mwi_vec3_store(p, mwi_sub(mwi_vec3_load(p), centre));
    }
    return shifted;
}

static bool shift_parts(mwi_job *job, const mw_geometry *geometry, mwi_vec3 centre) {
    mw_array *before = NULL;
    mw_array *after = NULL;
    for (size_t i = 0; i < geometry->part_count && mwi_ok(job); i++) {
        mw_array *positions = mwi_mesh_array(geometry->parts[i].mesh, MW_POSITION, 0);
        if (positions != NULL && positions != before) {
            mwi_array_replace(&before, mwi_array_retain(positions));
            mwi_array_replace(&after, shifted_copy(job, positions, centre));
        }
        mw_mesh *mesh = positions != NULL ? mwi_gltf_edit_part(job, &geometry->parts[i]) : NULL;
        if (mesh != NULL) {
            mwi_streams_put(job, &mesh->streams, MW_POSITION, 0, mwi_array_retain(after));
        }
    }
    mwi_array_release(before);
    mwi_array_release(after);
    return mwi_ok(job);
}

/* It takes a node that shows the geometry to carry it back, or a skin that serves no other node. */
static bool choose_shifts(const mw_scene *scene, mwi_reframing *shifts, size_t *skin_users) {
    for (size_t i = 0; i < scene->nodes.count; i++) {
        if (scene->nodes.items[i].geometry != MW_NONE) {
            shifts[scene->nodes.items[i].geometry].needed = true;
        }
        if (scene->nodes.items[i].skin != MW_NONE) {
            skin_users[scene->nodes.items[i].skin]++;
        }
    }
    for (size_t i = 0; i < scene->nodes.count; i++) {
        if (scene->nodes.items[i].skin != MW_NONE && skin_users[scene->nodes.items[i].skin] > 1) {
            shifts[scene->nodes.items[i].geometry].needed = false;
        }
    }
    bool any = false;
    for (size_t i = 0; i < scene->geometries.count; i++) {
        shifts[i] = shifts[i].needed ? choose_shift(&scene->geometries.items[i]) : shifts[i];
        any |= shifts[i].needed;
    }
    return any;
}

bool mwi_gltf_recentre(mwi_job *job, mw_scene *scene) {
    mwi_reframing *shifts = mwi_alloc_zeroed(job, scene->geometries.count, sizeof *shifts);
    size_t *skin_users = mwi_alloc_zeroed(job, scene->skins.count, sizeof *skin_users);
    if (shifts != NULL && skin_users != NULL && choose_shifts(scene, shifts, skin_users)) {
        for (size_t i = 0; i < scene->geometries.count && mwi_ok(job); i++) {
            if (shifts[i].needed) {
                shift_parts(job, &scene->geometries.items[i], shifts[i].offset);
            }
        }
        mwi_gltf_reframe(job, scene, shifts, false);
    }
    mwi_free(job->ctx, shifts);
    mwi_free(job->ctx, skin_users);
    return mwi_ok(job);
}
