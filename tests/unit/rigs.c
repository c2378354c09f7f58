#include "rigs.h"

#include "scene/curve.h"
#include "scene/keys.h"
#include "scene/pose.h"

#define SECONDS 2.0

void begin_rig(fixture *f) {
    fixture_clear(f);
    f->scene = mw_scene_create(f->ctx, NULL);
    assert_non_null(MWI_PUSH(&f->job, &f->scene->clips));
}

mw_node *node_at(const fixture *f, mw_index node) {
    return &f->scene->nodes.items[node];
}

mw_index add_limb(fixture *f, mw_index parent, mwi_vec3 offset) {
    const mw_index node = mwi_node_add(&f->job, f->scene);
    mwi_vec3_store(node_at(f, node)->transform.translation, offset);
    if (parent != MW_NONE) {
        mwi_node_link(f->scene, parent, node);
    }
    return node;
}

mw_geometry *show(fixture *f, mw_index node, mw_mesh *mesh) {
    node_at(f, node)->geometry = (mw_index)f->scene->geometries.count;
    mw_geometry *geometry = MWI_PUSH(&f->job, &f->scene->geometries);
    mw_part *part = MWI_APPEND(&f->job, f->scene->arena, geometry->parts, geometry->part_count);
    *part = (mw_part){.mesh = mesh, .material = MW_NONE};
    geometry->target_count = mesh->targets.count;
    return geometry;
}

mw_mesh *make_cloud(const fixture *f, size_t count, double radius) {
    double *points = calloc(count, 3 * sizeof *points);
    random_fill(points, 3 * count, -radius, radius);
    mw_mesh *mesh = triangles(f, mw_view_make(points, MW_F64, 3, count), INDICES(0, 1, 2));
    free(points);
    return mesh;
}

void add_target(fixture *f, mw_mesh *mesh, mw_attribute attribute, const double *offsets) {
    if (attribute == MW_POSITION) {
        assert_non_null(MWI_PUSH(&f->job, &mesh->targets));
    }
    const mw_view view = mw_view_make(offsets, MW_F64, 3, mesh->vertex_count);
    assert_true(mwi_streams_put(&f->job, &mesh->targets.items[mesh->targets.count - 1], attribute,
                                0, mwi_array_copy(&f->job, &view)));
}

static size_t width_of(const fixture *f, mw_index node, mw_property property) {
    if (property == MW_MORPH_WEIGHTS) {
        return mwi_node_target_count(f->scene, node_at(f, node));
    }
    return property == MW_ROTATION ? 4 : 3;
}

static double time_of(size_t key, size_t count) {
    return SECONDS * (double)key / (double)(count - 1);
}

void add_keys(fixture *f, mw_index node, mw_property property, mw_interpolation interpolation,
              const double *values, size_t count) {
    const size_t width = width_of(f, node, property);
    const size_t components = property == MW_MORPH_WEIGHTS ? 1 : width;
    const size_t numbers = count * width * (interpolation == MW_CUBIC ? 3 : 1);
    const mw_view view = mw_view_make(values, MW_F64, (uint32_t)components, numbers / components);
    mw_curve curve = {NULL, mwi_array_create(&f->job, MW_F32, 1, count),
                      mwi_array_copy(&f->job, &view), interpolation};
    for (size_t i = 0; i < count; i++) {
        ((float *)mwi_array_data(curve.times))[i] = (float)time_of(i, count);
    }
    assert_true(mwi_clip_add(&f->job, f->scene, &f->scene->clips.items[0],
                             (mw_channel){.node = node, .property = property}, &curve));
}

void add_sway(fixture *f, mw_index node, mw_property property, mw_interpolation interpolation,
              double amount, size_t count) {
    const mw_transform *stored = &node_at(f, node)->transform;
    const double *const rests[] = {stored->translation, stored->rotation, stored->scale, NULL};
    const size_t width = width_of(f, node, property);
    const size_t parts = interpolation == MW_CUBIC ? 3 : 1;
    double *values = calloc(count * parts, width * sizeof *values);
    for (size_t k = 0; k < width; k++) {
        const double rate = random_between(0.5, 4);
        const double phase = random_between(0, 6);
        for (size_t i = 0; i < count * parts; i++) {
            const double angle = rate * time_of(i / parts, count) + phase;
            const double rest = rests[property] != NULL ? rests[property][k] : 0;
            values[i * width + k] =
                i % parts == parts / 2 ? rest + amount * sin(angle) : amount * rate * cos(angle);
        }
    }
    for (size_t i = 0; property == MW_ROTATION && i < count; i++) {
        double *key = values + 4 * (i * parts + parts / 2);
        mwi_quat_store(key, mwi_quat_unit(mwi_quat_load(key)));
    }
    add_keys(f, node, property, interpolation, values, count);
    free(values);
}

mw_scene *with_motion(fixture *f, mwi_motion_goal goal, mw_optimize_report *report) {
    mw_optimize_report unread;
    mw_scene *copy = mw_scene_copy(f->scene, NULL);
    assert_true(mwi_optimize_motion(&f->job, copy, &goal, report != NULL ? report : &unread));
    return copy;
}

static double stray_of_part(mw_pose *const poses[2], mw_index node, size_t part, size_t count) {
    const size_t instances = poses[0]->scene->nodes.items[node].instance_count;
    double *points = calloc(2 * count, 3 * sizeof *points);
    for (size_t side = 0; side < 2; side++) {
        assert_ok(
            mw_pose_read_vertices(poses[side], node, part, points + 3 * count * side, NULL, NULL));
    }
    double farthest = 0;
    for (mw_index k = 0; k < mwi_max(instances, 1); k++) {
        const mwi_matrix before = mwi_pose_placement(poses[0], node, k);
        const mwi_matrix after = mwi_pose_placement(poses[1], node, k);
        for (size_t i = 0; i < count; i++) {
            const double stray =
                mwi_length(mwi_sub(mwi_matrix_point(&before, mwi_vec3_at(points, i)),
                                   mwi_matrix_point(&after, mwi_vec3_at(points, count + i))));
            farthest = stray <= farthest ? farthest : stray;
        }
    }
    free(points);
    assert_true(isfinite(farthest));
    return farthest;
}

static double stray_at(mw_pose *const poses[2], mw_index clip, double time) {
    const mw_scene *scene = poses[0]->scene;
    for (size_t side = 0; side < 2; side++) {
        mw_pose_follow_pointers(poses[side], true);
        assert_ok(mw_pose_set_clip(poses[side], clip, time, NULL));
    }
    double farthest = 0;
    for (mw_index node = 0; node < scene->nodes.count; node++) {
        const mw_geometry *geometry = mw_scene_geometry(scene, scene->nodes.items[node].geometry);
        for (size_t i = 0; geometry != NULL && i < geometry->part_count; i++) {
            farthest = fmax(farthest,
                            stray_of_part(poses, node, i, geometry->parts[i].mesh->vertex_count));
        }
    }
    return farthest;
}

double farthest_stray(fixture *f, const mw_scene *other) {
    const size_t times = 421; /* on the keys of most tests, and between them */
    mw_pose *const poses[2] = {mw_pose_create(f->scene, NULL), mw_pose_create(other, NULL)};
    double farthest = stray_at(poses, MW_NONE, 0);
    for (mw_index clip = 0; clip < f->scene->clips.count; clip++) {
        for (size_t i = 0; i < times; i++) {
            farthest = fmax(farthest, stray_at(poses, clip, time_of(i, times)));
        }
    }
    mw_pose_free(poses[0]);
    mw_pose_free(poses[1]);
    return farthest;
}

const mw_curve *curve_for(const mw_scene *scene, mw_index node, mw_property property) {
    const mw_clip *clip = &scene->clips.items[0];
    for (size_t i = 0; i < clip->channel_count; i++) {
        const mwi_node_target target = mwi_channel_target(scene, &clip->channels[i]);
        if (target.node == node && target.property == property) {
            return &clip->curves[clip->channels[i].curve];
        }
    }
    return NULL;
}
