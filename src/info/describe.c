/* What the two forms of the description share. */
#include "info/info.h"

void mw_describe_opts_init(mw_describe_opts *opts, size_t size) {
    const mw_describe_opts defaults = {.max_rows = 40};
    mwi_opts_init(opts, size, &defaults, sizeof defaults);
}

void mwi_info_counts(const mw_scene *scene, const mw_info *info, mwi_figure *figures) {
    const mwi_figure counts[MWI_COUNT_FIGURES] = {
        {"scenes", scene->stages.count},
        {"nodes", scene->nodes.count},
        {"meshes", scene->geometries.count},
        {"primitives", info->parts},
        {"vertices", info->vertices},
        {"triangles", info->triangles},
        {"drawn_triangles", info->drawn_triangles},
        {"lines", info->lines},
        {"points", info->points},
        {"morph_targets", info->morph_targets},
        {"materials", scene->materials.count},
        {"variants", scene->variants.count},
        {"textures", scene->textures.count},
        {"images", scene->images.count},
        {"skins", scene->skins.count},
        {"clips", scene->clips.count},
        {"cameras", scene->cameras.count},
        {"lights", scene->lights.count},
    };
    memcpy(figures, counts, sizeof counts);
}

void mwi_info_bytes(const mw_info *info, mwi_figure *figures) {
    const mwi_figure bytes[MWI_BYTE_FIGURES] = {
        {"vertices", info->vertex_bytes},     {"indices", info->index_bytes},
        {"morph_targets", info->morph_bytes}, {"skins", info->skin_bytes},
        {"clips", info->animation_bytes},     {"instances", info->instance_bytes},
        {"images", info->image_bytes},        {"structure", info->structure_bytes},
    };
    memcpy(figures, bytes, sizeof bytes);
}

mw_status mw_scene_describe(const mw_scene *scene, mw_bytes *out, const mw_describe_opts *opts,
                            mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    mw_describe_opts settled;
    mw_describe_opts_init(&settled, sizeof settled);
    mwi_text text = mwi_text_begin(&job);
    mw_info info;
    if (mwi_opts_read(&job, &settled, opts) && mwi_info_measure_visible(&job, scene, &info)) {
        if (settled.json) {
            mwi_describe_as_json(&text, scene, &info);
        } else {
            mwi_describe_as_text(&text, scene, &info,
                                 settled.max_rows > 0 ? settled.max_rows : SIZE_MAX);
        }
    }
    const size_t size = text.bytes.count;
    out->data = mwi_text_take(&text);
    out->size = out->data != NULL ? size : 0;
    return mwi_job_end(&job, err);
}
