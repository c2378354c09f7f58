/* How far a hull stands from the solid, both on its faces and within, where a bottle is hollow. */
#include "physics/decompose/chunk.h"

#include "math/bounds.h"

static const double skin = 0.25;
static const double face_spacing = 1.25;

typedef struct gauge {
    const mwi_field *field;
    mwi_concavity found;
} gauge;

static inline void note_depth(gauge *g, mwi_vec3 p, double depth) {
    if (depth > g->found.depth) {
        g->found.depth = depth;
        g->found.deepest = p;
    }
}

static inline void probe_face(void *data, mwi_vec3 p, double area) {
    gauge *g = data;
    const double depth = mwi_field_at(g->field, p);
    note_depth(g, p, depth);
    g->found.excess += depth > 0.5 ? skin * area : 0;
}

/* Takes the samples of a row along x that are behind all the planes. It stands for four rows. */
static void probe_row(gauge *g, const mwi_cut *planes, size_t count, mwi_vec3 start, double end) {
    double low = start.x;
    for (size_t i = 0; i < count && low <= end; i++) {
        const mwi_vec3 n = planes[i].normal;
        const double room = planes[i].offset - n.y * start.y - n.z * start.z;
        if (n.x * end > room) {
            end = n.x > 0 ? room / n.x : -1;
        } else if (n.x * low > room) {
            low = room / n.x;
        }
    }
    const float *row = g->field->distances + (size_t)start.y * g->field->stride[1] +
                       (size_t)start.z * g->field->stride[2];
    for (int x = (int)low + 1; x <= end; x++) {
        note_depth(g, (mwi_vec3){x, start.y, start.z}, (double)row[x]);
        g->found.excess += row[x] > 0 ? 4 : 0;
    }
}

mwi_concavity mwi_measure_concavity(const mwi_field *field, const mwi_hull *hull) {
    gauge g = {field, {.deepest = hull->corners[0]}};
    mwi_cut planes[MWI_MOST_TRIANGLES];
    for (size_t i = 0; i < hull->triangle_count; i++) {
        const uint8_t *at = hull->triangles[i];
        const mwi_vec3 p[3] = {hull->corners[at[0]], hull->corners[at[1]], hull->corners[at[2]]};
        mwi_sample_triangle(p, face_spacing, probe_face, &g);
        const mwi_vec3 normal = mwi_unit(mwi_hull_cross(hull, i));
        planes[i] = (mwi_cut){normal, mwi_dot(normal, p[0])};
    }
    const mw_bounds box = mwi_bounds_of_points((const double *)hull->corners, hull->corner_count);
    for (int z = (int)box.low[2] + 1; z <= box.high[2]; z += 2) {
        for (int y = (int)box.low[1] + 1; y <= box.high[1]; y += 2) {
            probe_row(&g, planes, hull->triangle_count, (mwi_vec3){box.low[0], y, z}, box.high[0]);
        }
    }
    return g.found;
}

double mwi_hull_bulk(const mwi_hull *hull) {
    double bulk = 0;
    for (size_t i = 0; i < hull->triangle_count; i++) {
        const mwi_vec3 cross = mwi_hull_cross(hull, i);
        const mwi_vec3 corner = mwi_sub(hull->corners[hull->triangles[i][0]], hull->corners[0]);
        bulk += mwi_dot(cross, corner) / 6 + skin * mwi_length(cross) / 2;
    }
    return bulk;
}
