/* Small glTF documents, made in memory without the library's help.
 *
 * A document is written as the members of its root, but for "asset", with ' for ". Where an
 * accessor's index belongs, <VEC3 f32 0 0 0  1 0 0> makes that accessor, of f32, u8 or u16. */
#ifndef TESTS_DOCUMENTS_H
#define TESTS_DOCUMENTS_H

#include <meshwright/context.h>

/* Counter-clockwise seen from +Z. */
#define TRIANGLE "'POSITION':<VEC3 f32 0 0 0  1 0 0  0 1 0>"
#define TRIANGLE_MESH "'meshes':[{'primitives':[{'attributes':{" TRIANGLE "}}]}]"

/* The caller frees the bytes with free. */
mw_bytes make_glb(const char *members);

/* A GLB with a little of everything: skin, morph, clip, instances, texture, light and camera. */
mw_bytes make_varied_glb(void);

#endif
