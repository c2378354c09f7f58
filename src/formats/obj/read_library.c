/* Finding and reading .mtl files. Only the materials that faces use are read. */
#include "base/names.h"
#include "base/number.h"
#include "base/path.h"
#include "base/text.h"
#include "base/unicode.h"
#include "formats/obj/library.h"
#include "formats/search.h"

/* The first definition that matches a used name when case is ignored. It is used if no definition
 * matches exactly. */
typedef struct caseless_match {
    bool found;
    mwi_mtl_material material;
} caseless_match;

typedef struct library_reader {
    mwi_obj_importer *im;
    mwi_job *job;
    mwi_bitmaps bitmaps;
    bool *defined; /* for each of the scene's materials */
    MWI_LIST(caseless_match) matches;
    mwi_map matches_by_name;
    mwi_map files_read;
    const char *path; /* of the file being read */
    mwi_mtl_material material;
    mw_index index;        /* of that material in the scene, or MW_NONE when it is not wanted */
    caseless_match *match; /* the inexact match that it defines, or NULL */
} library_reader;

static const struct {
    const char *value;
    const char *maps[2];
} keywords[MWI_MTL_INPUT_COUNT] = {
    [MWI_MTL_AMBIENT] = {"Ka", {"map_Ka"}},
    [MWI_MTL_DIFFUSE] = {"Kd", {"map_Kd"}},
    [MWI_MTL_SPECULAR] = {"Ks", {"map_Ks"}},
    [MWI_MTL_EMISSIVE] = {"Ke", {"map_Ke"}},
    [MWI_MTL_SHININESS] = {"Ns", {"map_Ns"}},
    [MWI_MTL_OPACITY] = {"d", {"map_d", "map_opacity"}},
    [MWI_MTL_TRANSPARENCY] = {"Tr", {"map_Tr"}},
    [MWI_MTL_FILTER] = {"Tf", {NULL}},
    [MWI_MTL_IOR] = {"Ni", {NULL}},
    [MWI_MTL_MODEL] = {"illum", {NULL}},
    [MWI_MTL_ROUGHNESS] = {"Pr", {"map_Pr"}},
    [MWI_MTL_METALLIC] = {"Pm", {"map_Pm"}},
    [MWI_MTL_SHEEN] = {"Ps", {NULL}},
    [MWI_MTL_COAT] = {"Pc", {NULL}},
    [MWI_MTL_COAT_ROUGHNESS] = {"Pcr", {NULL}},
    [MWI_MTL_NORMAL] = {NULL, {"norm", "map_Kn"}},
    [MWI_MTL_BUMP] = {NULL, {"bump", "map_bump"}},
    [MWI_MTL_REFLECTION] = {NULL, {"refl", "map_refl"}},
};

/* Exporters write these for every material, mostly with values that change nothing. */
static const char *const ignored_keywords[] = {"Km", "sharpness", "aniso", "anisor", "map_aat"};

static bool looks_numeric(mwi_word word) {
    bool numeric = word.length > 0;
    bool has_digit = false;
    for (size_t i = 0; i < word.length; i++) {
        has_digit |= mwi_is_digit(word.text[i]);
        numeric &= mwi_is_digit(word.text[i]) || strchr("+-.,eE", word.text[i]) != NULL;
    }
    return numeric && has_digit;
}

/* Reads up to `most` numbers, and stops before any other word. */
static size_t read_numbers(mwi_word_reader *line, double *out, size_t most) {
    size_t count = 0;
    for (mwi_word_reader ahead = *line; count < most; count++, *line = ahead) {
        const mwi_word word = mwi_obj_next_word(&ahead);
        double value = 0;
        if (!looks_numeric(word) || !mwi_word_to_number(&ahead, word, &value) || !isfinite(value)) {
            break;
        }
        out[count] = value;
    }
    return count;
}

static bool is_color(const double values[3]) {
    bool within = true;
    for (size_t i = 0; i < 3; i++) {
        within &= values[i] >= 0 && values[i] <= 1;
    }
    return within;
}

static void read_value(library_reader *r, mwi_word_reader *line, mwi_mtl_input input) {
    mwi_word_reader ahead = *line;
    const mwi_word first = mwi_obj_next_word(&ahead);
    if (mwi_word_is(first, "-halo")) {
        *line = ahead;
    }
    double numbers[3];
    const size_t count = read_numbers(line, numbers, 3);
    const mwi_word next = mwi_obj_next_word(line);
    const bool takes_color = input == MWI_MTL_AMBIENT || input == MWI_MTL_DIFFUSE ||
                             input == MWI_MTL_SPECULAR || input == MWI_MTL_EMISSIVE ||
                             input == MWI_MTL_FILTER;
    if (count == 0 || (takes_color && count < 3 && next.length > 0)) {
        mwi_obj_warn(line, "material-approximated", "is not a plain number, and is left out", next);
        return;
    }
    for (size_t i = 0; i < 3; i++) {
        r->material.values[input][i] = numbers[count < 3 ? 0 : i];
    }
    r->material.has_value[input] = true;
    if (input == MWI_MTL_DIFFUSE && !is_color(r->material.values[input])) {
        mwi_obj_warn(line, "value-mended",
                     "begins a colour that is not from 0 to 1, and was clamped", first);
    }
}

static bool is_last_word(mwi_word_reader line) {
    return mwi_word_next_on_line(&line).length == 0;
}

/* An unknown option has an unknown number of arguments. The last word is always the file's name. */
static void skip_unknown_option(mwi_word_reader *line) {
    for (mwi_word_reader ahead = *line;; *line = ahead) {
        const mwi_word word = mwi_word_next_on_line(&ahead);
        if (is_last_word(ahead) || (word.text[0] == '-' && !looks_numeric(word))) {
            return;
        }
    }
}

static void read_option(mwi_word_reader *line, mwi_word option, mwi_mtl_map *map) {
    static const char *const idle[] = {"-blendu", "-blendv", "-cc", "-texres", "-boost", "-type"};
    double numbers[3] = {0, 0, 0};
    bool dropped = false;
    if (mwi_word_is(option, "-o")) {
        read_numbers(line, map->offset, 3);
    } else if (mwi_word_is(option, "-s")) {
        read_numbers(line, map->scale, 3);
    } else if (mwi_word_is(option, "-bm")) {
        read_numbers(line, &map->strength, 1);
    } else if (mwi_word_is(option, "-clamp")) {
        map->clamp = mwi_word_is(mwi_word_next_on_line(line), "on");
    } else if (mwi_word_is(option, "-imfchan")) {
        map->channel = (char)(mwi_word_next_on_line(line).text[0] | 0x20);
    } else if (mwi_word_is(option, "-mm")) {
        const size_t count = read_numbers(line, numbers, 2);
        dropped = numbers[0] != 0 || (count == 2 && numbers[1] != 1);
    } else if (mwi_word_is(option, "-t")) {
        read_numbers(line, numbers, 3);
        dropped = numbers[0] != 0 || numbers[1] != 0;
    } else if (mwi_word_is_among(option, idle, MWI_COUNT(idle))) {
        mwi_word_next_on_line(line);
    } else {
        skip_unknown_option(line);
        dropped = true;
    }
    if (dropped) {
        mwi_obj_warn(line, "material-approximated", "is an option that glTF's textures lack",
                     option);
    }
}

static mwi_word without_quotes(mwi_word word) {
    const bool quoted = word.length > 2 && word.text[0] == '"' && word.text[word.length - 1] == '"';
    return quoted ? (mwi_word){word.text + 1, word.length - 2} : word;
}

/* A map's path starts from the .mtl's folder. */
static const char *map_path(const library_reader *r, mwi_word written) {
    mwi_arena *arena = r->im->scene->arena;
    const char *name = mwi_obj_copy_name(r->job, arena, without_quotes(written));
    const size_t folder = (size_t)(mwi_path_name(r->path) - r->path);
    if (name == NULL || folder == 0 || mwi_path_is_absolute(name)) {
        return name;
    }
    mwi_text path = mwi_text_begin(r->job);
    mwi_text_add(&path, r->path, folder);
    mwi_text_put(&path, name);
    name = mwi_arena_string(r->job, arena, mwi_text_string(&path));
    mwi_text_free(&path);
    return name;
}

static void read_map(library_reader *r, mwi_word_reader *line, mwi_mtl_input input) {
    mwi_mtl_map *map = &r->material.maps[input];
    *map = (mwi_mtl_map){.scale = {1, 1, 1}, .strength = 1};
    for (;;) {
        mwi_word_reader ahead = *line;
        const mwi_word word = mwi_word_next_on_line(&ahead);
        if (is_last_word(ahead) || word.text[0] != '-') {
            break;
        }
        *line = ahead;
        read_option(line, word, map);
    }
    map->path = map_path(r, mwi_word_rest_of_line(line));
}

static bool is_keyword(mwi_word word, const char *keyword) {
    return keyword != NULL && mwi_word_is(word, keyword);
}

static void read_input(library_reader *r, mwi_word_reader *line, mwi_word keyword) {
    for (mwi_mtl_input i = 0; i < MWI_MTL_INPUT_COUNT; i++) {
        if (is_keyword(keyword, keywords[i].value)) {
            read_value(r, line, i);
            return;
        }
        if (is_keyword(keyword, keywords[i].maps[0]) || is_keyword(keyword, keywords[i].maps[1])) {
            read_map(r, line, i);
            return;
        }
    }
    if (!mwi_word_is_among(keyword, ignored_keywords, MWI_COUNT(ignored_keywords))) {
        mwi_obj_warn(line, "material-approximated", "has no place in glTF, and is left out",
                     keyword);
    }
}

static void finish_material(library_reader *r) {
    if (r->index != MW_NONE) {
        mwi_mtl_convert(&r->bitmaps, &r->material, &r->im->scene->materials.items[r->index]);
        r->defined[r->index] = true;
    }
    if (r->match != NULL) {
        *r->match = (caseless_match){true, r->material};
    }
    r->index = MW_NONE;
    r->match = NULL;
    r->material = (mwi_mtl_material){.dialect = r->material.dialect};
}

static uint64_t caseless_key(const char *name) {
    return mwi_name_hash_in_any_case(name, strlen(name));
}

static caseless_match *find_match(const library_reader *r, const char *name) {
    const mw_index index =
        name != NULL ? mwi_map_get(&r->matches_by_name, caseless_key(name)) : MW_NONE;
    return index != MW_NONE ? &r->matches.items[index] : NULL;
}

static bool prepare_matches(library_reader *r) {
    const mw_scene *scene = r->im->scene;
    for (size_t i = 0; i < scene->materials.count && mwi_ok(r->job); i++) {
        const char *name = scene->materials.items[i].name;
        if (find_match(r, name) == NULL && MWI_PUSH(r->job, &r->matches) != NULL) {
            mwi_map_set(r->job, &r->matches_by_name, caseless_key(name),
                        (mw_index)r->matches.count - 1);
        }
    }
    return mwi_ok(r->job);
}

/* If a name is defined twice, the first definition is used. */
static void start_material(library_reader *r, mwi_word_reader *line) {
    finish_material(r);
    const char *name = mwi_obj_copy_name(r->job, r->im->scene->arena, mwi_word_rest_of_line(line));
    const mw_index index = name != NULL ? mwi_obj_find_material(r->im, name) : MW_NONE;
    r->index = index != MW_NONE && !r->defined[index] ? index : MW_NONE;
    caseless_match *match = find_match(r, name);
    r->match = match != NULL && !match->found ? match : NULL;
}

/* Its messages name the .mtl, so it has a job of its own. */
static void read_file(library_reader *r, mwi_blob *file, const char *path) {
    mwi_job job = mwi_job_begin(r->im->job->ctx, path);
    mwi_slice text = {0};
    r->job = &job;
    r->path = path;
    if (mwi_text_decode(&job, mwi_blob_slice(file), &text) &&
        mwi_obj_normalize_lines(&job, &text)) {
        mwi_word_reader lines = mwi_word_reader_begin(&job, text);
        r->material.dialect = mwi_mtl_dialect_of(lines);
        while (lines.at < lines.end && mwi_ok(&job)) {
            mwi_word_reader line = mwi_obj_next_line(&lines);
            const mwi_word keyword = mwi_obj_next_word(&line);
            if (mwi_word_is(keyword, "newmtl")) {
                start_material(r, &line);
            } else if (!mwi_is_ascii(keyword.text, keyword.length)) {
                mwi_word_unexpected(&line, keyword, "a statement of MTL, such as newmtl or Kd");
            } else if (keyword.length > 0 && (r->index != MW_NONE || r->match != NULL)) {
                read_input(r, &line, keyword);
            }
        }
        finish_material(r);
    }
    mwi_blob_release(text.blob);
    mwi_job_absorb(r->im->job, &job);
    r->job = r->im->job;
}

/* Opens the library at its path, or else searches nearby folders for its name. */
static bool try_file(library_reader *r, mwi_word written, mwi_file_problem *problem) {
    mwi_source *source = r->im->source;
    const char *name = mwi_obj_copy_name(r->job, r->im->scene->arena, without_quotes(written));
    char *path = name != NULL ? mwi_copy_string(r->job, name, strlen(name)) : NULL;
    if (path == NULL) {
        return false;
    }
    mwi_found found = {.path = mwi_path_straighten(path)};
    found.file = mwi_source_open(source, path, MWI_REFERENCE_DATA, problem);
    if (found.file == NULL) {
        found =
            mwi_source_search(source, &(mwi_search){.written = path, .kind = MWI_REFERENCE_DATA});
    }
    const uint64_t key = mwi_pointer_key(found.file);
    if (found.file != NULL && mwi_map_get(&r->files_read, key) == MW_NONE &&
        mwi_map_set(r->job, &r->files_read, key, 0)) {
        read_file(r, found.file, found.path);
    }
    mwi_free(r->job->ctx, path);
    return found.file != NULL;
}

/* The line is one name that may have spaces, or several names. */
static bool read_named(library_reader *r, mwi_word_reader line, mwi_file_problem *problem) {
    mwi_word_reader words = line;
    if (try_file(r, mwi_word_rest_of_line(&line), problem)) {
        return true;
    }
    bool all_found = true;
    mwi_file_problem other = {MW_OK, ""};
    for (mwi_word word; (word = mwi_obj_next_word(&words)).length > 0;) {
        const bool found = try_file(r, word, &other);
        if (!found && other.status == MW_ERROR_DENIED) {
            *problem = other;
        }
        all_found &= found;
    }
    return all_found;
}

/* Tries MODEL.mtl, since people rename both files without updating the mtllib line. */
static bool read_beside_model(library_reader *r) {
    const char *model = mwi_path_name(mwi_name_or_empty(r->job->subject));
    mwi_text name = mwi_text_begin(r->job);
    mwi_text_add(&name, model, mwi_path_stem_length(model));
    mwi_text_put(&name, ".mtl");
    mwi_file_problem problem;
    const bool found = try_file(r, (mwi_word){mwi_text_string(&name), name.bytes.count}, &problem);
    mwi_text_free(&name);
    return found;
}

static void read_all(library_reader *r) {
    const mwi_obj_importer *im = r->im;
    for (size_t i = 0; i < im->libraries.count && mwi_ok(r->job); i++) {
        mwi_word_reader line = im->libraries.items[i];
        mwi_file_problem problem = {MW_OK, ""};
        if (read_named(r, line, &problem)) {
            continue;
        }
        const bool replaced = read_beside_model(r);
        if (problem.status == MW_ERROR_DENIED) {
            mwi_warn(r->job, "material-missing", "the material file \"%s\" was not read: %s",
                     mwi_word_show(mwi_word_rest_of_line(&line)).text, problem.reason);
        } else if (!replaced) {
            mwi_warn(r->job, "material-missing", "the material file \"%s\" is missing: %s",
                     mwi_word_show(mwi_word_rest_of_line(&line)).text, problem.reason);
        }
    }
    if (im->libraries.count == 0) {
        read_beside_model(r);
    }
}

bool mwi_obj_read_libraries(mwi_obj_importer *im) {
    const size_t count = im->scene->materials.count;
    library_reader r = {.im = im,
                        .job = im->job,
                        .bitmaps = {.source = im->source, .scene = im->scene},
                        .defined = mwi_alloc_zeroed(im->job, count, sizeof(bool)),
                        .index = MW_NONE};
    if (r.defined == NULL) {
        return false;
    }
    if (count > 0 && prepare_matches(&r)) {
        read_all(&r);
    }
    for (size_t i = 0; i < count && mwi_ok(im->job); i++) {
        mw_material *material = &im->scene->materials.items[i];
        const caseless_match *match = find_match(&r, material->name);
        if (!r.defined[i] && match != NULL && match->found) {
            mwi_mtl_convert(&r.bitmaps, &match->material, material);
        } else if (!r.defined[i]) {
            mwi_warn(im->job, "material-missing", "material \"%.160s\" is not defined, and is grey",
                     material->name);
            mwi_mtl_convert(&r.bitmaps, &(mwi_mtl_material){.dialect = MWI_MTL_PLAIN}, material);
        }
    }
    mwi_bitmaps_free(&r.bitmaps);
    mwi_map_free(im->job->ctx, &r.files_read);
    mwi_map_free(im->job->ctx, &r.matches_by_name);
    mwi_free(im->job->ctx, r.matches.items);
    mwi_free(im->job->ctx, r.defined);
    return mwi_ok(im->job);
}
