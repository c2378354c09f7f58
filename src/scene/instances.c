#include "scene/instances.h"

#include "math/bounds.h"

#include <float.h>

enum {
    TRANSLATION,
    ROTATION,
    SCALE,
    ATTRIBUTE_COUNT
};

/* What the instances have in common. Their translations will be floats, so the node carries a
 * group that is far from the origin. It takes the mirror too: three.js flips the winding for a
 * node, and never for one instance. */
static mw_transform choose_frame(const mwi_matrix *places, size_t count) {
    mw_bounds origins = mwi_bounds_empty();
    for (size_t i = 0; i < count; i++) {
        mwi_bounds_add(&origins, mwi_matrix_column(&places[i], 3));
    }
    mw_transform frame = mwi_transform_identity();
    const mwi_vec3 centre = mwi_bounds_centre(&origins);
    if (mwi_length(centre) > mwi_length(mwi_bounds_size(&origins))) {
        mwi_vec3_store(frame.translation, centre);
    }
    frame.scale[0] = mwi_matrix_determinant(places) < 0 ? -1 : 1;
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

static void fill_arrays(const mwi_matrix *places, size_t count, const mw_transform *frame,
                        mw_array *const *arrays) {
    for (size_t instance = 0; instance < count; instance++) {
        const mw_transform place = place_in_frame(frame, places[instance]);
        const double *const fields[] = {place.translation, place.rotation, place.scale};
        for (size_t i = 0; i < ATTRIBUTE_COUNT; i++) {
            const size_t size = arrays[i]->view.stride;
            memcpy((char *)mwi_array_data(arrays[i]) + instance * size, fields[i], size);
        }
    }
}

/* To float precision. */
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

bool mwi_node_set_instances(mwi_job *job, mw_scene *scene, mw_index node, const mwi_matrix *places,
                            size_t count) {
    mw_array *arrays[ATTRIBUTE_COUNT];
    for (size_t i = 0; i < ATTRIBUTE_COUNT; i++) {
        arrays[i] = mwi_array_create(job, MW_F64, i == ROTATION ? 4 : 3, count);
    }
    if (mwi_ok(job)) {
        mw_node *record = &scene->nodes.items[node];
        record->transform = choose_frame(places, count);
        record->instance_count = count;
        fill_arrays(places, count, &record->transform, arrays);
        attach_arrays(job, scene, record, arrays);

        /* A viewer that ignored the extension would draw one of them. */
        mwi_scene_declare(job, scene, MWI_INSTANCING, true);
    }
    for (size_t i = 0; i < ATTRIBUTE_COUNT; i++) {
        mwi_array_release(arrays[i]);
    }
    return mwi_ok(job);
}
