/* How much memory there is, and how much a model is likely to need. */
#include "folders/folders.h"

#include "folders/tasks.h"
#include "support/support.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define MEGABYTE 1e6

/* Rough figures: for each byte of a model, for any model, and for the pixels of images. The
 * benchmarks' models take up to 7 times their size to convert, and 14 times to optimise. */
#define CONVERTING_FACTOR 8
#define COMPRESSING_FACTOR 16
#define BASE_BYTES (8 * MEGABYTE)
#define PIXEL_BYTES (256 * MEGABYTE)

/* HUGE_VAL if the file is missing, or says "max". */
static double read_limit(const char *top, const char *group, const char *name) {
    char *path = cli_format("%s%s/%s", top, group, name);
    FILE *stream = path != NULL ? fopen(path, "r") : NULL;
    free(path);
    if (stream == NULL) {
        return HUGE_VAL;
    }
    char text[32];
    const double limit = fgets(text, sizeof text, stream) != NULL ? strtod(text, NULL) : 0;
    fclose(stream);
    return limit > 0 ? limit : HUGE_VAL;
}

/* Each of the group's parents limits it too. This cuts `group` down as it goes. */
static double tightest_limit(const char *top, char *group, const char *name) {
    double limit = read_limit(top, group, name);
    for (char *slash = strrchr(group, '/'); slash != NULL; slash = strrchr(group, '/')) {
        *slash = '\0';
        limit = fmin(limit, read_limit(top, group, name));
    }
    return limit;
}

/* The line that counts is "0::GROUP" under version 2, and "N:memory:GROUP" under version 1. */
static double cgroup_limit(void) {
    static const char old_mark[] = ":memory:";
    FILE *stream = fopen("/proc/self/cgroup", "r");
    if (stream == NULL) {
        return HUGE_VAL;
    }
    double limit = HUGE_VAL;
    char line[PATH_MAX];
    while (fgets(line, sizeof line, stream) != NULL) {
        line[strcspn(line, "\n")] = '\0';
        char *old = strstr(line, old_mark);
        if (strncmp(line, "0::", 3) == 0) {
            limit = fmin(limit, tightest_limit("/sys/fs/cgroup", line + 3, "memory.max"));
        } else if (old != NULL) {
            limit = fmin(limit, tightest_limit("/sys/fs/cgroup/memory", old + strlen(old_mark),
                                               "memory.limit_in_bytes"));
        }
    }
    fclose(stream);
    return limit;
}

double cli_address_cap(void) {
    struct rlimit cap;
    const bool is_set = getrlimit(RLIMIT_AS, &cap) == 0 && cap.rlim_cur != RLIM_INFINITY;
    return is_set ? (double)cap.rlim_cur : HUGE_VAL;
}

double cli_memory_budget(const cli_run *run) {
    if (cli_find(run->call, "memory") != NULL) {
        return cli_number(run->call, "memory", 0) * MEGABYTE;
    }
    const double machine = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    const double allowed = fmin(cgroup_limit(), cli_address_cap());
    return fmin(machine > 0 ? machine : HUGE_VAL, allowed) / 2;
}

/* What a .gltf refers to is not known before it is read, but its buffer mostly has its name. */
double cli_model_size(const cli_task *task) {
    double size = fmax((double)task->stamp.size, 0);
    if (mw_format_from_path(task->input) == MW_FORMAT_GLTF) {
        char *buffer = cli_format("%.*s.bin", (int)cli_stem_length(task->input), task->input);
        size += buffer != NULL ? fmax((double)cli_stamp_of(buffer).size, 0) : 0;
        free(buffer);
    }
    return size;
}

double cli_memory_estimate(const cli_run *run, double model_size) {
    const bool compresses = mw_recipe_has_option(run->recipe, "optimize") ||
                            mw_recipe_has_option(run->recipe, "preset") ||
                            mw_recipe_has_option(run->recipe, "compress");
    const bool decodes_images = mw_recipe_has_option(run->recipe, "textures") ||
                                mw_recipe_has_option(run->recipe, "max-texture") ||
                                mw_recipe_has_option(run->recipe, "preset") ||
                                strcmp(run->call->command->name, "render") == 0;
    return model_size * (compresses ? COMPRESSING_FACTOR : CONVERTING_FACTOR) + BASE_BYTES +
           (decodes_images ? PIXEL_BYTES : 0);
}
