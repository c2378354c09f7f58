/* The readers are not used: they would take as long as the conversion, and their search for images
 * finds files that the model does not own. A reference that is missed costs only a new name. */
#include "formats/old_model.h"

#include "base/file.h"
#include "base/json.h"
#include "base/path.h"
#include "formats/formats.h"
#include "formats/uri.h"
#include "formats/word_reader.h"

typedef struct scan {
    mwi_job *job; /* a trial */
    const mwi_output *output;
    mwi_old_model model;
} scan;

static mwi_blob *map_file(scan *s, const char *path) {
    mwi_file_problem problem;
    return mwi_file_read(s->job, path, MWI_FILE_MAP | MWI_FILE_IN_PARTS, &problem);
}

static const char *add_reference(scan *s, mwi_word word, mwi_old_reference reference) {
    mwi_arena *arena = s->output->arena;
    const char *text = mwi_arena_text(s->job, arena, word.text, word.length);
    mwi_old_reference *added =
        text != NULL ? MWI_APPEND(s->job, arena, s->model.references, s->model.count) : NULL;
    if (added == NULL) {
        return NULL;
    }
    *added = reference;
    added->text = mwi_starts_with(text, "./") ? text + 2 : text;
    return added->text;
}

static void add_uri(scan *s, const mwi_json *json, mwi_json_value *value, bool shared) {
    if (value == NULL || value->type != MWI_JSON_STRING ||
        mwi_uri_is_data(json->text + value->offset, value->size)) {
        return;
    }
    mwi_text uri = mwi_text_begin(s->job);
    mwi_json_unescape(json, value, &uri);
    if (uri.bytes.count > 0) {
        const size_t length = mwi_uri_decode(uri.bytes.items, uri.bytes.count, uri.bytes.items);
        add_reference(s, (mwi_word){uri.bytes.items, length},
                      (mwi_old_reference){.shared = shared});
    }
    mwi_text_free(&uri);
}

static void scan_gltf(scan *s, mwi_slice bytes, bool shared) {
    static const char *const lists[] = {"buffers", "images"};
    const mwi_word_reader text = mwi_word_reader_begin(NULL, bytes);
    mwi_json json = {0};
    mwi_json_value *root = mwi_json_parse(s->job, &json, text.at, (size_t)(text.end - text.at), 0);
    root = mwi_json_expect(&json, root, MWI_JSON_OBJECT);
    for (size_t i = 0; i < MWI_COUNT(lists); i++) {
        mwi_json_value *list =
            mwi_json_expect(&json, mwi_json_peek(&json, root, lists[i]), MWI_JSON_ARRAY);
        MWI_JSON_EACH (element, list) {
            mwi_json_value *object = mwi_json_expect(&json, element, MWI_JSON_OBJECT);
            add_uri(s, &json, mwi_json_peek(&json, object, "uri"), shared);
        }
    }
    mwi_json_free(&json);
}

static bool is_map_keyword(mwi_word word) {
    static const char *const others[] = {"norm", "bump", "disp", "decal", "refl"};
    return (word.length > 4 && mwi_word_is((mwi_word){word.text, 4}, "map_")) ||
           mwi_word_is_among(word, others, MWI_COUNT(others));
}

static void scan_mtl(scan *s, const char *name, bool shared) {
    char *folder = mwi_path_folder(s->job, s->output->path);
    char *path = folder != NULL ? mwi_path_join(s->job, folder, name) : NULL;
    mwi_blob *file = path != NULL ? map_file(s, path) : NULL;
    if (file != NULL && file->size > 0) {
        const mwi_old_reference map = {.after_options = true,
                                       .shared = shared || mwi_output_must_spare(s->output, path)};
        mwi_word_reader reader = mwi_word_reader_begin(NULL, mwi_blob_slice(file));
        for (mwi_word word; (word = mwi_word_next(&reader)).length > 0;) {
            const mwi_word rest = mwi_word_rest_of_line(&reader);
            if (is_map_keyword(word)) {
                add_reference(s, rest, map);
            }
        }
    }
    mwi_blob_release(file);
    mwi_free(s->job->ctx, path);
    mwi_free(s->job->ctx, folder);
}

/* Exporters name their libraries before the first vertex. */
static void scan_obj(scan *s, mwi_slice bytes, bool shared) {
    mwi_word_reader reader = mwi_word_reader_begin(NULL, bytes);
    for (mwi_word word; (word = mwi_word_next(&reader)).length > 0 && !mwi_word_is(word, "v");) {
        const mwi_word rest = mwi_word_rest_of_line(&reader);
        const char *name = mwi_word_is(word, "mtllib")
                               ? add_reference(s, rest, (mwi_old_reference){.shared = shared})
                               : NULL;
        if (name != NULL && name == mwi_path_name(name)) {
            scan_mtl(s, name, shared);
        }
    }
}

static void scan_ply(scan *s, mwi_slice bytes, bool shared) {
    mwi_word_reader reader = mwi_word_reader_begin(NULL, bytes);
    for (mwi_word word;
         (word = mwi_word_next(&reader)).length > 0 && !mwi_word_is(word, "end_header");) {
        const bool names_image = mwi_word_is(word, "comment") &&
                                 mwi_word_is(mwi_word_next_on_line(&reader), "TextureFile");
        const mwi_word rest = mwi_word_rest_of_line(&reader);
        if (names_image) {
            add_reference(s, rest, (mwi_old_reference){.shared = shared});
        }
    }
}

mwi_old_model mwi_old_model_read(mwi_output *output) {
    mwi_job trial = mwi_job_trial(output->job);
    scan s = {.job = &trial, .output = output};
    mwi_blob *file = mwi_stamp_of(&trial, output->path).regular ? map_file(&s, output->path) : NULL;
    const mwi_slice bytes = mwi_blob_slice(file);
    const mwi_format *format = bytes.size > 0 ? mwi_format_by_content(bytes) : NULL;
    const mw_format id = format != NULL ? format->id : MW_FORMAT_UNKNOWN;
    const bool shared = mwi_output_must_spare(output, output->path);
    if (id == MW_FORMAT_GLTF) {
        scan_gltf(&s, bytes, shared);
    } else if (id == MW_FORMAT_OBJ) {
        scan_obj(&s, bytes, shared);
    } else if (id == MW_FORMAT_PLY) {
        scan_ply(&s, bytes, shared);
    }
    mwi_blob_release(file);
    mwi_job_abandon(output->job, &trial);
    return s.model;
}

/* Such as "-clamp on -bm 0.5 ./". A name may hold spaces, so any other word is a part of it. */
static bool is_only_options(const char *text, size_t length) {
    static const char *const switches[] = {"on", "off"};
    static const char *const take_a_word[] = {"-imfchan", "-type"};
    if (length >= 2 && memcmp(text + length - 2, "./", 2) == 0) {
        length -= 2;
    }
    if (length > 0 && (text[0] != '-' || text[length - 1] != ' ')) {
        return false;
    }
    mwi_word_reader reader = {.start = text, .at = text, .end = text + length};
    for (mwi_word word; (word = mwi_word_next(&reader)).length > 0;) {
        const bool is_number = strspn(word.text, "0123456789.e+-") >= word.length;
        if (word.text[0] != '-' && !is_number &&
            !mwi_word_is_among(word, switches, MWI_COUNT(switches))) {
            return false;
        }
        if (mwi_word_is_among(word, take_a_word, MWI_COUNT(take_a_word))) {
            mwi_word_next(&reader);
        }
    }
    return true;
}

static bool refers_to(const mwi_old_reference *reference, const char *name) {
    const size_t length = strlen(reference->text);
    const size_t start = reference->after_options ? length - mwi_min(strlen(name), length) : 0;
    return strcmp(reference->text + start, name) == 0 && is_only_options(reference->text, start);
}

const mwi_old_reference *mwi_old_model_find(const mwi_old_model *model, const char *name) {
    const mwi_old_reference *found = NULL;
    for (size_t i = 0; i < model->count && (found == NULL || !found->shared); i++) {
        found = refers_to(&model->references[i], name) ? &model->references[i] : found;
    }
    return found;
}
