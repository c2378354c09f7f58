/* Converts Xform operation stacks to nodes and keys, and reads cameras. */
#include "formats/alembic/importer.h"
#include "math/euler.h"
#include "scene/transform_keys.h"

enum {
    SCALE,
    TRANSLATE,
    ROTATE,
    MATRIX,
    ROTATE_X,
    OPERATION_COUNT = ROTATE_X + 3
};

static mwi_matrix operation_matrix(uint32_t operation, const double *channels) {
    mw_transform transform = mwi_transform_identity();
    double degrees[3] = {0};
    if (operation == MATRIX) {
        return mwi_matrix_load(channels);
    }
    if (operation == SCALE || operation == TRANSLATE) {
        memcpy(operation == SCALE ? transform.scale : transform.translation, channels,
               3 * sizeof *channels);
    } else if (operation >= ROTATE_X) {
        degrees[operation - ROTATE_X] = channels[0];
        mwi_quat_store(transform.rotation, mwi_quat_from_euler(degrees, MWI_XYZ));
    } else if (mwi_length(mwi_vec3_load(channels)) > 0) {
        degrees[0] = channels[3];
        const mwi_quat turn = mwi_quat_from_euler(degrees, MWI_XYZ);
        mwi_vec3_store(transform.rotation, mwi_scale(mwi_unit(mwi_vec3_load(channels)), turn.x));
        transform.rotation[3] = turn.w;
    }
    return mwi_matrix_compose(&transform);
}

static const mwi_abc_content *content_at(const mwi_abc_importer *im, mw_index instance) {
    return &im->contents[im->instances.items[instance].object];
}

static mwi_matrix local_matrix(mwi_abc_importer *im, mw_index instance, double time) {
    static const uint8_t channel_counts[OPERATION_COUNT] = {3, 3, 4, 16, 1, 1, 1};
    const mwi_abc_property *channels = content_at(im, instance)->channels;
    const mwi_abc_sample values = mwi_abc_at(im, channels, time);
    const mwi_abc_sample operations =
        mwi_abc_at(im, content_at(im, instance)->operations, -HUGE_VAL);
    const char *name = im->instances.items[instance].name;
    mwi_matrix product = mwi_matrix_identity();
    mwi_abc_budget(im, operations.count + 1, sizeof(mwi_vec3));
    size_t next = 0;
    for (size_t i = 0; channels != NULL && i < operations.count && mwi_ok(im->job); i++) {
        const uint32_t operation = mwi_abc_index(operations, i) >> 4;
        if (operation >= OPERATION_COUNT || channel_counts[operation] > values.count - next) {
            mwi_abc_set_error(&im->archive, operations.data + i,
                              "operation %zu of \"%s\" is unknown or lacks its values", i, name);
            break;
        }
        double own[16] = {0};
        mwi_abc_numbers(values, next, channel_counts[operation], own);
        next += channel_counts[operation];
        const mwi_matrix step = operation_matrix(operation, own);
        product = mwi_matrix_multiply(&product, &step);
    }
    if (!mwi_all_finite(product.m, 16)) {
        mwi_warn(im->job, "value-mended", "a transform of \"%s\" is not finite, and was reset",
                 name);
        return mwi_matrix_identity();
    }
    return product;
}

static bool inherits(const mwi_abc_importer *im, mw_index instance, double time) {
    const mwi_abc_sample flag = mwi_abc_at(im, content_at(im, instance)->inherits, time);
    return flag.count == 0 || mwi_abc_number(flag, 0) != 0;
}

static mwi_matrix world_matrix(mwi_abc_importer *im, mw_index instance, double time) {
    mwi_matrix world = local_matrix(im, instance, time);
    while (instance != 0 && inherits(im, instance, time) && mwi_ok(im->job)) {
        instance = im->instances.items[instance].parent;
        const mwi_matrix above = local_matrix(im, instance, time);
        world = mwi_matrix_multiply(&above, &world);
    }
    return world;
}

static void animate(mwi_abc_importer *im, mw_index node, const mwi_abc_times *times,
                    const mw_transform *transforms) {
    if (node != MW_NONE) {
        mwi_clip_add_transforms(im->job, im->scene, &im->clip, node, times->items, transforms,
                                times->count);
    }
}

static void add_nodes(mwi_abc_importer *im, mwi_abc_instance *instance, mw_index parent,
                      const mwi_abc_times *times, const mwi_matrix *matrices) {
    mw_transform *outer = mwi_alloc_zeroed(im->job, times->count, 2 * sizeof *outer);
    if (outer == NULL) {
        return;
    }
    mw_transform *inner = outer + times->count;
    if (mwi_matrices_decompose(matrices, times->count, outer, inner)) {
        mwi_warn(im->job, "node-added", "\"%s\" has shear, which takes two nodes in glTF",
                 instance->name);
        parent = mwi_abc_add_node(im, parent, mwi_abc_name(im, instance->name, "shear"));
        animate(im, parent, times, outer);
    }
    instance->node = mwi_abc_add_node(im, parent, mwi_abc_name(im, instance->name, NULL));
    animate(im, instance->node, times, inner);
    mwi_free(im->job->ctx, outer);
}

/* An Xform that does not always inherit its parent's transform becomes a root with its world
 * matrix. */
bool mwi_abc_add_transform(mwi_abc_importer *im, mw_index instance) {
    mwi_abc_instance *own = &im->instances.items[instance];
    const bool inherit_varies = mwi_abc_changes(content_at(im, instance)->inherits);
    const bool root = inherit_varies || !inherits(im, instance, 0);
    mwi_abc_times times = {0};
    for (mw_index at = instance; at != 0;
         at = inherit_varies ? im->instances.items[at].parent : 0) {
        mwi_abc_times_add(im, &times, content_at(im, at)->channels);
        mwi_abc_times_add(im, &times, content_at(im, at)->inherits);
    }
    mwi_matrix *matrices = NULL;
    if (mwi_abc_times_finish(im, &times) && mwi_abc_budget(im, times.count, sizeof(mw_transform))) {
        matrices = mwi_alloc(im->job, times.count, sizeof *matrices);
    }
    for (size_t i = 0; matrices != NULL && i < times.count; i++) {
        matrices[i] = (root ? world_matrix : local_matrix)(im, instance, times.items[i]);
    }
    if (matrices != NULL && mwi_ok(im->job)) {
        add_nodes(im, own, root ? MW_NONE : im->instances.items[own->parent].node, &times,
                  matrices);
    }
    mwi_free(im->job->ctx, matrices);
    mwi_free(im->job->ctx, times.items);
    return mwi_ok(im->job);
}

/* Cameras, which look along -Z as glTF's do. */

/* Indices into `.core`. The focal length is in millimetres, and the film in centimetres. */
enum {
    FOCAL_LENGTH = 0,
    FILM_WIDTH = 1,
    FILM_OFFSET_X = 2,
    FILM_HEIGHT = 3,
    FILM_OFFSET_Y = 4,
    SQUEEZE = 5,
    NEAR_PLANE = 14,
    FAR_PLANE = 15,
    CORE_SIZE = 16
};

static mw_camera read_camera(mwi_abc_importer *im, const mwi_abc_property *property,
                             const char *name) {
    double core[CORE_SIZE] = {35, 3.6, 0, 2.4, 0, 1, [NEAR_PLANE] = 0.1, [FAR_PLANE] = 100000};
    const double posed = isnan(im->opts->only_time) ? 0 : im->opts->only_time;
    const mwi_abc_sample sample = mwi_abc_at(im, property, mwi_clamp(posed, 0, im->length));
    for (size_t i = 0; i < mwi_min(sample.count, CORE_SIZE); i++) {
        const double value = mwi_abc_number(sample, i);
        const bool is_size = core[i] > 0;
        if (!is_size || (value > 1e-9 && value < 1e30)) {
            core[i] = value;
        } else {
            mwi_warn(im->job, "value-mended", "camera \"%s\" has a size that cannot be", name);
        }
    }
    if (mwi_abc_changes(property) || core[FILM_OFFSET_X] != 0 || core[FILM_OFFSET_Y] != 0) {
        mwi_warn(im->job, "feature-dropped",
                 "camera \"%s\" has a lens that changes or is shifted, which is left out", name);
    }
    const double angle = 2 * atan(10 * core[FILM_HEIGHT] / (2 * core[FOCAL_LENGTH]));
    return (mw_camera){.name = mwi_abc_name(im, name, NULL),
                       .vertical_fov = fmin(angle, 3.14),
                       .aspect_ratio = core[FILM_WIDTH] * core[SQUEEZE] / core[FILM_HEIGHT],
                       .near_plane = core[NEAR_PLANE],
                       .far_plane = core[FAR_PLANE] > core[NEAR_PLANE] ? core[FAR_PLANE] : 0};
}

bool mwi_abc_add_camera(mwi_abc_importer *im, const mwi_abc_instance *instance) {
    mwi_abc_content *content = &im->contents[instance->object];
    if (!content->made) {
        const mw_camera camera =
            read_camera(im, mwi_abc_numeric(content->schema, ".core"), instance->name);
        MWI_ADD(im->job, &im->scene->cameras, camera);
        content->camera = (mw_index)im->scene->cameras.count - 1;
        content->made = true;
    }
    im->scene->nodes.items[instance->node].camera = content->camera;
    return mwi_ok(im->job);
}
