#include "support.h"

#include "documents.h"

static uint64_t random_state;

void check_near(double actual, double expected, double tolerance, const char *file, int line) {
    check_all_near(&actual, &expected, 1, tolerance, file, line);
}

void check_all_near(const double *actual, const double *expected, size_t count, double tolerance,
                    const char *file, int line) {
    for (size_t i = 0; i < count; i++) {
        if (!(fabs(actual[i] - expected[i]) <= tolerance)) {
            print_error("number %zu is %.17g, not within %g of %.17g\n", i, actual[i], tolerance,
                        expected[i]);
            _fail(file, line);
        }
    }
}

void check_contains(const char *text, const char *part, const char *file, int line) {
    if (strstr(text, part) == NULL) {
        print_error("\"%s\" is not in \"%s\"\n", part, text);
        _fail(file, line);
    }
}

/* The high half of a linear congruential generator, whose low bits repeat too soon. */
static uint64_t random_half(void) {
    random_state = random_state * UINT64_C(6364136223846793005) + 1;
    return random_state >> 32;
}

uint64_t random_bits(void) {
    const uint64_t high = random_half();
    return high << 32 | random_half();
}

uint32_t random_below(size_t limit) {
    return (uint32_t)(random_bits() % limit);
}

double random_between(double low, double high) {
    return low + (high - low) * ldexp((double)(random_bits() >> 11), -53);
}

void random_fill(double *values, size_t count, double low, double high) {
    for (size_t i = 0; i < count; i++) {
        values[i] = random_between(low, high);
    }
}

static void collect_warning(void *user, const mw_warning *warning) {
    fixture *f = user;
    const size_t used = strlen(f->warnings);
    snprintf(f->warnings + used, sizeof f->warnings - used, "%s x%zu %s\n", warning->code,
             warning->count, warning->message);
}

mw_context_opts fixture_options(fixture *f) {
    mw_context_opts opts;
    mw_context_opts_init(&opts, sizeof opts);
    opts.threads = 3;
    opts.on_warning = collect_warning;
    opts.user = f;
    return opts;
}

void fixture_clear(fixture *f) {
    mw_world_free(f->world);
    mw_model_free(f->model);
    mw_pose_free(f->pose);
    mw_scene_free(f->scene);
    if (f->ctx != NULL) {
        mwi_job_end(&f->job, NULL);
    }
    *f = (fixture){.ctx = f->ctx, .job = mwi_job_begin(f->ctx, NULL)};
}

void fixture_restart(fixture *f, const mw_context_opts *opts) {
    fixture_clear(f);
    mw_context_free(f->ctx);
    f->ctx = mw_context_create(opts, NULL);
    assert_non_null(f->ctx);
    f->job = mwi_job_begin(f->ctx, NULL);
    random_state = 2024;
}

int fixture_setup(void **state) {
    fixture *f = calloc(1, sizeof *f);
    if (f == NULL) {
        return -1;
    }
    const mw_context_opts opts = fixture_options(f);
    fixture_restart(f, &opts);
    *state = f;
    return 0;
}

int fixture_teardown(void **state) {
    fixture *f = *state;
    fixture_clear(f);
    mw_context_free(f->ctx);
    free(f);
    return 0;
}

void fixture_adopt(fixture *f, mw_scene *scene) {
    if (scene == NULL) {
        fail_msg("there is no scene: %s", f->error.message);
    }
    mw_pose_free(f->pose);
    mw_scene_free(f->scene);
    f->scene = scene;
    f->pose = mw_pose_create(scene, NULL);
    assert_non_null(f->pose);
}

void fixture_load(fixture *f, const char *format, ...) {
    char *members = NULL;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&members, format, arguments);
    va_end(arguments);
    assert_true(length >= 0);
    const mw_bytes glb = make_glb(members);
    mw_scene *scene = mw_scene_load_memory(f->ctx, glb.data, glb.size, NULL, &f->error);
    free(glb.data);
    free(members);
    fixture_adopt(f, scene);
}

void fixture_count_blocks(fixture *f) {
    mw_context_opts opts = fixture_options(f);
    opts.threads = 1;
    opts.allocator = heap_allocator(&f->heap);
    fixture_restart(f, &opts);
}
