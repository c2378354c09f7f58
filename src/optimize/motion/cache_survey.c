#include "optimize/motion/cache_survey.h"

#include "base/text.h"
#include "scene/curve.h"

enum {
    FEWEST_FRAMES = 8
};

static const char *skip_digits(const char *text) {
    return text + strspn(text, "0123456789");
}

static bool differ_only_in_numbers(const char *a, const char *b) {
    a = skip_digits(a);
    b = skip_digits(b);
    while (*a == *b && *a != '\0') {
        a = skip_digits(a + 1);
        b = skip_digits(b + 1);
    }
    return *a == *b;
}

static bool has_frame_names(const mw_geometry *geometry) {
    const char *const *names = geometry->target_names;
    bool alike = true;
    for (size_t i = 1; names != NULL && i < geometry->target_count; i++) {
        alike &= differ_only_in_numbers(mwi_name_or_empty(names[0]), mwi_name_or_empty(names[i]));
    }
    return alike;
}

/* The mesh itself may be the first frame or the last, but a return to it between shapes is how
 * blend shapes are shown off. Marks the targets that are played. */
static bool plays_frames(const mw_curve *curve, size_t width, double *key, bool *played) {
    bool begun = false;
    bool ended = false;
    for (size_t i = 0; i < curve->times->view.count; i++) {
        mwi_view_read(curve->values->ctx, &curve->values->view, i * width, width, key);
        size_t active = 0;
        double sum = 0;
        for (size_t k = 0; k < width; k++) {
            active += key[k] != 0;
            played[k] |= key[k] != 0;
            sum += fabs(key[k]);
        }
        const bool whole = sum >= 1 - MWI_CROSS_FADE_SLACK;
        if (active > 2 || sum > 1 + MWI_CROSS_FADE_SLACK || (whole && ended)) {
            return false;
        }
        begun |= whole;
        ended |= begun && !whole;
    }
    return curve->interpolation != MW_CUBIC;
}

bool mwi_is_cache(mwi_job *job, const mw_geometry *geometry, const mwi_cache *own) {
    const size_t width = geometry->target_count;
    if (width < FEWEST_FRAMES || own->drivers.count == 0 || own->pointed_into ||
        !has_frame_names(geometry)) {
        return false;
    }
    double *key = mwi_alloc(job, width, sizeof *key);
    bool *played = mwi_alloc_zeroed(job, width, sizeof *played);
    bool frames = key != NULL && played != NULL;
    for (size_t i = 0; frames && i < own->drivers.count; i++) {
        frames = plays_frames(mwi_driver_curve(&own->drivers.items[i]), width, key, played);
    }
    size_t played_count = 0;
    for (size_t i = 0; frames && i < width; i++) {
        played_count += played[i];
    }
    mwi_free(job->ctx, key);
    mwi_free(job->ctx, played);
    return frames && played_count >= width - width / 8;
}

/* The geometry whose weights a pointer leads into, or MW_NONE. */
static mw_index pointed_geometry(const mw_scene *scene, const char *pointer) {
    const char *rest = NULL;
    const mw_index node = mwi_pointer_index(pointer, "/nodes/", &rest);
    if (node < scene->nodes.count) {
        return mwi_starts_with(rest, "/weights") ? scene->nodes.items[node].geometry : MW_NONE;
    }
    return mwi_pointer_index(pointer, "/meshes/", &rest);
}

static void list_drivers(mwi_job *job, const mw_scene *scene, mw_clip *clip, mwi_cache *caches) {
    for (size_t i = 0; i < clip->channel_count; i++) {
        const mwi_node_target target = mwi_channel_target(scene, &clip->channels[i]);
        if (target.node != MW_NONE && target.property == MW_MORPH_WEIGHTS) {
            mwi_cache_driver *added =
                MWI_PUSH(job, &caches[scene->nodes.items[target.node].geometry].drivers);
            if (added != NULL) {
                *added = (mwi_cache_driver){clip, i};
            }
            continue;
        }
        const mw_index geometry = pointed_geometry(scene, clip->channels[i].pointer);
        if (geometry < scene->geometries.count) {
            caches[geometry].pointed_into = true;
        }
    }
}

mwi_cache *mwi_survey_caches(mwi_job *job, mw_scene *scene) {
    mwi_cache *caches = mwi_alloc_zeroed(job, scene->geometries.count, sizeof *caches);
    if (caches == NULL) {
        return NULL;
    }
    for (size_t i = 0; i < scene->clips.count; i++) {
        list_drivers(job, scene, &scene->clips.items[i], caches);
    }
    for (mw_index i = 0; i < scene->nodes.count; i++) {
        const mw_node *node = &scene->nodes.items[i];
        if (mwi_node_target_count(scene, node) > 0 &&
            MWI_RESERVE(job, &caches[node->geometry].nodes, 1)) {
            caches[node->geometry].nodes.items[caches[node->geometry].nodes.count++] = i;
        }
    }
    return caches;
}
