#include "folders.h"
#include "support.h"

#include "base/file.h"
#include "base/output.h"

#include <unistd.h>

#ifndef _WIN32
#include <signal.h>
#include <sys/resource.h>
#endif

/* A fresh folder under the current one, with one file that holds "old". */
typedef struct scratch {
    char folder[32];
    char target[64];
    char side_file[64];
} scratch;

static scratch make_scratch(const fixture *f) {
    scratch s = {.folder = "output-XXXXXX"};
    make_folder(s.folder);
    snprintf(s.target, sizeof s.target, "%s/model.gltf", s.folder);
    snprintf(s.side_file, sizeof s.side_file, "%s/model.bin", s.folder);
    assert_ok(mw_bytes_save(f->ctx, "old", 3, s.target, NULL));
    return s;
}

static void check_and_remove(const char *path, const char *expected) {
    char text[16] = "";
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    assert_int_equal(fread(text, 1, sizeof text - 1, file), strlen(expected));
    fclose(file);
    assert_string_equal(text, expected);
    assert_int_equal(unlink(path), 0);
}

/* The folder cannot be removed if a stray file is left in it. */
static void check_only_target(const scratch *s, const char *expected) {
    check_and_remove(s->target, expected);
    assert_int_equal(rmdir(s->folder), 0);
}

static mwi_output write_two_files(fixture *f, const scratch *s) {
    mwi_output output = mwi_output_begin(&f->job, s->target);
    assert_true(mwi_output_open(&output, s->side_file, 4));
    mwi_output_write(&output, "side", 4);
    assert_true(mwi_output_open(&output, NULL, 0));
    mwi_output_write(&output, "new", 3);
    return output;
}

static void files_take_their_names_at_the_end(void **state) {
    const scratch s = make_scratch(*state);
    mwi_output output = write_two_files(*state, &s);
    assert_int_not_equal(access(s.side_file, F_OK), 0);
    assert_true(mwi_output_end(&output, NULL));
    check_and_remove(s.side_file, "side");
    check_only_target(&s, "new");
}

static void a_failed_job_leaves_what_was_there(void **state) {
    fixture *f = *state;
    const scratch s = make_scratch(f);
    mwi_output output = write_two_files(f, &s);
    mwi_set_error(&f->job, MW_ERROR_LIMIT, "the writer gave up");
    assert_false(mwi_output_end(&output, NULL));
    check_only_target(&s, "old");
}

#ifndef _WIN32
static void a_link_stays_a_link(void **state) {
    const fixture *f = *state;
    const scratch s = make_scratch(f);
    assert_int_equal(symlink("model.gltf", s.side_file), 0);
    assert_ok(mw_bytes_save(f->ctx, "new", 3, s.side_file, NULL));
    check_and_remove(s.side_file, "new");
    check_only_target(&s, "new");
}

/* A limit on the size of this process's files stands in for a full disk. */
static void a_failed_write_leaves_what_was_there(void **state) {
    fixture *f = *state;
    const scratch s = make_scratch(f);
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    const struct rlimit tight = {4, usual.rlim_max};
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &tight);
    const mw_status status = mw_bytes_save(f->ctx, "far too long", 12, s.target, &f->error);
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_int_equal(status, MW_ERROR_IO);
    assert_contains(f->error.message, "model.gltf");
    check_only_target(&s, "old");
}
#endif

static void format_row(mwi_text *text, const void *data, size_t row) {
    (void)data;
    mwi_text_format(text, "%06zu\n", row);
}

static void rows_keep_their_order(void **state) {
    fixture *f = *state;
    const size_t count = 100001;
    mwi_output output = mwi_output_begin(&f->job, NULL);
    assert_true(mwi_output_open(&output, NULL, 0));
    mwi_output_rows(&output, count, format_row, NULL);
    mw_bytes bytes;
    assert_true(mwi_output_end(&output, &bytes));
    assert_int_equal(bytes.size, 7 * count);
    for (size_t row = 0; row < count; row++) {
        char expected[32];
        snprintf(expected, sizeof expected, "%06zu\n", row);
        assert_memory_equal((const char *)bytes.data + 7 * row, expected, 7);
    }
    mw_bytes_free(f->ctx, &bytes);
}

static void a_large_file_reads_back_whether_mapped_or_not(void **state) {
    fixture *f = *state;
    static double numbers[50001];
    random_fill(numbers, MWI_COUNT(numbers), 0, 1);
    const scratch s = make_scratch(f);
    assert_ok(mw_bytes_save(f->ctx, numbers, sizeof numbers, s.side_file, NULL));
    mwi_file_problem problem;
    for (unsigned flags = 0; flags <= MWI_FILE_MAP; flags++) {
        mwi_blob *file = mwi_file_read(&f->job, s.side_file, flags, &problem);
        assert_int_equal(file->size, sizeof numbers);
        assert_memory_equal(file->data, numbers, sizeof numbers);
        mwi_blob_release(file);
    }
    assert_null(mwi_file_read(&f->job, s.folder, 0, &problem));
    assert_contains(problem.reason, "folder");
    assert_int_equal(unlink(s.side_file), 0);
    check_only_target(&s, "old");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(files_take_their_names_at_the_end),
        TEST(a_failed_job_leaves_what_was_there),
#ifndef _WIN32
        TEST(a_link_stays_a_link),
        TEST(a_failed_write_leaves_what_was_there),
#endif
        TEST(rows_keep_their_order),
        TEST(a_large_file_reads_back_whether_mapped_or_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
