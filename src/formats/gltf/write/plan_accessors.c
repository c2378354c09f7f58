/* The first half of the plan: an accessor for each array in each of its roles. */
#include "base/sort.h"
#include "base/threads.h"
#include "formats/gltf/write/plan.h"

/* An array's address plus a role family is a unique key, since the family is less than the size of
 * an mw_array. An array that has no role yet is filed under UNUSED_FAMILY. */
enum {
    UNUSED_FAMILY = 63,
    LARGE_ARRAY = 1 << 16
};
_Static_assert(sizeof(mw_array) > UNUSED_FAMILY, "keys would collide");

static uint64_t key_for(const mw_array *array, unsigned family) {
    return mwi_pointer_key(array) + family;
}

static bool list_stored(mwi_gltf_plan *plan, const mwi_layout *layout) {
    if (MWI_EXTEND(plan->job, &plan->accessors, layout->accessors.count) == NULL) {
        return false;
    }
    for (mw_index i = 0; i < layout->accessors.count; i++) {
        const mwi_stored_accessor *stored = &layout->accessors.items[i];
        mwi_planned_accessor *accessor = &plan->accessors.items[i];
        accessor->stored = stored;
        accessor->request = (mwi_role_request){.array = stored->array, .from_file = true};
        accessor->kept =
            plan->has_unknown_extension || (!stored->claimed && stored->array->view.count > 0);
        if (!mwi_map_set(plan->job, &plan->accessors_by_use, key_for(stored->array, UNUSED_FAMILY),
                         i)) {
            return false;
        }
    }
    return true;
}

/* The array's stored accessor, if that has no role yet or one of this family. */
static mw_index find_accessor(const mwi_gltf_plan *plan, const mw_array *array, unsigned family) {
    const mw_index stored = mwi_map_get(&plan->accessors_by_use, key_for(array, UNUSED_FAMILY));
    const uint32_t roles = stored != MW_NONE ? plan->accessors.items[stored].request.roles : 0;
    if (stored != MW_NONE &&
        (roles == 0 || mwi_role_family((mwi_role)__builtin_ctz(roles)) == family)) {
        return stored;
    }
    return mwi_map_get(&plan->accessors_by_use, key_for(array, family));
}

mwi_planned_accessor *mwi_gltf_plan_use(mwi_gltf_plan *plan, mw_array *array, mwi_role role) {
    if (array == NULL || !mwi_ok(plan->job)) {
        return NULL;
    }
    const unsigned family = mwi_role_family(role);
    mw_index index = find_accessor(plan, array, family);
    if (index == MW_NONE) {
        index = (mw_index)plan->accessors.count;
        if (MWI_PUSH(plan->job, &plan->accessors) == NULL) {
            return NULL;
        }
        mwi_map_set(plan->job, &plan->accessors_by_use, key_for(array, family), index);
    }
    mwi_planned_accessor *accessor = &plan->accessors.items[index];
    accessor->kept = true;
    accessor->request.array = array;
    accessor->request.roles |= 1U << role;
    return accessor;
}

static mwi_planned_accessor *use(mwi_gltf_plan *plan, mw_array *array, mwi_role role,
                                 mw_kind owner_kind, size_t owner) {
    mwi_planned_accessor *accessor = mwi_gltf_plan_use(plan, array, role);
    if (accessor != NULL) {
        accessor->request.owner_kind = owner_kind;
        accessor->request.owner = (mw_index)owner;
    }
    return accessor;
}

static void use_mesh(mwi_gltf_plan *plan, const mw_mesh *mesh, size_t geometry) {
    for (size_t i = 0; i < mesh->streams.count; i++) {
        const mwi_stream *stream = &mesh->streams.items[i];
        use(plan, stream->array, (mwi_role)stream->attribute, MW_GEOMETRIES, geometry);
    }
    mwi_planned_accessor *indices =
        use(plan, mesh->indices, MWI_ROLE_INDICES, MW_GEOMETRIES, geometry);
    if (indices != NULL) {
        indices->exact_indices |=
            mesh->topology != MW_TRIANGLES || mesh->indices->view.count % 3 != 0;
    }
    for (size_t target = 0; target < mesh->targets.count; target++) {
        for (size_t i = 0; i < mesh->targets.items[target].count; i++) {
            const mwi_stream *stream = &mesh->targets.items[target].items[i];
            use(plan, stream->array, mwi_role_of_displacement(stream->attribute), MW_GEOMETRIES,
                geometry);
        }
    }
}

typedef struct curve_place {
    mw_index clip;
    mw_index curve;
} curve_place;

/* A node moves alike in many clips, so its keys compress best side by side. */
static void use_keys_by_node(mwi_gltf_plan *plan) {
    const mw_clip *clips = plan->scene->clips.items;
    size_t count = 0;
    for (size_t i = 0; i < plan->scene->clips.count; i++) {
        count += clips[i].channel_count;
    }
    uint64_t *order = mwi_alloc(plan->job, count, 2 * sizeof *order);
    curve_place *places = mwi_alloc(plan->job, count, sizeof *places);
    if (order != NULL && places != NULL) {
        for (mw_index i = 0, next = 0; i < plan->scene->clips.count; i++) {
            for (size_t k = 0; k < clips[i].channel_count; k++, next++) {
                order[next] = mwi_keyed(clips[i].channels[k].node, next);
                places[next] = (curve_place){i, clips[i].channels[k].curve};
            }
        }
        mwi_sort_keyed(order, order + count, count);
        for (size_t i = 0; i < count; i++) {
            const curve_place at = places[(uint32_t)order[i]];
            use(plan, clips[at.clip].curves[at.curve].values, plan->curve_roles[at.clip][at.curve],
                MW_CLIPS, at.clip);
        }
    }
    mwi_free(plan->job->ctx, order);
    mwi_free(plan->job->ctx, places);
}

static void use_clips(mwi_gltf_plan *plan) {
    mw_scene *scene = plan->scene;
    plan->curve_roles =
        mwi_arena_alloc(plan->job, scene->arena, scene->clips.count, sizeof *plan->curve_roles);
    if (plan->curve_roles == NULL) {
        return;
    }
    for (size_t i = 0; i < scene->clips.count; i++) {
        plan->curve_roles[i] = mwi_roles_of_curves(plan->job, scene, &scene->clips.items[i]);
    }
    if (plan->packed && scene->clips.count > 1 && mwi_ok(plan->job)) {
        use_keys_by_node(plan);
    }
    for (size_t i = 0; i < scene->clips.count && mwi_ok(plan->job); i++) {
        const mw_clip *clip = &scene->clips.items[i];
        for (size_t k = 0; k < clip->curve_count; k++) {
            use(plan, clip->curves[k].times, MWI_ROLE_TIMES, MW_CLIPS, i);
            use(plan, clip->curves[k].values, plan->curve_roles[i][k], MW_CLIPS, i);
        }
    }
}

static bool use_all(mwi_gltf_plan *plan) {
    const mw_scene *scene = plan->scene;
    for (size_t i = 0; i < scene->geometries.count; i++) {
        for (size_t k = 0; k < scene->geometries.items[i].part_count; k++) {
            use_mesh(plan, scene->geometries.items[i].parts[k].mesh, i);
        }
    }
    for (size_t i = 0; i < scene->nodes.count; i++) {
        const mw_node *node = &scene->nodes.items[i];
        for (size_t k = 0; k < node->instance_attribute_count; k++) {
            const mw_instance_attribute *attribute = &node->instance_attributes[k];
            use(plan, attribute->values, mwi_role_of_instance_attribute(attribute->name), MW_NODES,
                i);
        }
    }
    for (size_t i = 0; i < scene->skins.count; i++) {
        use(plan, scene->skins.items[i].inverse_binds, MWI_ROLE_INVERSE_BINDS, MW_SKINS, i);
    }
    use_clips(plan);
    return mwi_ok(plan->job);
}

/* An accessor that is kept only to preserve indices must still have an element and a valid type. */
static mw_array *as_placeholder(mwi_job *job, mw_array *array) {
    if (array->view.count == 0) {
        return mwi_array_zeros(job, MW_F32, 1, 1);
    }
    return array->view.type == MW_U32 && array->view.normalized
               ? mwi_array_convert(job, array, MW_F32)
               : mwi_array_retain(array);
}

static bool prepare(mwi_job *job, void *data, size_t index) {
    mwi_planned_accessor *accessor = &((mwi_gltf_plan *)data)->accessors.items[index];
    if (accessor->draco_count > 0) {
        accessor->written = mwi_array_retain(accessor->request.array);
    } else if (accessor->kept) {
        accessor->written = accessor->request.roles != 0
                                ? mwi_role_comply(job, &accessor->request)
                                : as_placeholder(job, accessor->request.array);
    }
    return mwi_ok(job);
}

static bool is_large(const void *data, size_t index) {
    return ((const mwi_gltf_plan *)data)->accessors.items[index].request.array->view.count >=
           LARGE_ARRAY;
}

static void number_accessors(mwi_gltf_plan *plan) {
    mw_index next = 0;
    for (size_t i = 0; i < plan->accessors.count; i++) {
        mwi_planned_accessor *accessor = &plan->accessors.items[i];
        accessor->number = accessor->kept ? next++ : MW_NONE;
        if (accessor->request.roles != 0) {
            plan->quantized |=
                mwi_role_needs_quantization(accessor->request.roles, &accessor->written->view);
        }
    }
}

bool mwi_gltf_plan_create(mwi_gltf_plan *plan) {
    const mwi_layout *layout = plan->scene->layout;
    const bool draco = plan->packed && plan->compression == MW_COMPRESS_DRACO;
    plan->has_unknown_extension = layout != NULL && layout->has_unknown_extension;
    if ((layout != NULL && !(list_stored(plan, layout) && mwi_gltf_plan_stored_views(plan))) ||
        (draco && !mwi_gltf_plan_draco(plan)) || !use_all(plan) ||
        !mwi_parallel_by_size(plan->job, "checking", plan->accessors.count, is_large, prepare,
                              plan)) {
        return false;
    }
    if (!mwi_gltf_plan_views(plan)) {
        return false;
    }
    number_accessors(plan);
    return true;
}

void mwi_gltf_plan_free(mwi_gltf_plan *plan) {
    const mw_context *ctx = plan->job->ctx;
    for (size_t i = 0; i < plan->accessors.count; i++) {
        mwi_array_release(plan->accessors.items[i].written);
    }
    for (size_t i = 0; i < plan->views.count; i++) {
        mwi_blob_release(plan->views.items[i].bytes.blob);
    }
    mwi_free(ctx, plan->accessors.items);
    mwi_free(ctx, plan->views.items);
    mwi_map_free(ctx, &plan->accessors_by_use);
    mwi_map_free(ctx, &plan->draco_views);
}

mw_index mwi_gltf_plan_accessor(const mwi_gltf_plan *plan, const mw_array *array, mwi_role role) {
    if (array == NULL) {
        return MW_NONE;
    }
    return plan->accessors.items[find_accessor(plan, array, mwi_role_family(role))].number;
}
