/* A dragged bone is projected again, and must be where the pointer is. */
#include "meshes.h"

#include "math/matrix.h"

static mw_transform random_transform(mwi_vec3 scale) {
    mw_transform transform = {.scale = {scale.x, scale.y, scale.z}};
    random_fill(transform.translation, 3, -1, 1);
    random_fill(transform.rotation, 4, -1, 1);
    return transform;
}

/* It looks at the origin. */
static mw_viewport random_viewport(bool parallel) {
    mw_viewport view = {
        .parallel = parallel, .vertical_fov = 0.7, .half_height = 9, .width = 800, .height = 600};
    random_fill(view.orientation, 4, -1, 1);
    const mwi_quat turn = mwi_quat_unit(mwi_quat_load(view.orientation));
    mwi_vec3_store(view.eye, mwi_quat_rotate(turn, (mwi_vec3){0, 0, 30}));
    return view;
}

/* Pixels, with a z of 0. */
static mwi_vec3 project(const mw_viewport *view, mwi_vec3 point) {
    const mwi_quat back = mwi_quat_conjugate(mwi_quat_unit(mwi_quat_load(view->orientation)));
    const mwi_vec3 seen = mwi_quat_rotate(back, mwi_sub(point, mwi_vec3_load(view->eye)));
    const double zoom =
        view->parallel ? 1 / view->half_height : 1 / tan(view->vertical_fov / 2) / -seen.z;
    return (mwi_vec3){400 + 300 * zoom * seen.x, 300 - 300 * zoom * seen.y, 0};
}

static mwi_vec3 head_of(const mw_viewport *view, const mwi_matrix *frame) {
    return project(view, mwi_matrix_column(frame, 3));
}

static mwi_vec3 tip_of(const mw_viewport *view, const mwi_matrix *frame) {
    return project(view, mwi_matrix_point(frame, (mwi_vec3){0, 1, 0}));
}

static mw_drag drag_from(mw_drag_kind kind, mwi_vec3 grip) {
    return (mw_drag){kind, {grip.x, grip.y}, {random_between(0, 800), random_between(0, 600)}};
}

static void assert_follows(const mw_viewport *view, const mw_drag *drag, const mwi_matrix *frame) {
    const mwi_vec3 pointer = {drag->to[0], drag->to[1], 0};
    const mwi_vec3 head = head_of(view, frame);
    if (drag->kind == MW_DRAG_MOVE) {
        assert_vec3(head, pointer, 1e-9);
    } else {
        assert_vec3(mwi_unit(mwi_sub(tip_of(view, frame), head)), mwi_unit(mwi_sub(pointer, head)),
                    1e-9);
    }
}

static void a_bone_follows_the_pointer_under_any_parent(void **state) {
    static const mw_bone bones[] = {{"arm", MW_NONE, {0, 0, 0}, {1, 1, 0}, 20},
                                    {"hand", 0, {1, 1, 0}, {1, 2, 1}, -50}};
    static const mwi_vec3 scales[] = {{1, 1, 1}, {-2, 2, 2}, {0.5, -3, 1}};
    fixture *f = *state;
    mw_skeleton *skeleton = mw_skeleton_create(f->ctx, bones, 2, NULL);
    for (size_t i = 0; i < 120; i++) {
        mw_transform locals[] = {random_transform(scales[i % 3]),
                                 random_transform(scales[random_below(3)])};
        mwi_matrix frames[2];
        assert_ok(mw_skeleton_pose(skeleton, locals, frames->m, NULL, NULL));
        mw_viewport view = random_viewport(i % 2 == 0);
        const bool turns = i % 4 < 2;
        if (turns && !view.parallel) {
            /* In perspective a turn about the view axis is exact where that passes the head. */
            mwi_vec3_store(view.eye,
                           mwi_add(mwi_vec3_load(view.eye), mwi_matrix_column(&frames[1], 3)));
        }
        const mw_drag drag = turns ? drag_from(MW_DRAG_TURN, tip_of(&view, &frames[1]))
                                   : drag_from(MW_DRAG_MOVE, head_of(&view, &frames[1]));
        assert_ok(mw_drag_bone(f->ctx, &view, &drag, frames[1].m, &locals[1], NULL));
        assert_ok(mw_skeleton_pose(skeleton, locals, frames->m, NULL, NULL));
        assert_follows(&view, &drag, &frames[1]);
    }
    mw_skeleton_free(skeleton);
}

static void a_node_follows_one_drag_after_another(void **state) {
    fixture *f = *state;
    fixture_load(f, "'nodes':[{'children':[1],'scale':[-2,1,3],'rotation':[0.6,0,0,0.8]},"
                    "{'translation':[1,0,1],'scale':[1,2,1],'rotation':[0,0.6,0,0.8]}]");
    const mw_viewport view = random_viewport(true);
    for (size_t i = 0; i < 10; i++) {
        mwi_matrix frame = mwi_matrix_load(mw_pose_world_matrix(f->pose, 1));
        const mw_drag drag = i % 2 == 0 ? drag_from(MW_DRAG_TURN, tip_of(&view, &frame))
                                        : drag_from(MW_DRAG_MOVE, head_of(&view, &frame));
        mw_transform bone = mw_pose_bone(f->pose, 1);
        assert_ok(mw_drag_bone(f->ctx, &view, &drag, frame.m, &bone, NULL));
        assert_ok(mw_pose_set_bone(f->pose, 1, &bone, NULL));
        frame = mwi_matrix_load(mw_pose_world_matrix(f->pose, 1));
        assert_follows(&view, &drag, &frame);
    }
}

static const mw_viewport front = {{0, 0, 5}, {0, 0, 0, 1}, false, 1, 0, 800, 600};

static void a_quarter_sweep_is_a_quarter_turn_and_the_head_sweeps_none(void **state) {
    const fixture *f = *state;
    const mwi_matrix frame = mwi_matrix_identity();
    const mw_drag drags[] = {{MW_DRAG_TURN, {500, 300}, {400, 10}},
                             {MW_DRAG_TURN, {400, 300}, {7, 10}}};
    mw_transform bone = mwi_transform_identity();
    for (size_t i = 0; i < MWI_COUNT(drags); i++) {
        assert_ok(mw_drag_bone(f->ctx, &front, &drags[i], frame.m, &bone, NULL));
        assert_all_near(bone.rotation, ((const double[]){0, 0, sqrt(0.5), sqrt(0.5)}), 4, 1e-15);
    }
}

static void what_cannot_be_dragged_is_refused(void **state) {
    fixture *f = *state;
    const mw_drag drag = {MW_DRAG_MOVE, {0, 0}, {9, 9}};
    mw_transform bone = mwi_transform_identity();
    mwi_matrix frame = mwi_matrix_translation((mwi_vec3){0, 0, 6});
    mw_drag_bone(f->ctx, &front, &drag, frame.m, &bone, &f->error);
    assert_contains(f->error.message, "not in front");
    frame.m[0] = 0;
    mw_drag_bone(f->ctx, &front, &drag, frame.m, &bone, &f->error);
    assert_contains(f->error.message, "singular");
    mw_viewport flat = front;
    flat.height = 0;
    mw_drag_bone(f->ctx, &flat, &drag, frame.m, &bone, &f->error);
    assert_contains(f->error.message, "height above 0");
    assert_xyz(bone.translation, 0, 0, 0, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_bone_follows_the_pointer_under_any_parent),
        TEST(a_node_follows_one_drag_after_another),
        TEST(a_quarter_sweep_is_a_quarter_turn_and_the_head_sweeps_none),
        TEST(what_cannot_be_dragged_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
