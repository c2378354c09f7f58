/* Accessors: their formats, where they lie in their buffer views, and sparse storage. */
#include "base/sizes.h"
#include "check/gltf_checker.h"

#include <inttypes.h>
#include <math.h>

static const uint8_t component_sizes[] = {
    [MW_I8] = 1, [MW_U8] = 1, [MW_I16] = 2, [MW_U16] = 2, [MW_U32] = 4, [MW_F32] = 4};

/* Leaves `element_size` at 0 if either part of the format is unknown. */
static void set_format(mwi_checked_accessor *a, double component_type, size_t shape) {
    for (size_t type = 0; type <= MW_F32; type++) {
        if (component_type == mwi_gltf_component_types[type]) {
            a->type = (mw_type)type;
            a->format = 1U << (2 * type + a->normalized);
            a->component_size = component_sizes[type];
        }
    }
    if (shape < MWI_GLTF_SHAPE_COUNT && a->component_size > 0) {
        a->shape = 1U << shape;
        a->rows = mwi_gltf_shape_rows[shape];
        a->columns = mwi_gltf_shape_columns[shape];
        const size_t packed = a->rows * a->component_size;
        a->column_size = a->columns > 1 ? mwi_round_up(packed, 4) : packed;
        a->stride = a->columns * a->column_size;
        a->element_size = a->stride - a->column_size + packed;
    }
}

static void read_format(mwi_gltf_checker *c, mwi_checked_accessor *a) {
    const mwi_json_value *type = mwi_rule_member(c, a->object, "type");
    mwi_json_value *normalized = mwi_rule_member(c, a->object, "normalized");
    size_t shape = 0;
    while (shape < MWI_GLTF_SHAPE_COUNT &&
           !mwi_json_equals(&c->json, type, mwi_gltf_shape_names[shape])) {
        shape++;
    }
    a->normalized = mwi_json_bool(&c->json, normalized, false);
    set_format(a, mwi_rule_number(c, a->object, "componentType", 0), shape);
    if (a->normalized && a->component_size == 4) {
        mwi_rule_broken(c, normalized, "ACCESSOR_NORMALIZED_INVALID",
                        "only bytes and shorts can be normalized");
    }
}

/* False if the bound is absent or of the wrong length. */
static bool check_declared_bound(mwi_gltf_checker *c, const mwi_checked_accessor *a,
                                 const char *key) {
    mwi_json_value *bound = mwi_rule_member(c, a->object, key);
    if (bound == NULL || a->element_size == 0) {
        return false;
    }
    if (bound->size != a->rows * a->columns) {
        mwi_rule_broken(c, bound, "ARRAY_LENGTH_NOT_IN_LIST", "must have %u numbers, but has %u",
                        a->rows * a->columns, bound->size);
        return false;
    }
    const double span = ldexp(1, 8 * (int)a->component_size);
    const double low = a->type == MW_I8 || a->type == MW_I16 ? -span / 2 : 0;
    MWI_JSON_EACH (item, a->type != MW_F32 ? bound : NULL) {
        const double value = mwi_rule_value(c, item, 0);
        if (value != floor(value) || value < low || value >= low + span) {
            mwi_rule_broken(
                c, item, value != floor(value) ? "ARRAY_TYPE_MISMATCH" : "INVALID_GL_VALUE",
                "the accessor's component type cannot hold %s", mwi_rule_spell(value).text);
        }
    }
    return true;
}

/* Checks that the elements are aligned and lie inside the view, and if so finds their data. */
static void locate(mwi_gltf_checker *c, mwi_checked_accessor *a) {
    const mwi_checked_view *view = a->view;
    if (view == NULL || a->element_size == 0) {
        return;
    }
    if (a->offset % a->component_size != 0) {
        mwi_rule_broken(c, a->object, "ACCESSOR_OFFSET_ALIGNMENT",
                        "its offset, %" PRIu64 ", is not a multiple of %zu", a->offset,
                        a->component_size);
    }
    if ((view->offset + a->offset) % a->component_size != 0) {
        mwi_rule_broken(c, a->object, "ACCESSOR_TOTAL_OFFSET_ALIGNMENT",
                        "starts at byte %" PRIu64 " of its buffer, which is not a multiple of %zu",
                        view->offset + a->offset, a->component_size);
    }
    if (a->count == 0 || view->size == 0) {
        return;
    }

    /* The schema keeps counts within 2^53 and strides below 2^8, so this cannot overflow. */
    const uint64_t end = a->offset + (a->count - 1) * a->stride + a->element_size;
    if (end > view->size) {
        mwi_rule_broken(c, a->object, "ACCESSOR_TOO_LONG",
                        "needs %" PRIu64 " bytes, but buffer view %zu holds %" PRIu64, end,
                        (size_t)(view - c->views), view->size);
    } else if (view->data != NULL && a->stride >= a->element_size &&
               !mwi_rule_is_faulty(a->object)) {
        a->data = view->data + a->offset;
    }
}

static void check_layout(mwi_gltf_checker *c, mwi_checked_accessor *a) {
    const mw_index view = mwi_rule_index(c, mwi_rule_member(c, a->object, "bufferView"));
    a->offset = mwi_rule_size(c, a->object, "byteOffset");
    a->view = view != MW_NONE ? &c->views[view] : NULL;
    if (a->columns > 1 && a->offset % 4 != 0) {
        mwi_rule_broken(c, a->object, "ACCESSOR_MATRIX_ALIGNMENT",
                        "matrices must start at a multiple of 4 bytes");
    }
    if (a->view != NULL && a->view->stride > 0) {
        a->stride = (size_t)a->view->stride;
        if (a->stride < a->element_size) {
            mwi_rule_broken(c, a->object, "ACCESSOR_SMALL_BYTESTRIDE",
                            "an element has %zu bytes, but buffer view %u has a stride of %zu",
                            a->element_size, view, a->stride);
        }
    }
    locate(c, a);
}

/* `part` has the format of the sparse indices or values, and gets their place. */
static void locate_sparse_part(mwi_gltf_checker *c, mwi_json_value *sparse, const char *key,
                               mwi_checked_accessor *part) {
    part->object = mwi_rule_member(c, sparse, key);
    const mwi_json_value *reference = mwi_rule_member(c, part->object, "bufferView");
    part->view = mwi_rule_use_view(c, reference, MWI_USE_OTHER);
    part->offset = mwi_rule_size(c, part->object, "byteOffset");
    part->count = mwi_rule_size(c, sparse, "count");
    part->stride = part->columns * part->column_size;
    part->data = NULL;
    if (part->view != NULL && part->view->stride > 0) {
        mwi_rule_broken(c, reference, "BUFFER_VIEW_INVALID_BYTE_STRIDE",
                        "a view of sparse data cannot have a stride");
    }
    locate(c, part);
}

static bool check_sparse_indices(mwi_gltf_checker *c, const mwi_checked_accessor *indices,
                                 uint64_t limit) {
    bool valid = true;
    double previous = -1;
    for (uint64_t i = 0; i < indices->count; i++) {
        double index = 0;
        mwi_rule_read_stored(indices, i, &index);
        if (index <= previous) {
            mwi_rule_broken(c, indices->object, "ACCESSOR_SPARSE_INDICES_NON_INCREASING",
                            "index %" PRIu64 " is not more than the one before it", i);
        }
        if (index >= (double)limit) {
            mwi_rule_broken(c, indices->object, "ACCESSOR_SPARSE_INDEX_OOB",
                            "index %" PRIu64 " is %" PRIu64 ", but the accessor has %" PRIu64
                            " elements",
                            i, (uint64_t)index, limit);
        }
        valid &= index > previous && index < (double)limit;
        previous = index;
    }
    return valid;
}

/* Makes a dense copy of `base`, or of zeros if that is NULL, with the sparse values in place. */
static void expand(mwi_gltf_checker *c, mwi_checked_accessor *a, const uint8_t *base,
                   const mwi_checked_accessor *indices, const mwi_checked_accessor *values) {
    if (!mwi_budget_take(c->job, a->count * values->stride)) {
        mwi_json_set_error(
            &c->json, a->object, MW_ERROR_LIMIT,
            "its %" PRIu64 " elements pass the limit on decoded bytes" MWI_32_BIT_NOTE, a->count);
        return;
    }
    a->expanded = mwi_alloc_zeroed(c->job, (size_t)a->count, values->stride);
    if (a->expanded == NULL) {
        return;
    }
    for (uint64_t i = 0; base != NULL && i < a->count; i++) {
        memcpy(a->expanded + i * values->stride, base + i * a->stride, a->element_size);
    }
    for (uint64_t i = 0; i < indices->count; i++) {
        double index = 0;
        mwi_rule_read_stored(indices, i, &index);
        memcpy(a->expanded + (size_t)index * values->stride, values->data + i * values->stride,
               a->element_size);
    }
    a->data = a->expanded;
    a->stride = values->stride;
}

static void check_sparse(mwi_gltf_checker *c, mwi_checked_accessor *a, mwi_json_value *sparse) {
    mwi_checked_accessor indices = {0};
    mwi_checked_accessor values = *a;
    set_format(&indices,
               mwi_rule_number(c, mwi_rule_member(c, sparse, "indices"), "componentType", 0), 0);
    if ((indices.format & (MWI_FORMAT_UNSIGNED | MWI_FORMAT_U32)) == 0) {
        indices.element_size = 0;
    }
    locate_sparse_part(c, sparse, "indices", &indices);
    locate_sparse_part(c, sparse, "values", &values);
    if (a->count > 0 && indices.count > a->count) {
        mwi_rule_broken(c, sparse, "ACCESSOR_SPARSE_COUNT_OUT_OF_RANGE",
                        "replaces %" PRIu64 " elements of only %" PRIu64, indices.count, a->count);
    }
    const uint8_t *base = a->data;
    a->data = NULL;
    if (indices.data != NULL && !mwi_rule_is_faulty(a->object) &&
        check_sparse_indices(c, &indices, a->count) && values.data != NULL &&
        (base != NULL || a->view == NULL)) {
        expand(c, a, base, &indices, &values);
    }
}

void mwi_check_gltf_accessors(mwi_gltf_checker *c) {
    const size_t count = c->lists[MWI_ACCESSORS].count;
    c->accessors = mwi_arena_alloc(c->job, c->arena, count, sizeof *c->accessors);
    for (size_t i = 0; i < count && mwi_progress(c->job, "checking accessors", i, count); i++) {
        mwi_checked_accessor *a = &c->accessors[i];
        a->object = c->lists[MWI_ACCESSORS].items[i];
        a->count = mwi_rule_size(c, a->object, "count");
        read_format(c, a);
        const bool has_min = check_declared_bound(c, a, "min");
        a->has_bounds = check_declared_bound(c, a, "max") && has_min;
        check_layout(c, a);
        mwi_json_value *sparse = mwi_rule_member(c, a->object, "sparse");
        if (sparse != NULL) {
            check_sparse(c, a, sparse);
        }
        mwi_rule_check_bounds(c, a);
    }
}

mwi_checked_accessor *mwi_rule_use_accessor(mwi_gltf_checker *c, const mwi_json_value *reference,
                                            mwi_data_use use) {
    const mw_index index = mwi_rule_index(c, reference);
    if (index == MW_NONE) {
        return NULL;
    }
    mwi_checked_accessor *a = &c->accessors[index];
    if (a->use == MWI_USE_NONE) {
        a->use = use;
    } else if (a->use != use) {
        mwi_rule_broken(c, reference, "ACCESSOR_USAGE_OVERRIDE",
                        "accessor %u holds %s, and cannot also hold %s", index,
                        mwi_rule_use_name(a->use), mwi_rule_use_name(use));
    }
    if (a->view != NULL) {
        const bool animates = use == MWI_USE_TIMES || use == MWI_USE_KEYS;
        mwi_rule_set_view_use(c, reference, a->view, animates ? MWI_USE_OTHER : use);
    }
    return a;
}

bool mwi_rule_expect_format(mwi_gltf_checker *c, const mwi_json_value *place, const char *code,
                            const mwi_checked_accessor *accessor, unsigned shapes,
                            unsigned formats) {
    static const char *const names[] = {[MW_I8] = "bytes",          [MW_U8] = "unsigned bytes",
                                        [MW_I16] = "shorts",        [MW_U16] = "unsigned shorts",
                                        [MW_U32] = "unsigned ints", [MW_F32] = "floats"};
    const bool allowed = (accessor->shape & shapes) != 0 && (accessor->format & formats) != 0;
    if (!allowed && !mwi_rule_is_faulty(accessor->object)) {
        mwi_rule_broken(c, place, code, "accessor %zu is %.20s of %s%s, which is not allowed here",
                        (size_t)(accessor - c->accessors),
                        mwi_rule_string(c, mwi_rule_member(c, accessor->object, "type")),
                        accessor->normalized ? "normalized " : "",
                        accessor->format != 0 ? names[accessor->type] : "an unknown type");
    }
    return allowed;
}
