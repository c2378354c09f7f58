/* What holds for every operation of the toolkit. */
#include "meshes.h"

typedef enum step {
    SMOOTH,
    FLAT,
    DERIVE,
    MIKKTSPACE,
    PER_VERTEX,
    TRANSFORM,
    WELD,
    CLEAN,
    EDGES,
    SIMPLIFY,
    MERGE,
    STEP_COUNT
} step;

static mw_status merge_with_bare_box(mw_mesh *mesh, mw_error *err) {
    mw_mesh *pair[] = {mesh, mw_mesh_create_box(mesh->ctx, 1, 1, 1, err)};
    mw_mesh *merged = NULL;
    if (pair[1] != NULL && mw_mesh_set_attribute(pair[1], MW_NORMAL, 0, NOTHING, err) == MW_OK) {
        merged = mw_mesh_merge(mesh->ctx, pair, 2, err);
    }
    if (merged != NULL) {
        mwi_mesh_swap_contents(mesh, merged);
    }
    mw_mesh_release(merged);
    mw_mesh_release(pair[1]);
    return err->status;
}

static mw_status run(mw_mesh *mesh, step which, mw_error *err) {
    static const double mirror[16] = {-2, 1, 0, 0, 0, 1, 0, 0, 0, 0, 3, 0, 1, 2, 3, 1};
    const mw_normal_opts normals = {.size = sizeof normals,
                                    .mode = which == FLAT ? MW_NORMALS_FLAT : MW_NORMALS_SMOOTH};
    const mw_tangent_opts tangents = {
        sizeof tangents, which == MIKKTSPACE ? MW_TANGENTS_MIKKTSPACE : MW_TANGENTS_PER_VERTEX, 1};
    mw_simplify_opts simpler;
    mw_simplify_opts_init(&simpler, sizeof simpler);
    simpler.ratio = 0.8;
    switch (which) {
    case SMOOTH:
    case FLAT:
        return mw_mesh_compute_normals(mesh, &normals, NULL, err);
    case DERIVE:
        return mw_mesh_derive_target_normals(mesh, NULL, err);
    case MIKKTSPACE:
    case PER_VERTEX:
        return mw_mesh_compute_tangents(mesh, &tangents, NULL, err);
    case TRANSFORM:
        return mw_mesh_transform(mesh, mirror, NULL, err);
    case WELD:
        return mw_mesh_weld(mesh, &(mw_weld_opts){sizeof(mw_weld_opts), 0.02, false}, NULL, err);
    case CLEAN:
        return mw_mesh_clean(mesh, NULL, err);
    case EDGES:
        return mw_mesh_extract_edges(mesh, NULL, NULL, err);
    case SIMPLIFY:
        return mw_mesh_simplify(mesh, &simpler, NULL, err);
    default:
        return merge_with_bare_box(mesh, err);
    }
}

/* Every step has something to do on it. */
static mw_mesh *make_subject(const fixture *f, size_t size) {
    mw_mesh *mesh = make_soup(f, size, size);
    mw_mesh *other = make_soup(f, size, 1);
    const mw_view noise = mw_mesh_attribute(other, MW_POSITION, 0);
    put(mesh, MW_NORMAL, 0, noise);
    put(mesh, MW_UV, 1, mw_mesh_attribute(other, MW_UV, 0));
    put(mesh, MW_TANGENT, 0, (mw_view){(double[]){1, 0, 0, 1}, size, 0, 4, MW_F64, false});
    assert_ok(mw_mesh_set_custom(mesh, "_NOISE", noise, NULL));
    assert_ok(mw_mesh_set_target(mesh, 0, noise, NOTHING, NULL));
    assert_ok(mw_mesh_set_target(mesh, 1, noise, noise, NULL));
    double *positions = mw_mesh_edit(mesh, MW_POSITION, 0, NULL);
    for (size_t i = 0; i < 3 * size; i++) {
        positions[i] = rint(positions[i]) + positions[i] / 200;
    }
    mw_mesh_edit_indices(mesh, NULL)[0] = vertex_at(mesh, 1);
    mw_mesh_invalidate(mesh);
    mw_mesh_release(other);
    return mesh;
}

static void threads_do_not_change_results(void **state) {
    fixture *f = *state;
    uint64_t hashes[2][STEP_COUNT];
    for (size_t i = 0; i < 2; i++) {
        mw_context_opts opts = fixture_options(f);
        opts.threads = i == 0 ? 1 : 4;
        fixture_restart(f, &opts);
        mw_mesh *subject = make_subject(f, 34000);
        for (step which = 0; which < STEP_COUNT; which++) {
            mw_mesh *mesh = mw_mesh_copy(subject, NULL);
            assert_ok(run(mesh, which, &f->error));
            hashes[i][which] = hash_of(mesh);
            mw_mesh_release(mesh);
        }
        mw_mesh_release(subject);
    }
    assert_memory_equal(hashes[0], hashes[1], sizeof hashes[0]);
}

static void each_allocation_may_fail(void **state) {
    fixture *f = *state;
    fixture_count_blocks(f);
    mw_mesh *subject = make_subject(f, 40);
    const long blocks = f->heap.live_blocks;
    for (step which = 0; which < STEP_COUNT; which++) {
        bool failed = true;
        for (long request = 1; failed; request++) {
            mw_mesh *mesh = mw_mesh_copy(subject, NULL);
            f->heap.requests_left = request;
            const mw_status status = run(mesh, which, &f->error);
            failed = f->heap.requests_left <= 0;
            f->heap.requests_left = 0;
            assert_int_equal(status, failed ? MW_ERROR_MEMORY : MW_OK);
            assert_int_equal(hash_of(mesh) == hash_of(subject), failed);
            mw_mesh_release(mesh);
            assert_int_equal(f->heap.live_blocks, blocks);
        }
    }
    mw_mesh_release(subject);
}

static void bad_values_are_named_and_change_nothing(void **state) {
    fixture *f = *state;
    for (step which = 0; which < STEP_COUNT; which++) {
        for (int fault = 0; fault < (which == FLAT ? 1 : 2); fault++) {
            mw_mesh *mesh = make_subject(f, 10);
            if (fault == 0) {
                mw_mesh_edit(mesh, MW_POSITION, 0, NULL)[7] = nan("");
            } else {
                mw_mesh_edit_indices(mesh, NULL)[4] = 10;
            }
            const uint64_t before = hash_of(mesh);
            assert_int_equal(run(mesh, which, &f->error), MW_ERROR_ARGUMENT);
            assert_contains(f->error.message, fault == 0 ? "element 2 of the positions is NaN"
                                                         : "element 4 of the indices is 10");
            assert_int_equal(hash_of(mesh), before);
            mw_mesh_release(mesh);
        }
    }
}

/* Quadratic time would take minutes on either. */
static void huge_fans_and_crowded_points_are_ordinary(void **state) {
    fixture *f = *state;
    mw_mesh *meshes[] = {mw_mesh_create_sphere(f->ctx, 1, 100000, 2, NULL),
                         mw_mesh_create_plane(f->ctx, 1, 1, 250, 200, NULL)};
    assert_ok(mw_mesh_weld(meshes[0], &(mw_weld_opts){sizeof(mw_weld_opts), 0, true}, NULL, NULL));
    assert_int_equal(mw_mesh_vertex_count(meshes[0]), 100002);
    put(meshes[1], MW_POSITION, 0, (mw_view){(double[3]){0}, 50451, 0, 3, MW_F64, false});
    for (size_t i = 0; i < MWI_COUNT(meshes); i++) {
        put(meshes[i], MW_UV, 1, mw_mesh_attribute(meshes[i], MW_UV, 0));
        static const step steps[] = {SMOOTH, MIKKTSPACE, WELD, EDGES, SIMPLIFY};
        for (size_t k = 0; k < MWI_COUNT(steps); k++) {
            mw_mesh *mesh = mw_mesh_copy(meshes[i], NULL);
            assert_ok(run(mesh, steps[k], &f->error));
            assert_int_equal(mw_mesh_vertex_count(mesh) == 0, i == 1 && steps[k] >= WELD);
            mw_mesh_release(mesh);
        }
        mw_mesh_release(meshes[i]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(threads_do_not_change_results),
        TEST(each_allocation_may_fail),
        TEST(bad_values_are_named_and_change_nothing),
        TEST(huge_fans_and_crowded_points_are_ordinary),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
