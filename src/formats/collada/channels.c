/* What each <channel> drives. A target is an id, then sids after slashes, and then perhaps a member
 * such as ".X", or places such as "(2)" or "(3)(0)". */
#include "base/number.h"
#include "base/sizes.h"
#include "base/unicode.h"
#include "formats/collada/importer.h"

/* Which of an element's values a selector starts at, or SIZE_MAX. A matrix's column comes first. */
static size_t read_selector(const char *selector, mwi_dae_op_kind kind) {
    static const char *const members[] = {".X", ".Y", ".Z", ".ANGLE"};
    for (size_t i = 0; i < MWI_COUNT(members); i++) {
        if (mwi_equal_ignoring_case(selector, members[i], strlen(members[i]) + 1)) {
            return kind == MWI_DAE_SKEW ? (i + 1) % 4 : i;
        }
    }
    const char *end = selector + strlen(selector);
    uint64_t places[2] = {0, 0};
    for (size_t i = 0; i < 2 && *selector == '('; i++) {
        selector = mwi_read_unsigned(selector + 1, end, &places[i]);
        if (selector == NULL || *selector++ != ')' || places[i] > UINT32_MAX) {
            return SIZE_MAX;
        }
    }
    return selector == end ? mwi_to_size(places[0] + 4 * places[1]) : SIZE_MAX;
}

/* Restricts a channel to the values that its selector names. False if they are out of range. */
static bool select_values(mwi_dae_channel *channel, const mwi_dae_op *op, const char *selector) {
    const size_t stride = channel->curve.stride;
    size_t start = read_selector(selector, op->kind);
    if (selector[0] == '\0' && op->kind == MWI_DAE_ROTATE && stride == 1) {
        start = 3;
    } else if (selector[0] == '\0' && stride < op->count) {
        return false;
    }
    if (start >= op->count) {
        return false;
    }
    channel->first = op->first + start;
    channel->curve.width = selector[0] == '\0' ? mwi_min(stride, op->count - start) : 1;
    channel->curve.in_matrix = op->kind == MWI_DAE_MATRIX;
    return true;
}

/* A sid may have dots of its own, so the longest that fits is taken. */
static bool resolve_op(mwi_dae_node *node, const char *path, mwi_dae_channel *channel) {
    const mwi_dae_op *best = NULL;
    size_t best_length = 0;
    for (size_t i = 0; i < node->stack.op_count; i++) {
        const mwi_dae_op *op = &node->stack.ops[i];
        const char *sid = mwi_xml_attribute(op->element, "sid");
        sid = sid != NULL ? sid : op->element->name;
        const size_t length = strlen(sid);
        if (length > best_length && mwi_starts_with(path, sid) &&
            strchr(".(", path[length]) != NULL) {
            best = op;
            best_length = length;
        }
    }
    channel->animatable = &node->animatable;
    return best != NULL && select_values(channel, best, path + best_length);
}

static mwi_xml *find_by_sid(const mwi_dae_importer *im, const mwi_xml *scope, const char *sid) {
    mwi_xml *found = mwi_xml_child_with(scope, "node", "sid", sid);
    for (mw_index i = scope->order + 1; found == NULL && i < scope->end; i++) {
        mwi_xml *element = im->doc.elements.items[i];
        found = mwi_xml_is(element, "node") && mwi_xml_has(element, "sid", sid) ? element : NULL;
    }
    return found;
}

/* `target` is cut up in place. An id may have slashes too, so each is tried as its end. */
static bool resolve_node(const mwi_dae_importer *im, char *target, mwi_dae_channel *channel) {
    mwi_xml *element = NULL;
    char *rest = target;
    for (char *slash = NULL; (slash = strchr(rest, '/')) != NULL; rest = slash + 1) {
        *slash = '\0';
        if (element != NULL) {
            element = find_by_sid(im, element, rest);
            if (element == NULL) {
                return false;
            }
        } else {
            element = mwi_xml_find(&im->doc, "node", target, NULL);
            element =
                element != NULL ? element : mwi_xml_find(&im->doc, "visual_scene", target, NULL);
        }
        *slash = '/';
    }
    return mwi_xml_is(element, "node") && element->made != NULL &&
           resolve_op(element->made, rest, channel);
}

static bool resolve_morph(const mwi_dae_importer *im, const char *target,
                          mwi_dae_channel *channel) {
    const char *slash = strrchr(target, '/');
    const char *id = slash != NULL ? slash + 1 : target;
    const size_t length = strcspn(id, "(");
    const mw_index order = mwi_map_get(&im->morphs_by_id, mwi_hash_bytes(id, length));
    if (order == MW_NONE) {
        return false;
    }
    channel->animatable = im->doc.elements.items[order]->made;
    const mwi_dae_op weights = {.kind = MWI_DAE_SCALE, .count = channel->animatable->value_count};
    return select_values(channel, &weights, id + length);
}

/* Returns NULL for curves of names or booleans, which animate nothing that is imported. */
static const mwi_dae_curve *curve_of(mwi_dae_importer *im, const mwi_xml *element) {
    mwi_xml *sampler =
        mwi_xml_find(&im->doc, "sampler", mwi_xml_attribute(element, "source"), element->parent);
    const char *url = mwi_xml_attribute(mwi_dae_input(sampler, "OUTPUT"), "source");
    const mwi_xml *output = mwi_xml_find(&im->doc, "source", url, element->parent);
    const bool numeric = output != NULL && mwi_xml_child(output, "Name_array") == NULL &&
                         mwi_xml_child(output, "bool_array") == NULL;
    return numeric ? mwi_dae_read_curve(&im->doc, sampler) : NULL;
}

static void read_channel(mwi_dae_importer *im, const mwi_xml *element) {
    const char *target = mwi_name_or_empty(mwi_xml_attribute(element, "target"));
    const mwi_dae_curve *curve = curve_of(im, element);
    char *scratch = curve != NULL ? mwi_copy_string(im->job, target, strlen(target)) : NULL;
    mwi_dae_channel channel = {.element = element,
                               .curve = curve != NULL ? *curve : (mwi_dae_curve){0}};

    if (scratch != NULL &&
        (resolve_node(im, scratch, &channel) || resolve_morph(im, target, &channel))) {
        MWI_ADD(im->job, &im->channels, channel);
    } else {
        mwi_xml_warn(im->job, element, "channel-dropped",
                     "the channel for \"%.120s\" moves no node or morph, and was left out", target);
    }
    mwi_free(im->job->ctx, scratch);
}

bool mwi_dae_read_channels(mwi_dae_importer *im) {
    for (size_t i = 1; i < im->doc.elements.count && mwi_ok(im->job); i++) {
        const mwi_xml *element = im->doc.elements.items[i];
        if (mwi_xml_is(element, "channel") && mwi_xml_is(element->parent, "animation")) {
            read_channel(im, element);
        }
    }
    return mwi_ok(im->job);
}
