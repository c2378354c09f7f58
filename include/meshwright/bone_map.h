/* Which joint of one rig drives which joint of another. docs/humanoids.md has the file's form. */
#ifndef MESHWRIGHT_BONE_MAP_H
#define MESHWRIGHT_BONE_MAP_H

#include "context.h"

/* Fixed. The names of two nodes. */
typedef struct mw_bone_pair {
    const char *source; /* in the scene that has the clips */
    const char *target; /* in the scene that gets them, or NULL if the source drives nothing */
} mw_bone_pair;

/* A bone map never changes. */
typedef struct mw_bone_map mw_bone_map;

/* Copies the pairs and their names. A missing or repeated source, and a repeated target, are errors
 * that name the joint. */
MW_API mw_bone_map *mw_bone_map_create(mw_context *ctx, const mw_bone_pair *pairs, size_t count,
                                       mw_error *err);
MW_API void mw_bone_map_free(mw_bone_map *map);

/* Reads a bone map file, which is JSON. `name` is for messages, and may be NULL. */
MW_API mw_bone_map *mw_bone_map_load(mw_context *ctx, const char *path, mw_error *err);
MW_API mw_bone_map *mw_bone_map_load_memory(mw_context *ctx, const void *data, size_t size,
                                            const char *name, mw_error *err);

/* Free `out` with mw_bytes_free. */
MW_API mw_status mw_bone_map_save(const mw_bone_map *map, const char *path, mw_error *err);
MW_API mw_status mw_bone_map_save_memory(const mw_bone_map *map, mw_bytes *out, mw_error *err);

MW_API size_t mw_bone_map_count(const mw_bone_map *map);

/* All of the pairs, in the order that they were given. */
MW_API const mw_bone_pair *mw_bone_map_pairs(const mw_bone_map *map);

#endif
