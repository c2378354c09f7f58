#include "optimize/error_bounds.h"

/* The angle by which rounding each axis to so many bits may turn a unit vector. */
static double axis_rounding_angle(int bits) {
    return asin(sqrt(3) / 2 / (ldexp(1, bits - 1) - 1));
}

/* On an octahedron of radius r the lattice is within √(2/3) of any point, and no point is nearer
 * the centre than r / √3. The meshopt decoder then rounds each axis again. Normals that were only
 * rounded by axis have 8 bits, or as shorts at least 9. */
static double direction_error_bound(const mw_array *normals, mw_compression codec) {
    if (normals->bits == 0) {
        return axis_rounding_angle(normals->view.type == MW_I16 ? 9 : 8);
    }
    const double lattice = asin(sqrt(2) / (ldexp(1, (int)normals->bits - 1) - 1));
    const int decoded_bits = normals->bits > 8 ? 16 : 8;
    return lattice + (codec == MW_COMPRESS_DRACO ? 0 : axis_rounding_angle(decoded_bits));
}

double mwi_normal_error_bound(const mw_scene *scene, mw_compression codec) {
    double bound = 0;
    for (size_t i = 0; i < scene->geometries.count; i++) {
        const mw_geometry *geometry = &scene->geometries.items[i];
        for (size_t k = 0; k < geometry->part_count; k++) {
            const mw_array *normals = mwi_mesh_array(geometry->parts[k].mesh, MW_NORMAL, 0);
            bound = fmax(bound, normals != NULL ? direction_error_bound(normals, codec) : 0);
        }
    }
    return bound;
}
