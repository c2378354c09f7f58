/* A skin's <vertex_weights>: for each point, pairs of a joint and the place of a weight. */
#include "base/names.h"
#include "formats/collada/importer.h"
#include "mesh/influences.h"

enum {
    MOST_INFLUENCES = 1024
};

typedef struct weight_context {
    const mwi_xml *element;
    const mwi_dae_table *weights;
    mwi_dae_indices ends; /* of each point's pairs */
    mwi_dae_indices pairs;
    size_t stride;
    size_t joint_offset;
    size_t weight_offset;
    size_t widest;
    uint32_t fallback_joint;
    const mwi_submesh *piece;
} weight_context;

static size_t read_vertex(const void *data, size_t vertex, mwi_influence *out) {
    const weight_context *w = data;
    const uint32_t point = w->piece->points[vertex];
    size_t count = 0;
    if (point >= w->ends.count) {
        return 0;
    }
    for (size_t i = point > 0 ? w->ends.items[point - 1] : 0; i < w->ends.items[point]; i++) {
        const uint32_t *pair = w->pairs.items + i * w->stride;
        const uint32_t joint = (uint32_t)mwi_min(pair[w->joint_offset], w->fallback_joint);
        const double weight = w->weights->numbers[pair[w->weight_offset] * w->weights->width];
        if (weight > 0 && weight < 1e30) {
            count = mwi_influences_insert(out, count, (mwi_influence){joint, weight});
        }
    }
    return count;
}

/* Turns the counts into ends. */
static bool check_counts(mwi_job *job, weight_context *w) {
    size_t total = 0;
    for (size_t i = 0; i < w->ends.count; i++) {
        w->widest = mwi_max(w->widest, w->ends.items[i]);
        total += w->ends.items[i];
        w->ends.items[i] = (uint32_t)total;
    }
    w->pairs.count = mwi_min(w->pairs.count / w->stride, total) * w->stride;
    return total == w->pairs.count / w->stride ||
           mwi_xml_fail(job, w->element, "<vcount> adds up to %zu weights, and <v> has %zu", total,
                        w->pairs.count / w->stride);
}

/* Joint -1 is the bind shape itself. */
static bool check_pairs(mwi_job *job, const weight_context *w, mwi_dae_skin *skin) {
    for (size_t i = 0; i < w->pairs.count; i += w->stride) {
        const uint32_t joint = w->pairs.items[i + w->joint_offset];
        const uint32_t place = w->pairs.items[i + w->weight_offset];
        if ((joint >= w->fallback_joint && joint != MW_NONE) || place >= w->weights->count) {
            return mwi_xml_fail(job, w->element,
                                "<v> names joint %d of %u and weight %d of %zu, so one is missing",
                                (int)joint, w->fallback_joint, (int)place, w->weights->count);
        }
        const double weight = w->weights->numbers[place * w->weights->width];
        if (!(weight >= 0 && weight < 1e30)) {
            mwi_xml_warn(job, w->element, "data-dropped", "a weight is negative or not finite");
        }
        skin->has_unweighted_points |= joint == MW_NONE;
    }
    return true;
}

static bool read_pairs(mwi_dae_importer *im, weight_context *w) {
    mwi_job *job = im->job;
    const mwi_xml *weight = mwi_dae_input(w->element, "WEIGHT");
    MWI_XML_EACH (input, w->element, "input") {
        w->stride = mwi_max(w->stride, (size_t)mwi_dae_whole_in(job, input, "offset", 0) + 1);
    }
    w->joint_offset = mwi_dae_whole_in(job, mwi_dae_input(w->element, "JOINT"), "offset", 0);
    w->weight_offset = mwi_dae_whole_in(job, weight, "offset", 0);
    w->weights = mwi_dae_numbers_of(&im->doc, weight);
    if (w->weights == NULL) {
        return mwi_xml_fail(job, w->element, "<vertex_weights> has no WEIGHT input");
    }
    return mwi_dae_read_indices(job, mwi_xml_child(w->element, "vcount"), &w->ends) &&
           mwi_dae_read_indices(job, mwi_xml_child(w->element, "v"), &w->pairs) &&
           check_counts(job, w);
}

/* <v> numbers the joints of its own JOINT input, which need not be the list in <joints>. */
static bool renumber_joints(mwi_dae_importer *im, weight_context *w, const mwi_dae_skin *skin) {
    const mwi_xml *input = mwi_dae_input(w->element, "JOINT");
    const bool has_source =
        mwi_xml_find(&im->doc, "source", mwi_xml_attribute(input, "source"), NULL) != NULL;
    const mwi_dae_table *own = has_source ? mwi_dae_names_of(&im->doc, input) : NULL;
    if (own == NULL || own == skin->joints) {
        return mwi_ok(im->job);
    }
    mwi_names places = {0};
    for (mw_index i = 0; i < skin->joints->count; i++) {
        mwi_names_add(im->job, &places, skin->joints->names[i], i);
    }
    for (size_t i = 0; i < w->pairs.count && mwi_ok(im->job); i += w->stride) {
        uint32_t *joint = &w->pairs.items[i + w->joint_offset];
        if (*joint < own->count) {
            const char *name = own->names[*joint];
            *joint = mwi_names_get(&places, name);
            if (*joint == MW_NONE) {
                mwi_xml_warn(
                    im->job, input, "skin-approximated",
                    "the joint \"%.120s\" is not in <joints>, so its points follow the mesh", name);
            }
        } else if (*joint != MW_NONE) {
            mwi_xml_set_error(im->job, w->element->line, MW_ERROR_MALFORMED,
                              "<v> names joint %u, and its input has %zu", *joint, own->count);
        }
    }
    mwi_names_free(im->job->ctx, &places);
    return mwi_ok(im->job);
}

static void weigh_pieces(mwi_job *job, weight_context *w, mwi_dae_mesh *shape) {
    const mwi_influence_rules rules = {MOST_INFLUENCES, w->fallback_joint + 1, w->fallback_joint};
    const mwi_influence_source source = {read_vertex, w, w->widest};
    mwi_influence_changes changes = {0};
    for (size_t i = 0; i < shape->pieces.count; i++) {
        w->piece = &shape->pieces.items[i];
        if (!mwi_xml_budget(job, w->element, w->piece->mesh->vertex_count, 10 * w->widest) ||
            !mwi_influences_write(job, w->piece->mesh, &source, &rules, &changes)) {
            return;
        }
    }
    if (changes.shortened > 0) {
        mwi_warn(job, "influences-dropped", "%zu vertices lost their weakest joints, to keep %d",
                 changes.shortened, MOST_INFLUENCES);
    }
    shape->skin.has_unweighted_points |= changes.weightless > 0;
}

static bool read_joints(mwi_dae_importer *im, mwi_dae_skin *skin) {
    const mwi_xml *joints = mwi_xml_child(skin->element, "joints");
    skin->joints = mwi_dae_names_of(&im->doc, mwi_dae_input(joints, "JOINT"));
    const size_t count = skin->joints != NULL ? skin->joints->count : 0;
    if (count >= UINT16_MAX) {
        mwi_xml_set_error(im->job, skin->element->line, MW_ERROR_LIMIT,
                          "a skin has %zu joints, and the limit is 65534", count);
    }
    const mwi_dae_table *binds = skin->inverse_binds =
        mwi_dae_numbers_of(&im->doc, mwi_dae_input(joints, "INV_BIND_MATRIX"));
    if (binds != NULL && mwi_dae_check_finite(im->job, binds) &&
        binds->count * binds->width < 16 * count) {
        return mwi_xml_fail(im->job, binds->element, "%zu joints have only %zu bind matrices",
                            count, binds->count * binds->width / 16);
    }
    return mwi_ok(im->job) && count > 0;
}

bool mwi_dae_build_weights(mwi_dae_importer *im, mwi_dae_mesh *shape) {
    mwi_dae_skin *skin = &shape->skin;
    weight_context w = {
        .element = mwi_xml_child(skin->element, "vertex_weights"), .stride = 1, .widest = 1};
    if (w.element == NULL || !read_joints(im, skin)) {
        mwi_xml_warn(im->job, skin->element, "empty-dropped",
                     "a skin has no joints or weights, and was left out");
        skin->element = NULL;
        return mwi_ok(im->job);
    }
    w.fallback_joint = (uint32_t)skin->joints->count;
    if (read_pairs(im, &w) && renumber_joints(im, &w, skin) && check_pairs(im->job, &w, skin)) {
        weigh_pieces(im->job, &w, shape);
    }
    mwi_free(im->job->ctx, w.ends.items);
    mwi_free(im->job->ctx, w.pairs.items);
    return mwi_ok(im->job);
}
