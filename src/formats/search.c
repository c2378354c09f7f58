/* Lists the folders where a misplaced file may be, ranks the files there that have its name, and
 * takes the best that is acceptable. The "written" path is the one that the model gives. */
#include "formats/search.h"

#include "base/names.h"
#include "base/path.h"
#include "base/text.h"
#include "image/kinds.h"

#include <stdlib.h>

enum {
    LONGEST_SUFFIX = 8,  /* of the written path's last folders, that are tried */
    MAX_FOLDERS = 65536, /* that one traversal visits */
    MAX_REPORTED = 256,  /* of those, the nearest are reported to `on_file` */
    STEP_UP = 1024       /* the distance to a parent, which outweighs any depth below */
};

/* The file endings of all image kinds in order of preference, and then NULL. */
static const char *image_ending(size_t index) {
    const mwi_image_kind *kind = mwi_image_kinds;
    while (kind->mime_type != NULL && index > (kind->endings[1] != NULL)) {
        index -= 1U + (kind->endings[1] != NULL);
        kind++;
    }
    return kind->mime_type != NULL ? kind->endings[index] : NULL;
}

typedef struct candidate {
    const char *path;
    size_t ending;       /* 0 for the one that was written, and then by the list */
    size_t suffix;       /* how many folders it has in common with the end of the written path */
    bool named_as_model; /* its folder is named after the model */
    size_t distance;     /* of its folder */
    bool respelled;
} candidate;

typedef struct searcher {
    mwi_source *source;
    mwi_folders *folders;
    const mwi_search *wanted;
    const char *name;
    const char *model_stem;
    mwi_search_folders suffixes;
    MWI_LIST(candidate) candidates;
} searcher;

static const char *const ancestors[MWI_FOLDERS_ABOVE + 1] = {"", "..", "../.."};

static void add_folder(const searcher *s, mwi_search_folders *places, const char *path,
                       size_t distance) {
    mwi_search_folder *place = path != NULL ? MWI_PUSH(s->source->job, places) : NULL;
    if (place != NULL) {
        *place = (mwi_search_folder){path, distance, NULL};
    }
}

/* Lists a folder if the model may reach it, unless a link has led this traversal there before. */
static void visit(const searcher *s, mwi_search_folder *place, unsigned walk) {
    mwi_folder *folder = mwi_folders_get(s->folders, place->path);
    if (folder != NULL && folder->walk != walk &&
        mwi_reach_access(&s->source->reach, folder->real_path, true) != MWI_ACCESS_NONE) {
        folder->walk = walk;
        place->listing = mwi_folders_list(s->folders, place->path);
    }
}

/* Breadth-first traversal from the folders at `first` and after. It skips hidden folders. */
static void walk_down(const searcher *s, mwi_search_folders *places, size_t first, unsigned walk) {
    for (size_t i = first; i < places->count; i++) {
        visit(s, &places->items[i], walk);
        const mwi_search_folder parent = places->items[i];
        if (parent.listing != NULL && i < MAX_REPORTED) {
            mwi_folders_tell_absent(s->folders, parent.path, "");
        }
        for (size_t k = 0; parent.listing != NULL && k < parent.listing->entries.count; k++) {
            const mwi_entry *entry = &parent.listing->entries.items[k];
            if (entry->may_be_folder && entry->name[0] != '.' && places->count < MAX_FOLDERS) {
                add_folder(s, places, mwi_folders_join(s->folders, parent.path, entry->name),
                           parent.distance + 1);
            }
        }
    }
}

static const char *with_ending(const searcher *s, const char *name, size_t stem_length,
                               const char *ending) {
    mwi_text text = mwi_text_begin(s->source->job);
    mwi_text_add(&text, name, stem_length);
    mwi_text_format(&text, ".%s", ending);
    const char *whole = mwi_text_string(&text);
    const char *kept = mwi_folders_text(s->folders, whole, strlen(whole));
    mwi_text_free(&text);
    return kept;
}

/* File callbacks cannot list, so with them a folder is assumed to exist as it is spelled. */
static const char *find_folder(const searcher *s, const char *start, const char *steps) {
    if (!mwi_folders_can_list(s->folders)) {
        return mwi_folders_join(s->folders, start, steps);
    }
    const char *path = mwi_folders_respell(s->folders, start, steps);
    if (path == NULL) {
        mwi_folders_tell_absent(s->folders, mwi_folders_join(s->folders, start, steps), s->name);
    }
    return path;
}

/* How many of the model's folder and its ancestors to search. A root cuts off those above it. */
static size_t count_levels(const searcher *s) {
    const mwi_reach *reach = &s->source->reach;
    size_t levels = 1;
    while (levels <= MWI_FOLDERS_ABOVE && reach->above[levels - 1] != NULL &&
           (reach->root == NULL || mwi_path_is_within(reach->above[levels - 1], reach->root))) {
        levels++;
    }
    return levels;
}

static void add_texture_folders(const searcher *s, mwi_search_folders *places, size_t level) {
    const size_t distance = level * STEP_UP + 2;
    const mwi_listing *listing = mwi_folders_list(s->folders, ancestors[level]);
    for (size_t i = 0; listing != NULL && i < listing->entries.count; i++) {
        const mwi_entry *entry = &listing->entries.items[i];
        if (entry->may_be_folder && mwi_starts_with_texture_folder(entry->name)) {
            add_folder(s, places, mwi_folders_join(s->folders, ancestors[level], entry->name),
                       distance);
        }
    }
    for (size_t i = 0; listing != NULL && i < MWI_TEXTURE_FOLDER_COUNT; i++) {
        if (mwi_listing_find(listing, mwi_texture_folders[i]) == NULL) {
            mwi_folders_tell_absent(s->folders, ancestors[level], mwi_texture_folders[i]);
        }
    }
    for (size_t i = 0; !mwi_folders_can_list(s->folders) && i <= MWI_TEXTURE_FOLDER_COUNT; i++) {
        const char *name =
            i < MWI_TEXTURE_FOLDER_COUNT ? mwi_texture_folders[i] : "materials/textures";
        add_folder(s, places, mwi_folders_join(s->folders, ancestors[level], name), distance + i);
    }
}

/* The model's folder, its .fbm folder, and the texture folders with all below them. */
static void find_nearby(const searcher *s, mwi_search_folders *places) {
    const unsigned walk = ++s->source->walks;
    add_folder(s, places, "", 0);
    if (places->count > 0) {
        visit(s, places->items, walk);
    }
    const char *media = with_ending(s, s->model_stem, strlen(s->model_stem), "fbm");
    const char *path = find_folder(s, "", media);
    if (path == NULL) {
        mwi_folders_tell_absent(s->folders, "", media);
    }
    add_folder(s, places, path, 1);
    for (size_t level = 0; level < count_levels(s); level++) {
        add_texture_folders(s, places, level);
    }
    walk_down(s, places, 1, walk);
}

/* All below the root, from the model's folder outwards. */
static void find_under_root(const searcher *s, mwi_search_folders *places) {
    const char *root = s->source->reach.root;
    const unsigned walk = ++s->source->walks;
    const char *path = mwi_path_is_within(s->source->reach.own, root) ? "" : root;
    for (size_t level = 0; path != NULL; level++) {
        const size_t first = places->count;
        add_folder(s, places, path, level * STEP_UP);
        walk_down(s, places, first, walk);
        const mwi_folder *top = mwi_folders_get(s->folders, path);
        const bool goes_on = top != NULL && strlen(top->real_path) > strlen(root);
        path = goes_on ? mwi_folders_join(s->folders, path, "..") : NULL;
    }
}

/* The written folder and its suffixes: a/b/c, b/c and c. */
static void find_suffixes(searcher *s) {
    const char *written = s->wanted->written;
    const size_t length = (size_t)(s->name - written);
    const char *folder = mwi_folders_text(s->folders, written, length);
    if (folder == NULL || length == 0) {
        return;
    }
    if (!mwi_path_is_absolute(folder)) {
        add_folder(s, &s->suffixes, find_folder(s, "", folder), 0);
    } else if (mwi_path_has_root(folder) && folder[1] != '/' &&
               mwi_path_why_unsafe(folder) == NULL) {
        add_folder(s, &s->suffixes, folder, 0);
    }
    size_t steps = 0;
    for (size_t at = length; at-- > 0 && steps < LONGEST_SUFFIX;) {
        if (folder[at] == '/' || (at > 0 && folder[at - 1] != '/')) {
            continue;
        }
        if (mwi_starts_with(folder + at, "../") || mwi_path_is_absolute(folder + at)) {
            break;
        }
        steps++;
        for (size_t level = 0; level < count_levels(s); level++) {
            add_folder(s, &s->suffixes, find_folder(s, ancestors[level], folder + at),
                       level * STEP_UP);
        }
    }
    const unsigned walk = ++s->source->walks;
    for (size_t i = 0; i < s->suffixes.count; i++) {
        visit(s, &s->suffixes.items[i], walk);
    }
}

/* Hashes the path component that ends before `*end`, and moves to its start. 0 if there is none. */
static uint64_t take_last_component(const char *path, const char **end) {
    while (*end > path && (*end)[-1] == '/') {
        --*end;
    }
    const char *last = *end;
    while (*end > path && (*end)[-1] != '/') {
        --*end;
    }
    return mwi_starts_with(*end, "../") ? 0
                                        : mwi_name_hash_in_any_case(*end, (size_t)(last - *end));
}

static size_t count_common_folders(const char *a, const char *b) {
    const char *ends[2] = {mwi_path_name(a), mwi_path_name(b)};
    size_t count = 0;
    for (uint64_t step; (step = take_last_component(a, &ends[0])) != 0; count++) {
        if (step != take_last_component(b, &ends[1])) {
            break;
        }
    }
    return count;
}

static void add_candidate(searcher *s, const mwi_search_folder *place, const char *name,
                          size_t ending) {
    const char *path = mwi_folders_join(s->folders, place->path, name);
    candidate *added = path != NULL ? MWI_PUSH(s->source->job, &s->candidates) : NULL;
    if (added != NULL) {
        const char *folder = mwi_path_name(place->path);
        const bool named_as_model =
            place->distance > 1 &&
            (mwi_names_alike_in_any_case(folder, s->model_stem) ||
             mwi_names_alike_in_any_case(folder, mwi_path_name(s->source->reach.own)));
        *added = (candidate){
            path,           ending,          count_common_folders(s->wanted->written, path),
            named_as_model, place->distance, strcmp(name, s->name) != 0};
    }
}

static void add_listed(searcher *s, const mwi_search_folder *place) {
    for (const mwi_entry *entry = NULL;
         (entry = mwi_listing_next(place->listing, s->name, entry)) != NULL;) {
        if (mwi_names_alike_in_any_case(entry->name, s->name)) {
            add_candidate(s, place, entry->name, 0);
            continue;
        }
        for (size_t i = 0; s->wanted->any_ending && image_ending(i) != NULL; i++) {
            if (mwi_path_has_ending(entry->name, image_ending(i))) {
                add_candidate(s, place, entry->name, i + 1);
            }
        }
    }
}

static void add_guesses(searcher *s, const mwi_search_folder *place) {
    add_candidate(s, place, s->name, 0);
    for (size_t i = 0; s->wanted->any_ending && image_ending(i) != NULL; i++) {
        add_candidate(s, place,
                      with_ending(s, s->name, mwi_path_stem_length(s->name), image_ending(i)),
                      i + 1);
    }
}

static void add_candidates(searcher *s, const mwi_search_folders *places) {
    for (size_t i = 0; i < places->count; i++) {
        if (places->items[i].listing != NULL) {
            add_listed(s, &places->items[i]);
            if (i < MAX_REPORTED && mwi_listing_find(places->items[i].listing, s->name) == NULL) {
                mwi_folders_tell_absent(s->folders, places->items[i].path, s->name);
            }
        } else if (!mwi_folders_can_list(s->folders)) {
            add_guesses(s, &places->items[i]);
        }
    }
}

static int compare_fit(const candidate *a, const candidate *b) {
    const size_t keys[][2] = {{a->ending > 0, b->ending > 0},
                              {b->suffix, a->suffix},
                              {b->named_as_model, a->named_as_model},
                              {a->distance, b->distance},
                              {a->ending, b->ending},
                              {a->respelled, b->respelled}};
    for (size_t i = 0; i < MWI_COUNT(keys); i++) {
        if (keys[i][0] != keys[i][1]) {
            return keys[i][0] < keys[i][1] ? -1 : 1;
        }
    }
    return 0;
}

static int compare_candidates(const void *a, const void *b) {
    const int fit = compare_fit(a, b);
    return fit != 0 ? fit : strcmp(((const candidate *)a)->path, ((const candidate *)b)->path);
}

static bool is_ambiguous(const searcher *s, size_t chosen) {
    const candidate *all = s->candidates.items;
    return mwi_folders_can_list(s->folders) && chosen + 1 < s->candidates.count &&
           compare_fit(&all[chosen], &all[chosen + 1]) == 0 &&
           strcmp(all[chosen].path, all[chosen + 1].path) != 0;
}

static mwi_found take_best(searcher *s) {
    const mwi_search *wanted = s->wanted;
    if (s->candidates.count > 0) {
        qsort(s->candidates.items, s->candidates.count, sizeof(candidate), compare_candidates);
    }
    for (size_t i = 0; i < s->candidates.count && mwi_ok(s->source->job); i++) {
        const candidate *each = &s->candidates.items[i];
        mwi_file_problem problem;
        mwi_blob *file = mwi_source_try(s->source, each->path, wanted->kind, &problem);
        if (wanted->accepts != NULL ? wanted->accepts(wanted->user, file, each->path, &problem)
                                    : file != NULL) {
            return (mwi_found){file, each->path, each->ending > 0, is_ambiguous(s, i)};
        }
    }
    s->candidates.count = 0;
    return (mwi_found){0};
}

static mwi_found search_nearby_then_root(searcher *s) {
    mwi_source *source = s->source;
    if (source->nearby.count == 0) {
        find_nearby(s, &source->nearby);
    }
    find_suffixes(s);
    add_candidates(s, &s->suffixes);
    add_candidates(s, &source->nearby);
    const mwi_found found = take_best(s);
    if (found.file != NULL || source->reach.root == NULL ||
        s->wanted->kind != MWI_REFERENCE_IMAGE || !mwi_folders_can_list(s->folders)) {
        return found;
    }
    if (source->under_root.count == 0) {
        find_under_root(s, &source->under_root);
    }
    add_candidates(s, &source->under_root);
    return take_best(s);
}

mwi_found mwi_source_search(mwi_source *source, const mwi_search *search) {
    searcher s = {source, &source->folders, search, .name = mwi_path_name(search->written)};
    mwi_file_problem problem;
    if (s.name[0] == '\0' || !mwi_source_prepare(source, &problem)) {
        return (mwi_found){0};
    }
    const char *model = mwi_path_name(mwi_name_or_empty(source->job->subject));
    s.model_stem = mwi_folders_text(s.folders, model, mwi_path_stem_length(model));
    const mwi_found found = s.model_stem != NULL ? search_nearby_then_root(&s) : (mwi_found){0};
    mwi_free(source->job->ctx, s.suffixes.items);
    mwi_free(source->job->ctx, s.candidates.items);
    return found;
}

void mwi_warn_of_substitute(mwi_job *job, const char *written, const mwi_found *found,
                            const mwi_file_problem *problem) {
    if (found->other_ending || found->is_ambiguous || problem->status != MW_ERROR_IO) {
        mwi_warn(job, "image-substituted", "\"%.100s\"%s stands in for the image \"%.100s\" (%s)",
                 found->path, found->is_ambiguous ? ", one of several of that name," : "", written,
                 problem->reason);
    }
}

const char *mwi_search_remedy(const mwi_source *source, const mwi_file_problem *problem) {
    if (problem->status != MW_ERROR_IO || source->folder == NULL || source->in_archive) {
        return "";
    }
    return source->opts->root != NULL
               ? "; put it anywhere below the --root folder"
               : "; put it beside the model, or give --root a folder to search";
}
