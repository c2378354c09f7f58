/* The second half of the plan: a buffer view for each accessor and image, and its offset in the
 * buffer. */
#include "base/sizes.h"
#include "base/text.h"
#include "formats/gltf/write/plan.h"
#include "image/kinds.h"

#include <string.h>

static mwi_usage usage_of(const mwi_planned_accessor *accessor) {
    return accessor->request.roles != 0 ? mwi_role_usage(mwi_planned_role(accessor))
                                        : MWI_USAGE_NONE;
}

static uint32_t target_for(mwi_usage usage) {
    if (usage == MWI_USAGE_VERTICES) {
        return MWI_GL_VERTEX_BUFFER;
    }
    return usage == MWI_USAGE_INDICES ? MWI_GL_INDEX_BUFFER : 0;
}

bool mwi_gltf_plan_stored_views(mwi_gltf_plan *plan) {
    const mwi_layout *layout = plan->scene->layout;
    if (MWI_EXTEND(plan->job, &plan->views, layout->views.count) == NULL) {
        return false;
    }
    for (size_t i = 0; i < layout->views.count; i++) {
        const mwi_stored_view *stored = &layout->views.items[i];
        const uint32_t stride = stored->stride;
        const bool stride_allowed = stride % 4 == 0 && stride <= 252 &&
                                    stride <= stored->bytes.size &&
                                    (stride == 0 || stored->target != MWI_GL_INDEX_BUFFER);
        plan->views.items[i] = (mwi_planned_view){
            .stored = stored,
            .bytes = stored->bytes,
            .stride = stride_allowed ? stride : 0,
            .target = stored->target,
            .broken = !stride_allowed || stored->spent,
            .kept = plan->has_unknown_extension || (!stored->claimed && stored->bytes.size > 0),
        };
        mwi_blob_retain(stored->bytes.blob);
    }
    return true;
}

/* Notes a use of a stored view, and whether the view can serve it. */
static void note_use(mwi_planned_view *view, mwi_usage usage, bool sound) {
    const bool may_stride = usage == MWI_USAGE_VERTICES || usage == MWI_USAGE_INSTANCES;
    const bool any_target = usage == MWI_USAGE_INSTANCES || view->target == 0;
    view->broken |= !sound;
    if (usage == MWI_USAGE_NONE) {
        return;
    }
    view->vertex_accessors += usage == MWI_USAGE_VERTICES;
    view->broken |= view->usage != MWI_USAGE_NONE && view->usage != usage;
    view->broken |= view->stride > 0 ? !may_stride : view->vertex_accessors > 1;
    view->broken |= !any_target && view->target != target_for(usage);
    view->usage = usage;
}

static bool is_aligned(const mwi_planned_accessor *accessor, const mwi_planned_view *view) {
    const mw_array *array = accessor->request.array;
    const bool vertices = usage_of(accessor) == MWI_USAGE_VERTICES;
    const size_t alignment = vertices || array->columns > 1 ? 4 : mwi_type_size(array->view.type);
    const size_t size = array->columns * mwi_gltf_column_size(&array->view, array->columns);
    const size_t stride = view->stride > 0 ? view->stride : size;
    return accessor->stored->offset % alignment == 0 && stride % alignment == 0;
}

static void note_stored_accessor(mwi_gltf_plan *plan, mwi_planned_accessor *accessor) {
    const mwi_stored_accessor *stored = accessor->stored;
    const mwi_stored_sparse *sparse = &stored->sparse;
    mwi_planned_view *views = plan->views.items;
    accessor->in_place = accessor->written == stored->array && !stored->detached;
    if (stored->view != MW_NONE) {
        note_use(&views[stored->view], usage_of(accessor),
                 accessor->in_place && is_aligned(accessor, &views[stored->view]));
    }
    if (sparse->count > 0) {
        note_use(&views[sparse->indices_view], MWI_USAGE_SPARSE,
                 accessor->in_place &&
                     sparse->indices_offset % mwi_type_size(sparse->index_type) == 0);
        note_use(&views[sparse->values_view], MWI_USAGE_SPARSE,
                 accessor->in_place &&
                     sparse->values_offset % mwi_type_size(stored->array->view.type) == 0);
    }
}

/* An accessor stays where it was if all of its views can. */
static void keep_stored_accessor(mwi_gltf_plan *plan, mwi_planned_accessor *accessor) {
    const mwi_stored_accessor *stored = accessor->stored;
    const bool sparse = stored->sparse.count > 0;
    const mw_index views[] = {stored->view, sparse ? stored->sparse.indices_view : MW_NONE,
                              sparse ? stored->sparse.values_view : MW_NONE};
    for (size_t i = 0; i < MWI_COUNT(views); i++) {
        accessor->in_place &= views[i] == MW_NONE || !plan->views.items[views[i]].broken;
    }
    for (size_t i = 0; accessor->in_place && i < MWI_COUNT(views); i++) {
        if (views[i] != MW_NONE) {
            plan->views.items[views[i]].kept = true;
        }
    }
    accessor->view = stored->view;
    accessor->offset = accessor->in_place ? stored->offset : 0;
    accessor->sparse = accessor->in_place ? stored->sparse : (mwi_stored_sparse){0};
}

size_t mwi_gltf_stride(const mw_array *array, mwi_usage usage) {
    const size_t size = array->columns * mwi_gltf_column_size(&array->view, array->columns);
    return usage == MWI_USAGE_VERTICES ? mwi_round_up(size, 4) : size;
}

void mwi_gltf_lay_out(const mw_array *array, size_t stride, uint8_t *out) {
    const mw_view *view = &array->view;
    if (stride > mwi_view_element_size(view)) {
        memset(out, 0, view->count * stride);
    }
    mw_view column = *view;
    column.components /= array->columns;
    for (size_t k = 0; k < array->columns; k++) {
        column.data = (const char *)view->data + k * mwi_view_element_size(&column);
        mwi_view_gather(&column, 0, view->count,
                        out + k * mwi_gltf_column_size(view, array->columns), stride);
    }
}

/* The array's bytes with elements `stride` apart, copied only if the stride differs. The caller
 * releases them. */
static mwi_slice strided_bytes(mwi_job *job, const mw_array *array, size_t stride) {
    const mw_view *view = &array->view;
    if (mwi_view_is_packed(view) && view->stride == stride) {
        return (mwi_slice){mwi_blob_retain(array->blob), view->data, view->count * stride};
    }
    mwi_blob *blob = mwi_blob_create(job, view->count, stride);
    if (blob != NULL) {
        mwi_gltf_lay_out(array, stride, blob->data);
    }
    return mwi_blob_slice(blob);
}

mw_index mwi_gltf_plan_add_view(mwi_gltf_plan *plan, mwi_slice bytes, mwi_usage usage) {
    mwi_planned_view *view = MWI_PUSH(plan->job, &plan->views);
    if (view == NULL) {
        mwi_blob_release(bytes.blob);
        return MW_NONE;
    }
    *view = (mwi_planned_view){
        .bytes = bytes, .target = target_for(usage), .usage = usage, .kept = true};
    return (mw_index)plan->views.count - 1;
}

static mw_index add_view(mwi_gltf_plan *plan, const mw_array *array, mwi_usage usage) {
    const size_t stride = mwi_gltf_stride(array, usage);
    const mw_index view =
        mwi_gltf_plan_add_view(plan, strided_bytes(plan->job, array, stride), usage);
    if (view != MW_NONE && stride > mwi_gltf_stride(array, MWI_USAGE_NONE)) {
        plan->views.items[view].stride = (uint32_t)stride;
    }
    return view;
}

static bool is_zero(const mw_view *view, size_t element) {
    static const uint8_t zeros[MWI_MAX_COMPONENTS * sizeof(float)] = {0};
    return memcmp(mwi_view_at(view, element), zeros, mwi_view_element_size(view)) == 0;
}

/* How many elements to store sparsely, or 0. Most morph targets move few of their mesh's vertices.
 */
static size_t count_if_sparse(const mwi_planned_accessor *accessor) {
    const uint32_t displacements = 1U << MWI_ROLE_MORPH_POSITIONS | 1U << MWI_ROLE_MORPH_DIRECTIONS;
    const mw_view *view = &accessor->written->view;
    if ((accessor->request.roles & displacements) == 0 || view->type != MW_F32 ||
        view->count < 64) {
        return 0;
    }
    size_t count = 0;
    for (size_t i = 0; i < view->count; i++) {
        count += !is_zero(view, i);
    }
    return 2 * count <= view->count ? count : 0;
}

static void place_sparsely(mwi_gltf_plan *plan, mwi_planned_accessor *accessor, size_t count) {
    const mw_view *view = &accessor->written->view;
    const mw_type index_type = view->count <= UINT16_MAX ? MW_U16 : MW_U32;
    mw_array *indices = mwi_array_create(plan->job, index_type, 1, count);
    mw_array *values = mwi_array_create(plan->job, view->type, view->components, count);
    if (indices != NULL && values != NULL) {
        for (size_t i = 0, next = 0; i < view->count; i++) {
            if (!is_zero(view, i)) {
                memcpy((char *)mwi_array_data(indices) + next * indices->view.stride, &i,
                       indices->view.stride);
                mwi_view_gather(view, i, 1,
                                (char *)mwi_array_data(values) + next++ * values->view.stride, 0);
            }
        }
        accessor->sparse = (mwi_stored_sparse){.count = count, .index_type = index_type};
        accessor->sparse.indices_view = add_view(plan, indices, MWI_USAGE_SPARSE);
        accessor->sparse.values_view = add_view(plan, values, MWI_USAGE_SPARSE);
    }
    mwi_array_release(indices);
    mwi_array_release(values);
}

/* A packed plan pools what it can, since a codec compresses zeros better than a sparse accessor
 * does. */
static void place_in_new_view(mwi_gltf_plan *plan, mwi_planned_accessor *accessor) {
    accessor->view = MW_NONE;
    if (accessor->written->blob == NULL || accessor->draco_count > 0) {
        return;
    }
    const bool coded = plan->packed && plan->compression == MW_COMPRESS_MESHOPT;
    const size_t sparse = coded ? 0 : count_if_sparse(accessor);
    if (sparse > 0) {
        place_sparsely(plan, accessor, sparse);
    } else if (plan->packed && accessor->request.roles != 0) {
        accessor->pooled = true;
    } else {
        accessor->view = add_view(plan, accessor->written, usage_of(accessor));
    }
}

static void place_accessors(mwi_gltf_plan *plan) {
    for (size_t i = 0; i < plan->accessors.count && mwi_ok(plan->job); i++) {
        mwi_planned_accessor *accessor = &plan->accessors.items[i];
        if (accessor->stored != NULL) {
            keep_stored_accessor(plan, accessor);
        }
        if (accessor->kept && !accessor->in_place) {
            place_in_new_view(plan, accessor);
        }
    }
}

/* Finds the stored view of each image that had one, for as long as its bytes are the same. */
static bool find_image_views(mwi_gltf_plan *plan) {
    const mw_scene *scene = plan->scene;
    mwi_map by_bytes = {0};
    for (mw_index i = 0; scene->layout != NULL && i < scene->layout->views.count; i++) {
        const mw_array *image = plan->views.items[i].stored->image;
        if (image != NULL) {
            note_use(&plan->views.items[i], MWI_USAGE_IMAGE, true);
            mwi_map_set(plan->job, &by_bytes, mwi_pointer_key(image), i);
        }
    }
    plan->image_views =
        mwi_arena_alloc(plan->job, scene->arena, scene->images.count, sizeof *plan->image_views);
    for (size_t i = 0; plan->image_views != NULL && i < scene->images.count; i++) {
        plan->image_views[i] =
            mwi_map_get(&by_bytes, mwi_pointer_key(scene->images.items[i].bytes));
    }
    mwi_map_free(plan->job->ctx, &by_bytes);
    return mwi_ok(plan->job);
}

/* While an unknown extension may refer to views they are all written, so an image stays in its view
 * even in a .gltf. */
static void place_images(mwi_gltf_plan *plan) {
    for (size_t i = 0; i < plan->scene->images.count && mwi_ok(plan->job); i++) {
        const mw_image *image = &plan->scene->images.items[i];
        const bool in_buffer =
            plan->images_in_buffer ||
            (plan->ktx2_in_buffer && mwi_same_string(image->mime_type, MWI_KTX2));
        const mw_array *bytes = image->bytes;
        const mw_index stored = plan->image_views[i];
        if (stored != MW_NONE && !plan->views.items[stored].broken &&
            (in_buffer || plan->has_unknown_extension)) {
            plan->views.items[stored].kept = true;
        } else {
            const bool wanted = in_buffer && bytes != NULL;
            plan->image_views[i] = wanted ? add_view(plan, bytes, MWI_USAGE_IMAGE) : MW_NONE;
        }
    }
}

static void place_views(mwi_gltf_plan *plan) {
    static const uint8_t stub[4] = {0};
    mw_index next = 0;
    for (size_t i = 0; i < plan->views.count; i++) {
        mwi_planned_view *view = &plan->views.items[i];
        view->number = view->kept ? next++ : MW_NONE;
        if (!view->kept) {
            continue;
        }
        if (view->stored != NULL && (view->stored->spent || view->bytes.size == 0)) {
            view->bytes = (mwi_slice){view->bytes.blob, stub, sizeof stub};
            view->stride = 0;
        }

        /* An unknown extension may keep 64-bit numbers, as EXT_structural_metadata does. */
        const bool foreign = view->stored != NULL && !view->stored->claimed;
        view->offset = mwi_round_up64(plan->buffer_size, foreign ? 8 : 4);
        plan->buffer_size = view->offset + view->bytes.size;
        view->decoded_offset = plan->decoded_size;
        plan->decoded_size += mwi_round_up(view->meshopt.count * view->meshopt.stride, 4);
    }
}

bool mwi_gltf_plan_views(mwi_gltf_plan *plan) {
    const mwi_layout *layout = plan->scene->layout;
    if (!find_image_views(plan)) {
        return false;
    }
    for (size_t i = 0; layout != NULL && i < layout->accessors.count; i++) {
        note_stored_accessor(plan, &plan->accessors.items[i]);
    }
    place_accessors(plan);
    if (plan->packed && mwi_ok(plan->job)) {
        mwi_gltf_plan_pools(plan);
    }
    place_images(plan);
    place_views(plan);
    return mwi_ok(plan->job);
}
