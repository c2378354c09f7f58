/* Reads accessors as arrays. An array points into its buffer unless it is sparse or misaligned. */
#include "base/number.h"
#include "base/threads.h"
#include "formats/gltf/read/reader.h"

#include <inttypes.h>

/* What an accessor or a part of a sparse one asks of a buffer view. */
typedef struct request {
    mwi_json_value *object;
    mw_view shape;
    uint32_t columns;
    bool strided; /* false for sparse data, which is always packed */
} request;

static mw_type read_component_type(mwi_gltf_reader *r, mwi_json_value *object) {
    mwi_json_value *value = mwi_json_require(&r->json, object, "componentType");
    const uint64_t code = mwi_json_unsigned(&r->json, value, 0);
    for (mw_type type = MW_I8; type <= MW_F32; type++) {
        if (code == mwi_gltf_component_types[type]) {
            return type;
        }
    }
    mwi_json_set_error(&r->json, value, MW_ERROR_MALFORMED, "%" PRIu64 " is not a component type",
                       code);
    return MW_F32;
}

static size_t read_count(mwi_gltf_reader *r, mwi_json_value *object) {
    const uint64_t count =
        mwi_json_unsigned(&r->json, mwi_json_require(&r->json, object, "count"), 0);
    return mwi_gltf_budget(r, object, count, 0) ? (size_t)count : 0;
}

/* Takes the padding out of small matrices, and aligns the rest. */
static mw_array *repack(mwi_gltf_reader *r, const request *asked, const mw_view *view) {
    const size_t size = mwi_view_element_size(view);
    mw_array *array = mwi_gltf_budget(r, asked->object, view->count, size)
                          ? mwi_array_create(r->job, view->type, view->components, view->count)
                          : NULL;
    for (size_t k = 0; array != NULL && k < asked->columns; k++) {
        mw_view column = *view;
        column.data = (const char *)view->data + k * mwi_gltf_column_size(view, asked->columns);
        column.components /= asked->columns;
        mwi_view_gather(&column, 0, view->count,
                        (char *)mwi_array_data(array) + k * size / asked->columns, size);
    }
    return array;
}

/* Returns the array at an object's "bufferView" and "byteOffset", and records those two. */
static mw_array *read_from_view(mwi_gltf_reader *r, const request *asked, mw_index *view_index,
                                size_t *offset) {
    const mwi_json *json = &r->json;
    mwi_json_value *object = asked->object;
    const mwi_stored_view *stored =
        mwi_gltf_claim_view(r, mwi_json_require(json, object, "bufferView"));
    const uint64_t start = mwi_json_unsigned(json, mwi_json_take(json, object, "byteOffset"), 0);
    if (stored == NULL || !mwi_ok(r->job)) {
        return NULL;
    }
    *view_index = (mw_index)(stored - r->layout->views.items);
    mw_view view = asked->shape;
    const size_t size = asked->columns * mwi_gltf_column_size(&view, asked->columns);
    view.stride = asked->strided && stored->stride > 0 ? stored->stride : size;
    const uint64_t needed =
        start + (view.count > 0 ? (uint64_t)view.stride * (view.count - 1) + size : 0);
    if (view.stride < size) {
        mwi_json_set_error(json, object, MW_ERROR_MALFORMED,
                           "has elements of %zu bytes, but buffer view %u has a stride of %zu",
                           size, *view_index, view.stride);
        return NULL;
    }
    if (needed > stored->bytes.size) {
        mwi_json_set_error(json, object, MW_ERROR_MALFORMED,
                           "needs %" PRIu64 " bytes, but buffer view %u holds %zu", needed,
                           *view_index, stored->bytes.size);
        return NULL;
    }
    *offset = (size_t)start;
    view.data = stored->bytes.data + *offset;
    const bool aligned = ((uintptr_t)view.data | view.stride) % mwi_type_size(view.type) == 0;
    return aligned && size == mwi_view_element_size(&view)
               ? mwi_array_wrap(r->job, stored->bytes.blob, view)
               : repack(r, asked, &view);
}

/* Returns false if the indices do not increase. glTF requires that, but the result is still
 * usable. */
static bool scatter(mw_array *dense, const mw_array *indices, const mw_array *values) {
    const size_t size = dense->view.stride;
    bool rising = true;
    uint32_t previous = 0;
    for (size_t i = 0; i < indices->view.count; i++) {
        uint32_t index = 0;
        mwi_view_read_whole(&indices->view, i, 1, UINT32_MAX, &index);
        memcpy((char *)mwi_array_data(dense) + index * size, mwi_view_at(&values->view, i), size);
        rising &= i == 0 || index > previous;
        previous = index;
    }
    return rising;
}

static void apply_sparse(mwi_gltf_reader *r, mwi_json_value *place, mwi_stored_accessor *accessor,
                         mw_array *indices, const mw_array *values) {
    const mw_view *base = &accessor->array->view;
    const mw_type type = indices->view.type;
    if (type != MW_U8 && type != MW_U16 && type != MW_U32) {
        mwi_json_set_error(&r->json, place, MW_ERROR_MALFORMED, "must be unsigned integers");
    } else if (mwi_array_highest(indices) >= (double)base->count) {
        mwi_json_set_error(&r->json, place, MW_ERROR_MALFORMED,
                           "index %s is out of range: the accessor has %zu elements",
                           mwi_show(mwi_array_highest(indices)).text, base->count);
    } else {
        mw_array *dense = mwi_array_copy(r->job, base);
        if (dense != NULL) {
            accessor->detached = !scatter(dense, indices, values);
            mwi_array_replace(&accessor->array, dense);
        }
    }
}

static mwi_json_value *enter_required(mwi_gltf_reader *r, mwi_json_value *object, const char *key) {
    mwi_json_value *member = mwi_json_enter(&r->json, object, key);
    return member != NULL ? member : mwi_json_require(&r->json, object, key);
}

static void read_sparse(mwi_gltf_reader *r, mwi_json_value *object, const request *base,
                        mwi_stored_accessor *accessor) {
    mwi_stored_sparse *sparse = &accessor->sparse;
    request indices = {.object = enter_required(r, object, "indices"), .columns = 1};
    request values = {enter_required(r, object, "values"), base->shape, base->columns, false};
    sparse->count = values.shape.count = read_count(r, object);
    sparse->index_type = read_component_type(r, indices.object);
    indices.shape = mw_view_make(NULL, sparse->index_type, 1, sparse->count);

    mw_array *index_array =
        read_from_view(r, &indices, &sparse->indices_view, &sparse->indices_offset);
    mw_array *value_array =
        read_from_view(r, &values, &sparse->values_view, &sparse->values_offset);
    if (index_array != NULL && value_array != NULL) {
        apply_sparse(r, indices.object, accessor, index_array, value_array);
    }
    mwi_array_release(index_array);
    mwi_array_release(value_array);
}

static request read_shape(mwi_gltf_reader *r, mwi_json_value *object) {
    const mwi_json *json = &r->json;
    const mw_type type = read_component_type(r, object);
    const size_t shape = mwi_json_choice(json, mwi_json_require(json, object, "type"),
                                         mwi_gltf_shape_names, MWI_GLTF_SHAPE_COUNT, 0);
    const uint32_t columns = mwi_gltf_shape_columns[shape];
    mw_view view =
        mw_view_make(NULL, type, mwi_gltf_shape_rows[shape] * columns, read_count(r, object));
    view.normalized =
        mwi_json_bool(json, mwi_json_take(json, object, "normalized"), false) && type != MW_F32;
    return (request){object, view, columns, true};
}

/* Every accessor that will be expanded counts against the limit before any is allocated. */
static void count_expansion(mwi_gltf_reader *r, mwi_json_value *object, mw_index index) {
    (void)index;
    if (mwi_json_peek(&r->json, object, "bufferView") == NULL ||
        mwi_json_peek(&r->json, object, "sparse") != NULL) {
        const mw_view shape = read_shape(r, object).shape;
        mwi_gltf_budget(r, object, shape.count, mwi_view_element_size(&shape));
    }
}

static void read_accessor(mwi_gltf_reader *r, mwi_json_value *object, mw_index index) {
    const mwi_json *json = &r->json;
    mwi_stored_accessor *accessor = &r->layout->accessors.items[index];
    const request asked = read_shape(r, object);
    const mw_view *shape = &asked.shape;
    accessor->view = MW_NONE;
    if (mwi_json_take(json, object, "bufferView") != NULL) {
        accessor->array = read_from_view(r, &asked, &accessor->view, &accessor->offset);
    } else if (mwi_ok(r->job)) {
        mwi_json_take(json, object, "byteOffset");
        accessor->array = mwi_array_zeros(r->job, shape->type, shape->components, shape->count);
    }
    mwi_json_value *sparse = mwi_json_enter(json, object, "sparse");
    if (sparse != NULL && accessor->array != NULL) {
        read_sparse(r, sparse, &asked, accessor);
    }
    if (accessor->array != NULL) {
        accessor->array->columns = asked.columns;
        accessor->array->view.normalized = shape->normalized;
    }

    /* Bounds are often wrong, so the writer measures its own. */
    accessor->has_bounds = mwi_json_take(json, object, "min") != NULL;
    accessor->has_bounds |= mwi_json_take(json, object, "max") != NULL;
    mwi_gltf_read_name_and_json(r, object, &accessor->name, &accessor->json);
}

bool mwi_gltf_read_accessors(mwi_gltf_reader *r) {
    mwi_json_value *list = mwi_gltf_list(r, r->root, "accessors");
    r->declared_accessors = mwi_json_count(list);
    return MWI_EXTEND(r->job, &r->layout->accessors, r->declared_accessors) != NULL &&
           mwi_gltf_read_each(r, list, count_expansion) &&
           mwi_gltf_read_each(r, list, read_accessor);
}

static void measure_range(void *data, size_t begin, size_t end) {
    const mwi_layout *layout = data;
    for (size_t i = begin; i < end; i++) {
        mwi_array_range(layout->accessors.items[i].array);
    }
}

/* The only pass over all data. Later checks and the writer's bounds use its ranges. Each large
 * array is split among the threads, and small ones are distributed whole. */
bool mwi_gltf_measure_accessors(mwi_gltf_reader *r) {
    const size_t large = 1 << 18;
    const size_t small_ones_at_once = 256;
    const size_t count = r->layout->accessors.count;
    for (size_t i = 0; i < count; i++) {
        if (r->layout->accessors.items[i].array->view.count >= large) {
            measure_range(r->layout, i, i + 1);
        }
    }
    mwi_parallel_for(r->job->ctx, count, small_ones_at_once, measure_range, r->layout);
    return true;
}

mw_array *mwi_gltf_claim_array(mwi_gltf_reader *r, mwi_json_value *value) {
    const mw_index index = mwi_gltf_index(r, value, r->declared_accessors, "accessor");
    if (index == MW_NONE) {
        return NULL;
    }
    r->layout->accessors.items[index].claimed = true;
    return r->layout->accessors.items[index].array;
}

bool mwi_gltf_require_finite(mwi_gltf_reader *r, mwi_json_value *place, mw_array *array) {
    if (mwi_array_range(array).finite) {
        return true;
    }
    double found = 0;
    const size_t element = mwi_view_find_outside(&array->view, -HUGE_VAL, HUGE_VAL, &found);
    return mwi_json_fail(&r->json, place,
                         "element %zu of /accessors/%" PRIu64 " holds %s, and must be finite",
                         element, mwi_json_unsigned(&r->json, place, 0), mwi_show(found).text);
}

bool mwi_gltf_require_shape(mwi_gltf_reader *r, mwi_json_value *place, const mw_array *array,
                            uint32_t components) {
    if (array->view.components == components && (array->columns == 1 || components == 16)) {
        return true;
    }
    return mwi_json_fail(&r->json, place, "/accessors/%" PRIu64 " must be of type %s",
                         mwi_json_unsigned(&r->json, place, 0),
                         components == 16 ? "MAT4" : mwi_gltf_shape_names[components - 1]);
}

/* Nothing outside this load has the array yet, so its bytes can be replaced in place. */
static bool zero_bad_numbers(mwi_job *job, mw_array *array) {
    mw_array *copy = mwi_array_copy(job, &array->view);
    if (copy == NULL) {
        return false;
    }
    float *values = mwi_array_data(copy);
    for (size_t i = 0; i < copy->view.count * copy->view.components; i++) {
        values[i] = isfinite(values[i]) ? values[i] : 0;
    }
    mwi_array_swap_contents(array, copy);
    mwi_array_release(copy);
    return true;
}

/* Exporters leave NaN in the normals and tangents of degenerate faces. A NaN that would move a
 * vertex has already failed the load. */
bool mwi_gltf_clear_bad_numbers(mwi_gltf_reader *r) {
    for (size_t i = 0; i < r->layout->accessors.count; i++) {
        mwi_stored_accessor *accessor = &r->layout->accessors.items[i];
        const mw_view *view = &accessor->array->view;
        if (mwi_array_range(accessor->array).finite) {
            continue;
        }
        mwi_warn(r->job, "value-mended", "/accessors/%zu: numbers that were not finite became 0",
                 i);
        accessor->detached = true;
        if (!mwi_gltf_budget(r, NULL, view->count, mwi_view_element_size(view)) ||
            !zero_bad_numbers(r->job, accessor->array)) {
            return false;
        }
    }
    return true;
}
