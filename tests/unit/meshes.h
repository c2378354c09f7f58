/* Making and inspecting meshes in the toolkit's tests. */
#ifndef TESTS_MESHES_H
#define TESTS_MESHES_H

#include "mesh/operations.h"
#include "support.h"

#define DOUBLES(components, ...)                                                                   \
    mw_view_make((const double[]){__VA_ARGS__}, MW_F64, components,                                \
                 MWI_COUNT(((const double[]){__VA_ARGS__})) / (components))
#define INDICES(...)                                                                               \
    mw_view_make((const uint32_t[]){__VA_ARGS__}, MW_U32, 1,                                       \
                 MWI_COUNT(((const uint32_t[]){__VA_ARGS__})))
#define NOTHING ((mw_view){0})

#define assert_vec3(actual, expected, tolerance)                                                   \
    assert_near(mwi_length(mwi_sub(actual, expected)), 0, tolerance)
#define assert_view(actual, expected, tolerance)                                                   \
    check_view((actual), (expected), (tolerance), __FILE__, __LINE__)
#define assert_values(mesh, attribute, expected)                                                   \
    assert_view(mw_mesh_attribute(mesh, attribute, 0), expected, 1e-12)

void check_view(mw_view actual, mw_view expected, double tolerance, const char *file, int line);

mw_mesh *triangles(const fixture *f, mw_view positions, mw_view indices);
void put(mw_mesh *mesh, mw_attribute attribute, uint32_t set, mw_view values);

/* Two triangles at right angles along the Y axis, with three vertices each. The first has area 1
 * and faces +Z; the second has area 1/2 and faces +X. */
mw_mesh *make_fold(const fixture *f);

/* Random triangles between random vertices, with UVs. */
mw_mesh *make_soup(const fixture *f, size_t vertex_count, size_t triangle_count);

/* A mesh with the same vertices as `mesh`, and other indices. */
mw_mesh *make_part(const mw_mesh *mesh, mw_topology topology, mw_view indices);

double component_of(mw_view view, size_t element, size_t component);
mwi_vec3 element_of(mw_view view, size_t element);
mwi_vec3 value_of(const mw_mesh *mesh, mw_attribute attribute, size_t vertex);
uint32_t vertex_at(const mw_mesh *mesh, size_t corner);
mwi_vec3 cross_of(const mw_mesh *mesh, size_t triangle);
double volume_of(const mw_mesh *mesh);

/* Of all that the mesh holds. */
uint64_t hash_of(const mw_mesh *mesh);

/* Checks that the operation finds nothing to do. */
void assert_idle(fixture *f, mw_mesh *mesh, mwi_operation *operation, const void *opts);

#endif
