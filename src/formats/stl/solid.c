/* Stored normals are not kept. They repeat the winding, or are zero or stale, and glTF shades a
 * mesh with none flat. Without them facets can share their vertices. */
#include "formats/stl/solid.h"
#include "base/bytes.h"
#include "base/text.h"
#include "base/unicode.h"
#include "formats/formats.h"
#include "formats/word_reader.h"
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

/* Tells binary STL from ASCII. The word "solid" cannot, since many binary files begin with it. */

static bool has_binary_size(mwi_slice file) {
    if (file.size < MWI_STL_HEADER_SIZE) {
        return false;
    }
    const uint64_t count = mwi_load_u32(file.data + MWI_STL_HEADER_SIZE - 4);
    return file.size == MWI_STL_HEADER_SIZE + count * MWI_STL_FACET_SIZE;
}

/* A binary file that is cut short or padded still has a NUL in its count or its first facet. */
static bool is_binary(mwi_slice file) {
    const size_t looked_at = mwi_min(file.size, MWI_STL_HEADER_SIZE + MWI_STL_FACET_SIZE);
    return has_binary_size(file) ||
           (mwi_utf16_encoding(file) == NULL && memchr(file.data, 0, looked_at) != NULL);
}

bool mwi_stl_recognize(mwi_slice bytes) {
    mwi_word_reader reader = mwi_word_reader_begin(NULL, bytes);
    return (bytes.size > MWI_STL_HEADER_SIZE && has_binary_size(bytes)) ||
           mwi_word_is(mwi_word_next(&reader), "solid");
}

bool mwi_stl_read(mwi_source *source, mw_scene *scene) {
    mwi_stl_solid solid = {.job = source->job, .scene = scene};
    const bool ok = is_binary(source->bytes) ? mwi_stl_read_binary(&solid, source->bytes)
                                             : mwi_stl_read_ascii(&solid, source->bytes);
    mwi_stl_solid_free(&solid);
    return ok;
}
