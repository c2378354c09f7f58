/* Several threads may use one context, and read one scene, at once. */
#include "documents.h"
#include "support.h"

#include "base/map.h"

#include <pthread.h>

enum {
    CALLERS = 3,
    SIDE = 100 /* enough vertices for each call to want the pool */
};

/* cmocka's assertions are for the main thread, so a caller only collects what it gets. */
typedef struct caller {
    mw_context *ctx;
    const mw_scene *scene;
    const mw_mesh *mesh;
    uint64_t hash;
    mw_error error;
} caller;

static void absorb(caller *c, mw_bytes *bytes) {
    c->hash = mwi_hash_mix(c->hash, mwi_hash_bytes(bytes->data, bytes->size));
    mw_bytes_free(c->ctx, bytes);
}

static bool write_files(caller *c) {
    mw_bytes bytes = {0};
    if (mw_scene_save_memory(c->scene, &bytes, NULL, &c->error) != MW_OK) {
        return false;
    }
    absorb(c, &bytes);
    if (mw_scene_optimize_memory(c->scene, &bytes, NULL, NULL, &c->error) != MW_OK) {
        return false;
    }
    absorb(c, &bytes);
    return true;
}

static bool draw(caller *c) {
    mw_render_opts opts;
    mw_render_opts_init(&opts, sizeof opts);
    opts.width = opts.height = 96;
    mw_pose *pose = mw_pose_create(c->scene, &c->error);
    mw_picture *picture = pose != NULL ? mw_pose_render(pose, &opts, &c->error) : NULL;
    if (picture != NULL) {
        const size_t size = (size_t)4 * picture->width * picture->height;
        c->hash = mwi_hash_mix(c->hash, mwi_hash_bytes(picture->rgba, size));
    }
    mw_picture_free(picture);
    mw_pose_free(pose);
    return c->error.status == MW_OK;
}

static bool change_a_copy(caller *c) {
    mw_mesh *copy = mw_mesh_copy(c->mesh, &c->error);
    if (copy != NULL && mw_mesh_compute_tangents(copy, NULL, NULL, &c->error) == MW_OK) {
        const mw_view tangents = mw_mesh_attribute(copy, MW_TANGENT, 0);
        c->hash =
            mwi_hash_mix(c->hash, mwi_hash_bytes(tangents.data, tangents.count * tangents.stride));
    }
    mw_mesh_release(copy);
    return c->error.status == MW_OK;
}

static void *use_everything(void *data) {
    if (change_a_copy(data) && write_files(data)) {
        draw(data);
    }
    return NULL;
}

static void callers_at_once_get_what_one_alone_gets(void **state) {
    fixture *f = *state;
    mw_context_opts opts = fixture_options(f);
    opts.on_warning = NULL;
    fixture_restart(f, &opts);
    const mw_bytes glb = make_varied_glb();
    fixture_adopt(f, mw_scene_load_memory(f->ctx, glb.data, glb.size, NULL, &f->error));
    free(glb.data);
    mw_mesh *mesh = mw_mesh_create_plane(f->ctx, 1, 1, SIDE, SIDE, NULL);
    assert_non_null(mesh);

    caller alone = {.ctx = f->ctx, .scene = f->scene, .mesh = mesh};
    caller callers[CALLERS];
    pthread_t threads[CALLERS];
    for (size_t i = 0; i < CALLERS; i++) {
        callers[i] = alone;
        assert_int_equal(pthread_create(&threads[i], NULL, use_everything, &callers[i]), 0);
    }
    for (size_t i = 0; i < CALLERS; i++) {
        pthread_join(threads[i], NULL);
    }
    use_everything(&alone);
    for (size_t i = 0; i < CALLERS; i++) {
        assert_string_equal(callers[i].error.message, "");
        assert_int_equal(callers[i].hash, alone.hash);
    }
    mw_mesh_release(mesh);
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(callers_at_once_get_what_one_alone_gets)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
