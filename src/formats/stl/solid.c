/* Stored normals are not kept. They repeat the winding, or are zero or stale, and glTF shades a
 * mesh with none flat. Without them facets can share their vertices. */
#include "formats/stl/solid.h"

#include "base/text.h"
#include "mesh/weld.h"

bool mwi_stl_end_facet(mwi_stl_solid *solid, const double normal[3], const double *color) {
    mwi_job *job = solid->job;
    if (solid->face_starts.count == 0 && MWI_PUSH(job, &solid->face_starts) == NULL) {
        return false;
    }
    const size_t first = solid->face_starts.items[solid->face_starts.count - 1];
    const size_t end = solid->points.count / 3;
    const double *points = solid->points.items + 3 * first;
    if (!mwi_all_finite(points, 3 * (end - first))) {
        mwi_warn(job, "data-dropped", "a facet with a corner that is not finite was left out");
        solid->points.count = 3 * first;
        return true;
    }
    static const uint32_t triangle[3] = {0, 1, 2};
    solid->opposed_count +=
        mwi_dot(mwi_polygon_normal(points, triangle, 3), mwi_vec3_load(normal)) < 0;

    uint32_t *start = MWI_PUSH(job, &solid->face_starts);
    if (start == NULL) {
        return false;
    }
    *start = (uint32_t)end;
    double *kept_color = color != NULL ? MWI_EXTEND(job, &solid->colors, 3) : NULL;
    if (kept_color != NULL) {
        memcpy(kept_color, color, 3 * sizeof *color);
    }
    return mwi_ok(job);
}

static bool add_to_scene(const mwi_stl_solid *solid, const uint32_t *corners) {
    const size_t face_count = solid->face_starts.count - 1;
    const bool colored = solid->colors.count > 0;
    const mwi_layer colors = {
        .attribute = MW_COLOR,
        .scope = MWI_PER_FACE,
        .components = 3,
        .values = solid->colors.items,
        .value_count = face_count,
    };
    const mwi_polygons polygons = {
        .points = solid->points.items,
        .point_count = solid->points.count / 3,
        .corners = corners,
        .face_starts = solid->face_starts.items,
        .face_count = face_count,
        .group_count = 1,
        .layers = &colors,
        .layer_count = colored ? 1 : 0,
        .matrix = mwi_matrix_identity(),
    };
    const mw_index material =
        colored ? mwi_plain_add_material(solid->job, solid->scene, MW_NONE, false) : MW_NONE;
    mw_geometry *geometry = mwi_plain_add_object(solid->job, solid->scene, solid->name);
    return geometry != NULL &&
           mwi_plain_add_parts(solid->job, solid->scene, geometry, &polygons, &material, 1);
}

bool mwi_stl_end_solid(mwi_stl_solid *solid) {
    mwi_job *job = solid->job;
    const mwi_weld_input input = {.positions = solid->points.items,
                                  .count = solid->points.count / 3};
    if (input.count == 0) {
        mwi_warn(job, "empty-dropped", "solid \"%s\" has no facets, and was left out",
                 mwi_name_or_empty(solid->name));
    } else {
        if (2 * solid->opposed_count >= solid->face_starts.count) {
            mwi_warn(job, "data-dropped",
                     "solid \"%s\": most normals are against the winding, which was kept",
                     mwi_name_or_empty(solid->name));
        }
        uint32_t *corners = mwi_alloc(job, input.count, sizeof *corners);
        if (corners != NULL && mwi_weld(job, &input, corners)) {
            add_to_scene(solid, corners);
        }
        mwi_free(job->ctx, corners);
    }
    mwi_stl_solid_free(solid);
    return mwi_ok(job);
}

void mwi_stl_solid_free(mwi_stl_solid *solid) {
    mwi_free(solid->job->ctx, solid->points.items);
    mwi_free(solid->job->ctx, solid->face_starts.items);
    mwi_free(solid->job->ctx, solid->colors.items);
    *solid = (mwi_stl_solid){.job = solid->job, .scene = solid->scene};
}
