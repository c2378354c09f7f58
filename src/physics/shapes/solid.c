/* A hull's volume, centre and inertia, as sums over the tetrahedra from one corner. */
#include "physics/shapes/hull.h"

static void load_edges(const mwi_hull *hull, size_t triangle, mwi_vec3 apex, mwi_vec3 edges[3]) {
    for (size_t k = 0; k < 3; k++) {
        edges[k] = mwi_sub(hull->corners[hull->triangles[triangle][k]], apex);
    }
}

/* Over a tetrahedron with edges e from the origin, ∫ p pᵀ = V (Σ e eᵀ + (Σ e)(Σ e)ᵀ) ÷ 20. */
mwi_solid mwi_hull_measure(const mwi_hull *hull) {
    const mwi_vec3 apex = hull->corners[0];
    double volume = 0;
    mwi_vec3 moment = {0, 0, 0};
    mwi_tensor squares = {0};
    for (size_t i = 0; i < hull->triangle_count; i++) {
        mwi_vec3 edges[3];
        load_edges(hull, i, apex, edges);
        const double part = mwi_dot(edges[0], mwi_cross(edges[1], edges[2])) / 6;
        const mwi_vec3 sum = mwi_add(edges[0], mwi_add(edges[1], edges[2]));
        volume += part;
        moment = mwi_add_scaled(moment, sum, part / 4);
        mwi_tensor_add_square(&squares, sum, part / 20);
        for (size_t k = 0; k < 3; k++) {
            mwi_tensor_add_square(&squares, edges[k], part / 20);
        }
    }
    const mwi_vec3 center = mwi_scale(moment, 1 / volume);
    mwi_tensor spread = mwi_tensor_scale(&squares, 1 / volume);
    mwi_tensor_add_square(&spread, center, -1);
    const mwi_tensor inertia = {spread.yy + spread.zz,
                                spread.xx + spread.zz,
                                spread.xx + spread.yy,
                                -spread.xy,
                                -spread.xz,
                                -spread.yz};
    return (mwi_solid){volume, mwi_add(apex, center), inertia};
}
