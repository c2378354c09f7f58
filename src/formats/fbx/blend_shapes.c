/* Converts blend shapes to morph targets. A channel with in-betweens has a target per shape. */
#include "formats/blend_shapes.h"
#include "base/number.h"
#include "formats/fbx/importer.h"

static mwi_fbx_channel *add_channel(mwi_fbx_importer *im, mwi_fbx_mesh *mesh,
                                    const mwi_fbx_object *object, mwi_fbx_text property,
                                    double default_percent) {
    mwi_fbx_channel *channel = MWI_PUSH(im->job, &mesh->channels);
    if (channel != NULL) {
        *channel =
            (mwi_fbx_channel){object, property, property, default_percent, mesh->shapes.count, 0};
        mwi_fbx_numbers_in(&im->tree, mwi_fbx_property(&im->graph, object, property),
                           &channel->percent, 1);
    }
    return channel;
}

/* Keeps the channel's shapes in order of their percents. */
static void add_shape(mwi_fbx_importer *im, mwi_fbx_mesh *mesh, mwi_fbx_channel *channel,
                      mwi_fbx_blend_shape shape) {
    mwi_fbx_blend_shape *place = MWI_PUSH(im->job, &mesh->shapes);
    if (place == NULL) {
        return;
    }
    for (size_t earlier = channel->shape_count++; earlier > 0 && place[-1].percent > shape.percent;
         earlier--) {
        *place = place[-1];
        place--;
    }
    *place = shape;
}

/* Maya names a channel "deformer.channel". */
static mwi_fbx_text channel_name(const mwi_fbx_object *deformer, mwi_fbx_text name) {
    const size_t length = deformer->name.size;
    const bool prefixed = length > 0 && name.size > length + 1 && name.data[length] == '.' &&
                          memcmp(name.data, deformer->name.data, length) == 0;
    return prefixed ? (mwi_fbx_text){name.data + length + 1, name.size - length - 1} : name;
}

static void read_channel(mwi_fbx_importer *im, mwi_fbx_mesh *mesh, const mwi_fbx_object *deformer,
                         const mwi_fbx_object *object) {
    static const char property[] = "DeformPercent";
    const double stated = mwi_fbx_field(&im->tree, object->record, property).number;
    mwi_fbx_array percents = {.record = mwi_fbx_child(object->record, "FullWeights")};
    mwi_fbx_channel *channel =
        add_channel(im, mesh, object, (mwi_fbx_text){property, sizeof property - 1},
                    isfinite(stated) ? stated : 0);
    if (channel != NULL && mwi_fbx_read_arrays(im->job, &im->tree, &percents, 1)) {
        size_t count = 0;
        MWI_FBX_EACH_SOURCE (link, object, MWI_FBX_SHAPE) {
            count++;
        }

        /* Blender keeps a weight for each point here, rather than a list of in-betweens. */
        const bool by_point = im->exporter == MWI_FBX_FROM_BLENDER;
        const bool listed =
            !by_point && percents.count == count && mwi_all_finite(percents.numbers, count);
        channel->name = channel_name(deformer, object->name);
        MWI_FBX_EACH_SOURCE (link, object, MWI_FBX_SHAPE) {
            const size_t i = channel->shape_count;
            const double percent =
                listed ? percents.numbers[i] : 100.0 * (double)(i + 1) / (double)count;
            add_shape(im, mesh, channel,
                      (mwi_fbx_blend_shape){link->source->record, link->source->name, percent,
                                            by_point ? percents.record : NULL});
        }
    }
    mwi_fbx_free_arrays(im->job->ctx, &percents, 1);
}

/* Version 6 has the shapes inside the model, each driven by a property of its own name. */
static void read_old_shapes(mwi_fbx_importer *im, mwi_fbx_mesh *mesh) {
    MWI_FBX_EACH (record, mesh->object->record) {
        mwi_fbx_cursor cursor =
            mwi_fbx_values(&im->tree, mwi_fbx_is_named(record, "Shape") ? record : NULL);
        const mwi_fbx_value name = mwi_fbx_next(&cursor);
        mwi_fbx_channel *channel =
            name.kind == MWI_FBX_TEXT ? add_channel(im, mesh, mesh->object, name.text, 0) : NULL;
        if (channel != NULL) {
            add_shape(im, mesh, channel, (mwi_fbx_blend_shape){record, name.text, 100, NULL});
        }
    }
}

bool mwi_fbx_find_shapes(mwi_fbx_importer *im, mwi_fbx_mesh *mesh) {
    MWI_FBX_EACH_SOURCE (deformer, mesh->object, MWI_FBX_BLEND) {
        MWI_FBX_EACH_SOURCE (channel, deformer->source, MWI_FBX_BLEND_CHANNEL) {
            read_channel(im, mesh, deformer->source, channel->source);
        }
    }
    if (mesh->channels.count == 0) {
        read_old_shapes(im, mesh);
    }
    return mwi_ok(im->job);
}

void mwi_fbx_channel_weights(const mwi_fbx_mesh *mesh, const mwi_fbx_channel *channel,
                             double percent, double *weights) {
    if (channel->shape_count > 0) {
        const mwi_fbx_blend_shape *shapes = mesh->shapes.items + channel->first_shape;
        mwi_inbetween_weights(&shapes->percent, sizeof *shapes, channel->shape_count, percent,
                              weights + channel->first_shape);
    }
}

enum {
    POINTS,
    OFFSETS,
    NORMAL_OFFSETS,
    POINT_PERCENTS,
    ARRAY_COUNT
};

typedef struct shape_budget {
    mwi_job *job;
    const mwi_fbx_tree *tree;
    const mwi_fbx_record *record;
} shape_budget;

static bool budget(void *user, uint64_t count, uint64_t size) {
    const shape_budget *of = user;
    return mwi_fbx_budget(of->job, of->tree, of->record, (size_t)count, (size_t)size);
}

static void add_targets(mwi_job *job, const mwi_fbx_tree *tree, const mwi_fbx_mesh *mesh,
                        const mwi_fbx_array *arrays, const uint32_t *entries) {
    shape_budget limits = {job, tree, arrays[OFFSETS].record};
    const mwi_blend_target target = {
        .entries = entries,
        .positions = {arrays[OFFSETS].numbers, arrays[OFFSETS].count / 3},
        .normals = {arrays[NORMAL_OFFSETS].numbers, arrays[NORMAL_OFFSETS].count / 3},
        .matrix = mesh->matrix,
        .budget = budget,
        .user = &limits};
    mwi_add_blend_target(job, &target, &mesh->pieces);
}

static bool index_points(mwi_job *job, const mwi_fbx_tree *tree, const mwi_fbx_mesh *mesh,
                         const mwi_fbx_record *record, const mwi_fbx_array *arrays,
                         uint32_t *entries) {
    for (size_t i = 0;
         3 * arrays[POINT_PERCENTS].count == arrays[OFFSETS].count && i < arrays[OFFSETS].count;
         i++) {
        arrays[OFFSETS].numbers[i] *= arrays[POINT_PERCENTS].numbers[i / 3] / 100;
    }
    if (arrays[OFFSETS].count != 3 * arrays[POINTS].count ||
        !mwi_all_finite(arrays[OFFSETS].numbers, arrays[OFFSETS].count)) {
        return mwi_fbx_fail(job, tree, record->name,
                            "a shape of %zu points needs three finite numbers for each",
                            arrays[POINTS].count);
    }
    for (size_t i = 0; i < arrays[NORMAL_OFFSETS].count; i++) {
        double *number = &arrays[NORMAL_OFFSETS].numbers[i];
        *number = isfinite(*number) ? *number : 0;
    }
    memset(entries, 0xff, mesh->point_count * sizeof *entries);
    for (uint32_t i = 0; i < arrays[POINTS].count; i++) {
        if (arrays[POINTS].integers[i] < mesh->point_count) {
            entries[arrays[POINTS].integers[i]] = i;
        } else {
            mwi_fbx_warn(job, tree, record, "data-dropped",
                         "a shape moves a point that the mesh lacks");
        }
    }
    return true;
}

bool mwi_fbx_build_targets(mwi_job *job, const mwi_fbx_importer *im, const mwi_fbx_mesh *mesh) {
    uint32_t *entries =
        mesh->shapes.count > 0 ? mwi_alloc(job, mesh->point_count, sizeof *entries) : NULL;
    for (size_t i = 0; entries != NULL && i < mesh->shapes.count && mwi_ok(job); i++) {
        const mwi_fbx_record *record = mesh->shapes.items[i].record;
        mwi_fbx_array arrays[ARRAY_COUNT] = {
            {.record = mwi_fbx_child(record, "Indexes"), .whole = true},
            {.record = mwi_fbx_child(record, "Vertices")},
            {.record = mwi_fbx_child(record, "Normals")},
            {.record = mesh->shapes.items[i].point_percents}};
        if (mwi_fbx_read_arrays(job, &im->tree, arrays, ARRAY_COUNT) &&
            index_points(job, &im->tree, mesh, record, arrays, entries)) {
            add_targets(job, &im->tree, mesh, arrays, entries);
        }
        mwi_fbx_free_arrays(job->ctx, arrays, ARRAY_COUNT);
    }
    for (size_t k = 0; entries != NULL && k < mesh->pieces.count; k++) {
        mwi_fill_targets_with_zeros(job, mesh->pieces.items[k].mesh);
    }
    mwi_free(job->ctx, entries);
    return mwi_ok(job);
}

/* An in-between is named as "smile_50". */
static const char *target_name(mwi_fbx_importer *im, const mwi_fbx_channel *channel,
                               const mwi_fbx_blend_shape *shape) {
    const char *name = mwi_fbx_name(im, channel->name.size > 0 ? channel->name : shape->name);
    if (channel->shape_count == 1 || shape->percent == 100) {
        return name;
    }
    mwi_text text = mwi_text_begin(im->job);
    mwi_text_format(&text, "%s_%s", mwi_name_or_empty(name), mwi_show(shape->percent).text);
    name = mwi_arena_string(im->job, im->scene->arena, mwi_text_string(&text));
    mwi_text_free(&text);
    return name;
}

bool mwi_fbx_describe_targets(mwi_fbx_importer *im, const mwi_fbx_mesh *mesh,
                              mw_geometry *geometry) {
    const size_t count = geometry->target_count = mesh->shapes.count;
    if (count == 0) {
        return true;
    }
    double *weights = mwi_arena_alloc(im->job, im->scene->arena, count, sizeof *weights);
    const char **names = mwi_arena_alloc(im->job, im->scene->arena, count, sizeof *names);
    for (size_t i = 0; weights != NULL && names != NULL && i < mesh->channels.count; i++) {
        const mwi_fbx_channel *channel = &mesh->channels.items[i];
        mwi_fbx_channel_weights(mesh, channel, channel->percent, weights);
        for (size_t k = channel->first_shape; k < channel->first_shape + channel->shape_count;
             k++) {
            names[k] = target_name(im, channel, &mesh->shapes.items[k]);
        }
    }
    geometry->weights = weights;
    geometry->target_names = names;
    return mwi_ok(im->job);
}
