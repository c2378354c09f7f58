/* exhaust MODEL OPERATION [ARGUMENT] fails each allocation of an operation in turn.
 *
 * Each time, the operation must say that memory ran out, give back what it took, and leave no new
 * file in the current folder. Then it runs to its end, and the number of allocations is printed. */
#include "heap.h"
#include "operations.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>

/* Open descriptors are counted as the entries of a folder too. */
static size_t count_entries(const char *path) {
    size_t count = 0;
    DIR *folder = opendir(path);
    if (folder != NULL) {
        while (readdir(folder) != NULL) {
            count++;
        }
        closedir(folder);
    }
    return count;
}

/* A scene's copies share their strings and what is known of their arrays, so each round loads it.
 */
static bool attempt(subject *s, counting_heap *h, operation *run, long failing_request) {
    s->scene = mw_scene_load(s->ctx, s->path, NULL, &s->error);
    h->requests_left = failing_request;
    if (s->scene != NULL) {
        run(s);
    }
    const bool struck = h->requests_left <= 0;
    h->requests_left = 0;
    mw_scene_free(s->scene);
    return struck;
}

/* Returns what went wrong, or NULL. */
static const char *exhaust(subject *s, counting_heap *h, operation *run, long *request) {
    const long blocks = h->live_blocks;
    const size_t files = count_entries(".");
    const size_t descriptors = count_entries("/dev/fd");
    for (*request = 1;; ++*request) {
        const bool struck = attempt(s, h, run, *request);
        if (h->live_blocks != blocks || count_entries("/dev/fd") != descriptors) {
            return "memory or a descriptor was not given back";
        }
        if (!struck) {
            return s->error.status == MW_OK ? NULL : "it fails with all of its memory";
        }
        if (s->error.status != MW_ERROR_MEMORY) {
            return "the error is not about memory";
        }
        if (count_entries(".") != files) {
            return "a file was left";
        }
    }
}

int main(int argc, char **argv) {
    operation *run = argc > 2 ? find_operation(argv[2]) : NULL;
    if (run == NULL) {
        fputs("usage: exhaust MODEL OPERATION [ARGUMENT]\n", stderr);
        return 2;
    }
    counting_heap h = {0};
    mw_context_opts opts;
    mw_context_opts_init(&opts, sizeof opts);
    opts.threads = 1;
    opts.allocator = heap_allocator(&h);
    subject s = {.path = argv[1], .argument = argc > 3 ? argv[3] : ""};
    s.ctx = mw_context_create(&opts, &s.error);
    long request = 0;
    const char *problem = s.ctx != NULL ? exhaust(&s, &h, run, &request) : "there is no context";
    mw_context_free(s.ctx);
    if (problem != NULL) {
        fprintf(stderr, "at allocation %ld, %s: %s\n", request, problem, s.error.message);
        return 1;
    }
    printf("%ld\n", request - 1);
    return 0;
}
