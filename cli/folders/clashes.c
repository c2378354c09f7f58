/* Outputs that would replace each other, or an input.
 *
 * A model's files are STEM.ENDING, and beside it STEM.bin, STEM.mtl and STEM_NUMBER.png or the
 * like. Each of those names gives its stem back, so two models share a file only if they share a
 * stem. Letter case is ignored, since the outputs may go on to a disk that ignores it. */
#include "arguments/arguments.h"
#include "folders/tasks.h"
#include "run/messages.h"
#include "steps/compression.h"

#include <ctype.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

/* An output, or one of its levels of detail. */
typedef struct claim {
    wchar_t *stem; /* below OUT, in lower case */
    char *path;
    const cli_task *task;
} claim;

typedef struct search {
    const cli_folder *folder;
    claim *claims;
    size_t claim_count;
    size_t clash_count;
} search;

/* For the caller to free. A byte that is not UTF-8 stands for itself. */
static wchar_t *in_lower_case(const char *text, size_t length) {
    wchar_t *folded = calloc(length + 1, sizeof *folded);
    size_t count = 0;
    for (size_t at = 0; folded != NULL && at < length;) {
        wchar_t letter = 0;
        const size_t used = mbrtowc(&letter, text + at, length - at, &(mbstate_t){0});
        const bool whole = used > 0 && used <= length - at;
        folded[count++] = whole ? (wchar_t)towlower((wint_t)letter) : (unsigned char)text[at];
        at += whole ? used : 1;
    }
    return folded;
}

static int compare_stems(const void *a, const void *b) {
    return wcscmp(((const claim *)a)->stem, ((const claim *)b)->stem);
}

static int compare_claims(const void *a, const void *b) {
    const int order = compare_stems(a, b);
    return order != 0 ? order
                      : strcmp(((const claim *)a)->task->name, ((const claim *)b)->task->name);
}

static bool add_claim(search *s, const cli_task *task, size_t level) {
    claim *added = CLI_APPEND(s->claims, s->claim_count);
    if (added == NULL) {
        return false;
    }
    added->task = task;
    added->path = cli_lod_path(task->output, level);
    if (added->path != NULL) {
        const char *name = added->path + strlen(s->folder->out);
        added->stem = in_lower_case(name, cli_stem_length(name));
    }
    return added->stem != NULL;
}

static bool list_claims(search *s) {
    const size_t levels = 1 + cli_lod_count(s->folder->run);
    for (size_t i = 0; i < s->folder->task_count * levels; i++) {
        if (!add_claim(s, &s->folder->tasks[i / levels], i % levels)) {
            return false;
        }
    }
    cli_sort(s->claims, s->claim_count, sizeof *s->claims, compare_claims);
    return true;
}

static void find_shared_outputs(search *s) {
    for (size_t i = 1; i < s->claim_count; i++) {
        const claim *first = &s->claims[i - 1];
        const claim *second = &s->claims[i];
        if (compare_stems(first, second) == 0) {
            cli_print_error("%s and %s would both write %s%s", first->task->input,
                            second->task->input, first->path,
                            strcmp(first->path, second->path) != 0 ? ", but for letter case" : "");
            s->clash_count++;
        }
    }
}

static void note_overwrite(search *s, const claim *culprit, const char *input) {
    cli_print_error("the output of %s would overwrite the input %s", culprit->task->input, input);
    s->clash_count++;
}

static bool has_ending(const char *name, const char *endings) {
    const char *dot = name + cli_stem_length(name);
    return *dot == '.' && cli_find_word(dot + 1, strlen(dot + 1), endings) >= 0;
}

/* The length of the stem whose model might write a file of this name, or 0 if none would. */
static size_t owner_length(const cli_run *run, const char *name) {
    const bool gltf = run->format == MW_FORMAT_GLTF && cli_find(run, "embed") == NULL;
    const bool obj = run->format == MW_FORMAT_OBJ;
    const size_t stem = cli_stem_length(name);
    if (has_ending(name, mw_format_name(run->format)) || (gltf && has_ending(name, "bin")) ||
        (obj && has_ending(name, "mtl"))) {
        return stem;
    }
    size_t number = stem;
    while (number > 0 && isdigit((unsigned char)name[number - 1])) {
        number--;
    }
    const bool has_images = gltf || obj || run->format == MW_FORMAT_PLY;
    const bool numbered = number > 0 && number < stem && name[number - 1] == '_';
    return has_images && numbered && has_ending(name, "png|jpg|webp|ktx2|avif|dds|gif|bmp|tga|bin")
               ? number - 1
               : 0;
}

static bool find_overwrites_by_name(search *s) {
    for (size_t i = 0; i < s->folder->bystander_count; i++) {
        const cli_bystander *file = &s->folder->bystanders[i];
        const claim key = {.stem =
                               in_lower_case(file->name, owner_length(s->folder->run, file->name))};
        if (key.stem == NULL) {
            return false;
        }
        const claim *found = cli_search(&key, s->claims, s->claim_count, sizeof key, compare_stems);
        if (found != NULL) {
            note_overwrite(s, found, file->path);
        }
        free(key.stem);
    }
    return true;
}

static int compare_inputs(const void *a, const void *b) {
    return cli_compare_identities(&((const cli_task *)a)->stamp.identity,
                                  &((const cli_task *)b)->stamp.identity);
}

static bool find_overwrites_through_links(search *s) {
    const size_t count = s->folder->task_count;
    cli_task *inputs = calloc(count, sizeof *inputs);
    if (inputs == NULL) {
        return false;
    }
    memcpy(inputs, s->folder->tasks, count * sizeof *inputs);
    cli_sort(inputs, count, sizeof *inputs, compare_inputs);
    for (size_t i = 0; i < s->claim_count; i++) {
        const cli_task key = {.stamp = cli_stamp_of(s->claims[i].path)};
        const cli_task *found = cli_search(&key, inputs, count, sizeof key, compare_inputs);
        if (found != NULL && key.stamp.size >= 0) {
            note_overwrite(s, &s->claims[i], found->input);
        }
    }
    free(inputs);
    return true;
}

static bool find_all(search *s) {
    if (!list_claims(s) || !find_overwrites_by_name(s)) {
        return false;
    }

    /* An input that was found by its name would be found again. */
    const bool sound = s->clash_count > 0 || find_overwrites_through_links(s);
    find_shared_outputs(s);
    return sound;
}

/* On a system that lacks the locale, only ASCII letters have a case. */
bool cli_find_clashes(const cli_folder *folder, size_t *count) {
    locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    locale_t before = uselocale(unicode);
    search s = {.folder = folder};
    const bool sound = folder->task_count == 0 || find_all(&s);
    uselocale(before);
    if (unicode != (locale_t)0) {
        freelocale(unicode);
    }
    for (size_t i = 0; i < s.claim_count; i++) {
        free(s.claims[i].stem);
        free(s.claims[i].path);
    }
    free(s.claims);
    *count = s.clash_count;
    return sound;
}
