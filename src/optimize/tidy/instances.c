/* A group of repeats as one node with GPU instances. */
#include "math/bounds.h"
#include "optimize/tidy/repeats.h"

#include <float.h>

enum {
    TRANSLATION,
    ROTATION,
    SCALE,
    ATTRIBUTE_COUNT
};

/* What the instances have in common. Their translations will be floats, so the node carries a
 * group that is far from the origin. It takes the mirror too: three.js turns faces over for a
 * node, and never for one instance. */
static mw_transform choose_frame(const mwi_repeats *repeats, const mwi_repeat *group) {
    mw_bounds places = mwi_bounds_empty();
    for (mw_index node = group->first_node; node != MW_NONE; node = repeats->next_node[node]) {
        mwi_bounds_add(&places, mwi_matrix_column(&repeats->pose->nodes[node].world, 3));
    }
    mw_transform frame = mwi_transform_identity();
    const mwi_vec3 centre = mwi_bounds_centre(&places);
    if (mwi_length(centre) > mwi_length(mwi_bounds_size(&places))) {
        mwi_vec3_store(frame.translation, centre);
    }
    frame.scale[0] = group->kind == MWI_REPEAT_MIRRORED ? -1 : 1;
    return frame;
}

static mw_transform place_in_frame(const mw_transform *frame, mwi_matrix world) {
    const mwi_vec3 offset = mwi_vec3_load(frame->translation);
    mwi_vec3_store(world.m + 12, mwi_sub(mwi_matrix_column(&world, 3), offset));
    for (size_t column = 0; column < 4; column++) {
        world.m[4 * column] *= frame->scale[0];
    }
    return mwi_matrix_decompose(&world);
}

static void fill_arrays(const mwi_repeats *repeats, const mwi_repeat *group,
                        const mw_transform *frame, mw_array *const *arrays) {
    size_t instance = 0;
    for (mw_index node = group->first_node; node != MW_NONE; node = repeats->next_node[node]) {
        const mw_transform place = place_in_frame(frame, repeats->pose->nodes[node].world);
        const double *const fields[] = {place.translation, place.rotation, place.scale};
        for (size_t i = 0; i < ATTRIBUTE_COUNT; i++) {
            const size_t size = arrays[i]->view.stride;
            memcpy((char *)mwi_array_data(arrays[i]) + instance * size, fields[i], size);
        }
        instance++;
    }
}

/* To within what a float can tell. */
static bool is_always(mw_array *array, const double *usual) {
    const mwi_range range = mwi_array_range(array);
    bool always = true;
    for (size_t i = 0; i < array->view.components; i++) {
        always &= fmax(usual[i] - range.low[i], range.high[i] - usual[i]) <= (double)FLT_EPSILON;
    }
    return always;
}

static void attach_arrays(mwi_job *job, mw_scene *scene, mw_node *node, mw_array *const *arrays) {
    static const char *const names[] = {"TRANSLATION", "ROTATION", "SCALE"};
    const mw_transform identity = mwi_transform_identity();
    for (size_t i = 0; i < ATTRIBUTE_COUNT; i++) {
        if (i != TRANSLATION &&
            is_always(arrays[i], i == ROTATION ? identity.rotation : identity.scale)) {
            continue;
        }
        mw_instance_attribute *added = MWI_APPEND(job, scene->arena, node->instance_attributes,
                                                  node->instance_attribute_count);
        if (added != NULL) {
            *added = (mw_instance_attribute){names[i], mwi_array_retain(arrays[i])};
        }
    }
}

bool mwi_repeat_instance(mwi_job *job, mw_scene *scene, const mwi_repeats *repeats,
                         const mwi_repeat *group) {
    mw_array *arrays[ATTRIBUTE_COUNT];
    for (size_t i = 0; i < ATTRIBUTE_COUNT; i++) {
        arrays[i] = mwi_array_create(job, MW_F64, i == ROTATION ? 4 : 3, group->count);
    }
    const mw_index index = mwi_ok(job) ? mwi_node_add(job, scene) : MW_NONE;
    if (index != MW_NONE) {
        mw_node *node = &scene->nodes.items[index];
        node->name = scene->geometries.items[group->geometry].name;
        node->transform = choose_frame(repeats, group);
        node->geometry = group->geometry;
        node->instance_count = group->count;
        fill_arrays(repeats, group, &node->transform, arrays);
        attach_arrays(job, scene, node, arrays);
        mwi_stage_add_root(job, scene, group->stage, index);

        /* A viewer that ignored the extension would draw one of them. */
        mwi_scene_declare(job, scene, MWI_INSTANCING, true);
    }
    for (size_t i = 0; i < ATTRIBUTE_COUNT; i++) {
        mwi_array_release(arrays[i]);
    }
    return mwi_ok(job);
}
