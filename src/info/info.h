#ifndef MWI_INFO_INFO_H
#define MWI_INFO_INFO_H

#include "base/text.h"
#include "scene/scene.h"

#include <meshwright/info.h>

/* The first counts hidden instances as drawn, since a clip or a page may show them, and optimising
 * must size its tolerances for that. The second is what mw_scene_info reports. */
bool mwi_info_measure(mwi_job *job, const mw_scene *scene, mw_info *info);
bool mwi_info_measure_visible(mwi_job *job, const mw_scene *scene, mw_info *info);

/* Adds a geometry's parts, vertices, triangles, lines, points and morph targets to `info`. */
void mwi_info_count_geometry(const mw_geometry *geometry, mw_info *info);

/* A number with its name in JSON, where the text has a space for each underscore. */
typedef struct mwi_figure {
    const char *name;
    uint64_t value;
} mwi_figure;

enum {
    MWI_COUNT_FIGURES = 18,
    MWI_BYTE_FIGURES = 8
};

void mwi_info_counts(const mw_scene *scene, const mw_info *info, mwi_figure *figures);
void mwi_info_bytes(const mw_info *info, mwi_figure *figures);

void mwi_describe_as_text(mwi_text *text, const mw_scene *scene, const mw_info *info,
                          size_t max_rows);
void mwi_describe_as_json(mwi_text *text, const mw_scene *scene, const mw_info *info);

#endif
