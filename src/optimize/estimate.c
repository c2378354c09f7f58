/* A codec's estimate is its decoder, and the gzipped buffers of a sample of the meshes and of a
 * sample of the keys, scaled up. Images and most of the JSON are the same for every codec. */
#include "optimize/estimate.h"

#include "formats/gltf/write/writer.h"
#include "optimize/download.h"
#include "optimize/sample.h"
#include "optimize/tidy/tidy.h"

/* How far an estimate may be out, as a share of it: from pieces of meshes, from some whole objects,
 * and from all of the data or a cloud. */
#define CUT_ERROR 0.15
#define SAMPLED_ERROR 0.04
#define WHOLE_ERROR 0.02

/* Gzip finds fewer matches in a sample of meshopt's streams than in the whole. Draco's have few. */
#define FULL_MESHOPT_GAIN 0.96

/* Regular meshes and similar ones repeat in ways that a sample hides. So the estimate of a codec
 * that relies on gzip may be too high by this share. */
static const double hidden_repeats[MW_COMPRESS_DRACO + 1] = {
    [MW_COMPRESS_QUANTIZE] = 0.33, [MW_COMPRESS_MESHOPT] = 0.25};

#define THOROUGH_DRACO_GAIN 0.7 /* of the quick size, at best */
#define QUICK_DRACO_LOSS 0.01   /* how much larger Draco's quick setting may be */
#define TOLERATED_LOSS 0.02     /* of the download; a smaller gain is not worth a trial */
#define BEST_GAIN 4 /* no codec is expected to beat meshopt's meshes by a larger factor */

enum {
    SMALL_PART_WEIGHT = 6,

    /* Gzipped JSON that depends on the codec. */
    VIEW_BYTES = 16,
    PLACED_ACCESSOR_BYTES = 3,
    JSON_ERROR_BYTES = 400
};

typedef struct estimate {
    double bytes;
    double error;
    double excess; /* how much too high it may be, for what the sample does not show */
} estimate;

static estimate scaled_up(double bytes, const mwi_scene_sample *sample) {
    const double error = sample->weight == 1 || sample->cloud ? WHOLE_ERROR
                         : sample->cut                        ? CUT_ERROR
                                                              : SAMPLED_ERROR;
    return (estimate){bytes * sample->weight, bytes * sample->weight * error, 0};
}

static bool is_small_part(const mwi_scene_sample *sample) {
    return sample->weight >= SMALL_PART_WEIGHT;
}

static void add_to_text(void *text, const void *bytes, size_t size) {
    mwi_text_add(text, bytes, size);
}

/* `scene` is a shallow copy, whose lists may be cut short. Draco replaces its meshes. */
static double packed_size(mwi_job *job, mw_scene scene, mw_compression codec, bool quick_draco) {
    scene.layout = NULL;
    scene.images.count = 0;
    mwi_gltf_plan plan = {.job = job,
                          .scene = &scene,
                          .packed = true,
                          .compression = codec,
                          .quick_draco = quick_draco};
    mwi_text buffer = mwi_text_begin(job);
    uint64_t size = 0;
    if (mwi_gltf_plan_create(&plan)) {
        mwi_gltf_emit_buffer(&plan, add_to_text, &buffer);
        size = mwi_gzipped_size(job, buffer.bytes.items, buffer.bytes.count) +
               VIEW_BYTES * plan.views.count;
        for (size_t i = 0; i < plan.accessors.count; i++) {
            size += plan.accessors.items[i].pooled ? PLACED_ACCESSOR_BYTES : 0;
        }
    }
    mwi_text_free(&buffer);
    mwi_gltf_plan_free(&plan);
    return (double)size;
}

/* Bind matrices and instances are not sampled, so they count only where nothing is scaled up. */
static estimate estimate_meshes(mwi_job *job, const mwi_scene_sample *sample,
                                const mw_scene *rounded, mw_compression codec, bool quick_draco) {
    mw_scene *copy = mwi_ok(job) ? mwi_scene_copy(job, rounded) : NULL;
    double size = 0;
    if (copy != NULL) {
        mw_scene meshes = *copy;
        meshes.skins.count = sample->weight == 1 ? meshes.skins.count : 0;
        meshes.nodes.count = sample->weight == 1 ? meshes.nodes.count : 0;
        size = packed_size(job, meshes, codec, quick_draco);
    }
    mw_scene_free(copy);
    const bool gains = codec == MW_COMPRESS_MESHOPT && is_small_part(sample) && !sample->cloud;
    return scaled_up(gains ? FULL_MESHOPT_GAIN * size : size, sample);
}

/* Decides `effort`, unless the quick setting shows that neither could come under `to_beat` bytes.
 * Two encodings pay only if the sample is a small part. */
static estimate estimate_draco(mwi_job *job, const mwi_scene_sample *sample,
                               const mw_scene *rounded, double to_beat, mwi_draco_effort *effort) {
    estimate quick = {.bytes = HUGE_VAL};
    if (is_small_part(sample)) {
        quick = estimate_meshes(job, sample, rounded, MW_COMPRESS_DRACO, true);
        if (THOROUGH_DRACO_GAIN * quick.bytes > to_beat) {
            return quick;
        }
    }
    const estimate thorough = estimate_meshes(job, sample, rounded, MW_COMPRESS_DRACO, false);
    const bool hurries = quick.bytes <= (1 + QUICK_DRACO_LOSS) * thorough.bytes;
    *effort = hurries ? MWI_DRACO_QUICK : MWI_DRACO_THOROUGH;
    return hurries ? quick : thorough;
}

static estimate estimate_geometry(mwi_job *job, const mwi_scene_sample *sample,
                                  mwi_geometry_goal goal, mw_compression codec, double to_beat,
                                  mwi_draco_effort *effort) {
    goal.compression = codec;
    mw_scene *rounded = mwi_ok(job) ? mwi_scene_copy(job, sample->scene) : NULL;
    if (rounded != NULL && mwi_optimize_geometry(job, rounded, &goal, NULL)) {
        mwi_share_arrays(job, rounded);
    }
    const estimate found = codec == MW_COMPRESS_DRACO
                               ? estimate_draco(job, sample, rounded, to_beat, effort)
                               : estimate_meshes(job, sample, rounded, codec, false);
    mw_scene_free(rounded);
    return found;
}

mwi_draco_effort mwi_choose_draco_effort(mwi_job *job, const mw_scene *scene,
                                         const mwi_geometry_goal *goal) {
    mwi_job trial = mwi_job_trial(job);
    mwi_draco_effort effort = MWI_DRACO_THOROUGH;
    const mwi_scene_sample sample = mwi_sample_geometry(&trial, scene);
    if (is_small_part(&sample)) {
        estimate_geometry(&trial, &sample, *goal, MW_COMPRESS_DRACO, HUGE_VAL, &effort);
    }
    mw_scene_free(sample.scene);
    mwi_job_abandon(job, &trial);
    return effort;
}

static bool has_instances(const mw_scene *scene) {
    bool found = false;
    for (size_t i = 0; i < scene->nodes.count; i++) {
        found |= scene->nodes.items[i].instance_attribute_count > 0;
    }
    return found;
}

/* Draco leaves keys as `quantize` has them. */
static void estimate_keys(mwi_job *job, const mw_scene *scene, estimate *plain, estimate *coded) {
    const mwi_scene_sample sample =
        scene->clips.count > 0 ? mwi_sample_keys(job, scene) : (mwi_scene_sample){0};
    if (sample.scene != NULL && mwi_ok(job)) {
        mw_scene keys = *sample.scene;
        keys.geometries.count = keys.skins.count = 0;
        *plain = scaled_up(packed_size(job, keys, MW_COMPRESS_QUANTIZE, false), &sample);
        if (mwi_compression_is_built(MW_COMPRESS_MESHOPT)) {
            *coded = scaled_up(packed_size(job, keys, MW_COMPRESS_MESHOPT, false), &sample);
        }
    }
    mw_scene_free(sample.scene);
}

static size_t number_count(const mwi_streams *streams) {
    size_t count = 0;
    for (size_t i = 0; i < streams->count; i++) {
        count += streams->items[i].array->view.count * streams->items[i].array->view.components;
    }
    return count;
}

/* Whether meshopt gains more on the keys than another codec could on the meshes, which is taken to
 * be a byte for each of their numbers and triangles. */
static bool keys_decide(const mw_scene *scene, estimate plain, estimate coded) {
    double gain = plain.bytes - plain.error - coded.bytes - coded.error -
                  (double)mwi_decoder_size(MW_COMPRESS_MESHOPT);
    for (size_t i = 0; i < scene->geometries.count && gain > 0; i++) {
        for (size_t k = 0; k < scene->geometries.items[i].part_count; k++) {
            const mw_mesh *mesh = scene->geometries.items[i].parts[k].mesh;
            gain -= (double)(mw_mesh_triangle_count(mesh) + number_count(&mesh->streams));
            for (size_t target = 0; target < mesh->targets.count; target++) {
                gain -= (double)number_count(&mesh->targets.items[target]);
            }
        }
    }
    return coded.bytes > 0 && gain > 0;
}

/* Meshopt goes first, since it is quick and usually wins, and may then rule the others out. Returns
 * the codec with the least estimate. Those that are ruled out keep an estimate of 0. */
static mw_compression estimate_codecs(mwi_job *job, const mw_scene *scene,
                                      const mwi_geometry_goal *goal, bool decoder_cached,
                                      estimate *totals, mwi_draco_effort *effort) {
    static const mw_compression order[] = {MW_COMPRESS_MESHOPT, MW_COMPRESS_QUANTIZE,
                                           MW_COMPRESS_DRACO};
    estimate keys[2] = {{0}};
    estimate_keys(job, scene, &keys[0], &keys[1]);
    if (keys_decide(scene, keys[0], keys[1])) {
        totals[MW_COMPRESS_MESHOPT] = keys[1];
        return MW_COMPRESS_MESHOPT;
    }
    const mwi_scene_sample sample = mwi_sample_geometry(job, scene);
    const bool misses_instances = sample.weight != 1 && has_instances(scene);
    mw_compression best = MW_COMPRESS_AUTO;
    double least_meshes = 0;
    for (size_t i = 0; i < MWI_COUNT(order); i++) {
        const mw_compression codec = order[i];
        const estimate motion = keys[codec == MW_COMPRESS_MESHOPT];
        const double rest = motion.bytes + (decoder_cached ? 0 : (double)mwi_decoder_size(codec));
        if (!mwi_compression_is_built(codec) ||
            (best != MW_COMPRESS_AUTO && rest - motion.error + least_meshes > totals[best].bytes)) {
            continue;
        }
        const double to_beat = best != MW_COMPRESS_AUTO ? totals[best].bytes - rest : HUGE_VAL;
        const estimate meshes = estimate_geometry(job, &sample, *goal, codec, to_beat, effort);
        totals[codec] = (estimate){rest + meshes.bytes, motion.error + meshes.error, 0};
        totals[codec].excess =
            sample.cloud ? 0 : hidden_repeats[codec] * (1 - 1 / sample.weight) * meshes.bytes;
        if (codec == MW_COMPRESS_MESHOPT) {
            least_meshes = meshes.bytes / BEST_GAIN;
            totals[codec].excess = misses_instances ? HUGE_VAL : totals[codec].excess;
        }
        best = best == MW_COMPRESS_AUTO || totals[codec].bytes < totals[best].bytes ? codec : best;
    }
    mw_scene_free(sample.scene);
    return best;
}

static double image_bytes(const mw_scene *scene) {
    double size = 0;
    for (size_t i = 0; i < scene->images.count; i++) {
        size += (double)mw_array_view(scene->images.items[i].bytes).count;
    }
    return size;
}

mwi_shortlist mwi_shortlist_codecs(mwi_job *job, const mw_scene *scene,
                                   const mwi_geometry_goal *goal, bool decoder_cached) {
    estimate totals[MW_COMPRESS_DRACO + 1] = {{0}};
    mwi_shortlist list = {0};
    mwi_job trial = mwi_job_trial(job);
    const mw_compression best =
        estimate_codecs(&trial, scene, goal, decoder_cached, totals, &list.draco_effort);
    const bool failed = !mwi_ok(&trial);
    mwi_job_abandon(job, &trial);

    /* The codecs share a sample, so their errors mostly cancel, and only the smaller one counts. */
    const double tolerated = TOLERATED_LOSS * (totals[best].bytes + image_bytes(scene));
    list.codecs = 1U << (failed ? MW_COMPRESS_QUANTIZE : best);
    for (mw_compression codec = MW_COMPRESS_QUANTIZE; codec <= MW_COMPRESS_DRACO; codec++) {
        const estimate rival = totals[codec];
        const double error = fmax(rival.excess, fmin(rival.error, totals[best].error));
        const bool may_win = rival.bytes > 0 && rival.bytes - error - JSON_ERROR_BYTES <
                                                    totals[best].bytes - tolerated;
        if (mwi_compression_is_built(codec) && (may_win || failed)) {
            list.codecs |= 1U << codec;
            list.least[codec] = failed ? 0 : rival.bytes - 2 * fmax(rival.error, rival.excess);
        }
    }
    return list;
}
