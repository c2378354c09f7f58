/* Images, and the textures and samplers that show them. */
#include "image/kinds.h"
#include "scene/build/build.h"

mw_index mw_scene_add_image(mw_scene *scene, const void *data, size_t size, const char *name,
                            mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    const mwi_image_facts facts = mwi_image_probe(data, size);
    if (!mwi_image_kind_of(facts.mime_type)->in_gltf) {
        mwi_set_error(&job, MW_ERROR_ARGUMENT,
                      "the image is not a PNG, JPEG, WebP, AVIF or KTX2 file");
        return mwi_build_end(&job, MW_NONE, err);
    }
    const mw_view bytes = mw_view_make(data, MW_U8, 1, size);
    const mw_image image = {.name = mwi_build_name(&job, scene, name),
                            .mime_type = facts.mime_type,
                            .bytes = mwi_array_copy(&job, &bytes),
                            .width = facts.width,
                            .height = facts.height};
    const mw_index added = MWI_BUILD_ADD(&job, &scene->images, image);
    if (added == MW_NONE) {
        mwi_array_release(image.bytes);
    }
    return mwi_build_end(&job, added, err);
}

void mw_texture_opts_init(mw_texture_opts *opts, size_t size) {
    const mw_texture_opts defaults = {.wrap_s = MW_WRAP_REPEAT, .wrap_t = MW_WRAP_REPEAT};
    mwi_opts_init(opts, size, &defaults, sizeof defaults);
}

static bool check_filter(mwi_job *job, mw_filter filter, bool minifying) {
    const bool plain =
        filter == MW_FILTER_ANY || filter == MW_FILTER_NEAREST || filter == MW_FILTER_LINEAR;
    const bool mipmapped =
        filter >= MW_FILTER_NEAREST_MIPMAP_NEAREST && filter <= MW_FILTER_LINEAR_MIPMAP_LINEAR;
    return plain || (mipmapped && minifying) ||
           mwi_fail(job, MW_ERROR_ARGUMENT, "%d is not a filter for %s", (int)filter,
                    minifying ? "minifying" : "magnifying");
}

static bool check_wrap(mwi_job *job, mw_wrap wrap) {
    return wrap == MW_WRAP_REPEAT || wrap == MW_WRAP_CLAMP || wrap == MW_WRAP_MIRROR ||
           mwi_fail(job, MW_ERROR_ARGUMENT, "%d is not a way to wrap", (int)wrap);
}

static bool samples_alike(const mw_sampler *a, const mw_sampler *b) {
    return a->mag_filter == b->mag_filter && a->min_filter == b->min_filter &&
           a->wrap_s == b->wrap_s && a->wrap_t == b->wrap_t;
}

mw_index mwi_scene_provide_sampler(mwi_job *job, mw_scene *scene, const mw_sampler *wanted) {
    const mw_sampler usual = {.wrap_s = MW_WRAP_REPEAT, .wrap_t = MW_WRAP_REPEAT};
    if (samples_alike(&usual, wanted)) {
        return MW_NONE;
    }
    for (mw_index i = 0; i < scene->samplers.count; i++) {
        if (samples_alike(&scene->samplers.items[i], wanted)) {
            return i;
        }
    }
    return MWI_BUILD_ADD(job, &scene->samplers, *wanted);
}

static mw_index add_texture(mwi_job *job, mw_scene *scene, mw_index image,
                            const mw_texture_opts *opts) {
    const size_t sampler_count = scene->samplers.count;
    const mw_sampler sampler = {.mag_filter = opts->mag_filter,
                                .min_filter = opts->min_filter,
                                .wrap_s = opts->wrap_s,
                                .wrap_t = opts->wrap_t};
    const char *name = mwi_build_name(job, scene, opts->name);
    mw_texture texture = mwi_texture_of(MW_NONE, mwi_scene_provide_sampler(job, scene, &sampler));
    texture.name = name;

    /* A loaded image may be missing, and so of no known kind. It then becomes the core source. */
    const size_t source = mwi_image_kind_of(scene->images.items[image].mime_type)->source;
    mwi_texture_sources(&texture)[source] = image;
    const mw_index added = MWI_BUILD_ADD(job, &scene->textures, texture);
    if (added == MW_NONE) {
        scene->samplers.count = sampler_count;
    }
    return added;
}

mw_index mw_scene_add_texture(mw_scene *scene, mw_index image, const mw_texture_opts *opts,
                              mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    mw_texture_opts own;
    mw_texture_opts_init(&own, sizeof own);
    const bool sound =
        mwi_scene_check_index(&job, scene, MW_IMAGES, image) && mwi_opts_read(&job, &own, opts) &&
        check_filter(&job, own.mag_filter, false) && check_filter(&job, own.min_filter, true) &&
        check_wrap(&job, own.wrap_s) && check_wrap(&job, own.wrap_t);
    return mwi_build_end(&job, sound ? add_texture(&job, scene, image, &own) : MW_NONE, err);
}
