/* Chooses the names of side files, by the rules in the header, and writes them. */
#include "formats/side_files.h"

#include "base/file.h"
#include "base/json.h"
#include "base/path.h"
#include "base/unicode.h"
#include "formats/formats.h"
#include "formats/source.h"
#include "formats/word_reader.h"
#include "image/encode.h"
#include "image/kinds.h"
#include "scene/texels.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    NAME_ATTEMPTS = 100000
};

/* The model that an output will replace is scanned for the side files that it refers to. The
 * readers are not used: they would take as long as the conversion, and their search for images
 * finds files that the model does not own. A reference that is missed costs only a new name. */
typedef struct old_reference {
    const char *text;
    bool after_options; /* it is the rest of an MTL's line */
    bool shared;        /* the file that holds it is an input, and will go on needing it */
} old_reference;

typedef struct old_model {
    old_reference *references; /* in the output's arena */
    size_t count;
} old_model;

typedef struct scan {
    mwi_job *job; /* its errors and warnings are discarded */
    const mwi_output *output;
    old_model model;
} scan;

static mwi_blob *map_file(scan *s, const char *path) {
    mwi_file_problem problem;
    return mwi_file_read(s->job, path, MWI_FILE_MAP | MWI_FILE_IN_PARTS, &problem);
}

static const char *add_reference(scan *s, mwi_word word, old_reference reference) {
    mwi_arena *arena = s->output->arena;
    const char *text = mwi_arena_text(s->job, arena, word.text, word.length);
    old_reference *added =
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
        add_reference(s, (mwi_word){uri.bytes.items, length}, (old_reference){.shared = shared});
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
        const old_reference map = {.after_options = true,
                                   .shared = shared || mwi_output_must_keep(s->output, path)};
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
                               ? add_reference(s, rest, (old_reference){.shared = shared})
                               : NULL;
        if (name != NULL && name == mwi_path_name(name) && mwi_path_why_unsafe(name) == NULL) {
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
            add_reference(s, rest, (old_reference){.shared = shared});
        }
    }
}

/* Asset paths as we write them, each at the end of a line. */
static void scan_usda(scan *s, mwi_slice bytes, bool shared) {
    mwi_word_reader reader = mwi_word_reader_begin(NULL, bytes);
    for (mwi_word word; (word = mwi_word_next(&reader)).length > 0;) {
        const bool names_image = mwi_word_is(word, "asset") &&
                                 mwi_word_is(mwi_word_next_on_line(&reader), "inputs:file") &&
                                 mwi_word_is(mwi_word_next_on_line(&reader), "=");
        mwi_word path = mwi_word_rest_of_line(&reader);
        while (path.length > 2 && path.text[0] == '@' && path.text[path.length - 1] == '@') {
            path = (mwi_word){path.text + 1, path.length - 2};
        }
        if (names_image) {
            add_reference(s, path, (old_reference){.shared = shared});
        }
    }
}

/* A model that is missing or damaged has no references. */
static old_model scan_old_model(mwi_output *output) {
    mwi_job trial = mwi_job_trial(output->job);
    scan s = {.job = &trial, .output = output};
    mwi_blob *file = mwi_stamp_of(&trial, output->path).regular ? map_file(&s, output->path) : NULL;
    const mwi_slice bytes = mwi_blob_slice(file);
    const mwi_format *format = bytes.size > 0 ? mwi_format_by_content(bytes) : NULL;
    const mw_format id = format != NULL ? format->id : MW_FORMAT_UNKNOWN;
    const bool shared = mwi_output_must_keep(output, output->path);
    if (id == MW_FORMAT_GLTF) {
        scan_gltf(&s, bytes, shared);
    } else if (id == MW_FORMAT_OBJ) {
        scan_obj(&s, bytes, shared);
    } else if (id == MW_FORMAT_PLY) {
        scan_ply(&s, bytes, shared);
    } else if (id == MW_FORMAT_USDA) {
        scan_usda(&s, bytes, shared);
    }
    mwi_blob_release(file);
    mwi_job_abandon(output->job, &trial);
    return s.model;
}

/* Matches text like "-clamp on -bm 0.5 ./". A name may hold spaces, so any other word is part of
 * it. */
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

static bool refers_to(const old_reference *reference, const char *name) {
    const size_t length = strlen(reference->text);
    const size_t start = reference->after_options ? length - mwi_min(strlen(name), length) : 0;
    return mwi_path_equal(reference->text + start, name, SIZE_MAX) &&
           is_only_options(reference->text, start);
}

/* The reference to the file of this name in the same folder, or NULL. A shared one comes first. */
static const old_reference *find_reference(const old_model *model, const char *name) {
    const old_reference *found = NULL;
    for (size_t i = 0; i < model->count && (found == NULL || !found->shared); i++) {
        found = refers_to(&model->references[i], name) ? &model->references[i] : found;
    }
    return found;
}

typedef struct mwi_side_files {
    const char **image_names; /* NULL for those not yet written */
    old_model old_model;      /* read when a name is first found taken */
    bool has_old_model;
} mwi_side_files;

typedef enum name_decision {
    AVOID,
    WRITE,
    REUSE /* the file is there already */
} name_decision;

static bool begin_side_files(mwi_output *output) {
    mwi_job *job = output->job;
    if (output->arena == NULL && mwi_ok(job)) {
        mwi_output_watch(output, output->path);
        output->arena = mwi_arena_create(job, NULL);
        if (output->arena != NULL) {
            output->side_files = mwi_arena_alloc(job, output->arena, 1, sizeof(mwi_side_files));
        }
    }
    return output->side_files != NULL && mwi_ok(job);
}

static void emit_contents(const mwi_contents *contents, mwi_byte_sink *sink, void *sink_data) {
    if (contents->emit != NULL) {
        contents->emit(contents->source, sink, sink_data);
    } else {
        sink(sink_data, contents->source, (size_t)contents->size);
    }
}

typedef struct comparison {
    const uint8_t *at;
    bool equal;
} comparison;

static void compare_next(void *sink_data, const void *bytes, size_t size) {
    comparison *so_far = sink_data;
    if (so_far->equal && size > 0) {
        so_far->equal = memcmp(so_far->at, bytes, size) == 0;
        so_far->at += size;
    }
}

static bool has_contents(mwi_job *job, const char *path, const mwi_contents *contents) {
    mwi_file_problem problem;
    mwi_blob *file = mwi_file_read(job, path, MWI_FILE_MAP, &problem);
    comparison result = {mwi_blob_slice(file).data, file != NULL && file->size == contents->size};
    emit_contents(contents, compare_next, &result);
    mwi_blob_release(file);
    return result.equal;
}

static name_decision decide_existing(mwi_output *output, const char *path,
                                     const mwi_contents *contents) {
    mwi_side_files *all = output->side_files;
    if (!all->has_old_model) {
        all->old_model = scan_old_model(output);
        all->has_old_model = true;
    }
    const old_reference *reference = find_reference(&all->old_model, mwi_path_name(path));
    if (reference == NULL) {
        return AVOID;
    }

    /* A model saved over itself would otherwise leave a copy of each side file every time. */
    if (mwi_inputs_find(output->job, output->inputs, output->path) == MWI_INPUT_MODEL) {
        return has_contents(output->job, path, contents) ? REUSE : AVOID;
    }
    return reference->shared || mwi_output_must_keep(output, path) ? AVOID : WRITE;
}

/* What follows the folder in a side file's name. */
typedef struct side_name {
    const char *model; /* whose stem it starts with */
    char suffix[16];
    const char *ending;
    bool is_image;
    bool is_shared;
} side_name;

/* Writing the same bytes again keeps the file as new as its model, which build tools look for. */
static name_decision decide_shared(const mwi_output *output, const char *path,
                                   const mwi_contents *contents) {
    if (!has_contents(output->job, path, contents)) {
        return AVOID;
    }
    return mwi_output_must_keep(output, path) ? REUSE : WRITE;
}

/* A link is never written through, since what it leads to may serve other models. */
static name_decision decide(mwi_output *output, const char *path, const side_name *name,
                            const mwi_contents *contents) {
    switch (mwi_file_type_at(output->job, path)) {
    case MWI_FILE_TYPE_NONE:
        return strcmp(path, output->path) == 0 ||
                       mwi_inputs_sought(output->job, output->inputs, path, name->is_image)
                   ? AVOID
                   : WRITE;
    case MWI_FILE_TYPE_REGULAR:
        return name->is_shared ? decide_shared(output, path, contents)
                               : decide_existing(output, path, contents);
    default:
        return AVOID;
    }
}

static const char *candidate_path(mwi_output *output, const side_name *name, unsigned attempt) {
    mwi_text path = mwi_text_begin(output->job);
    const char *model = mwi_path_name(name->model);
    mwi_text_add(&path, output->path, (size_t)(mwi_path_name(output->path) - output->path));
    mwi_text_add(&path, model, mwi_path_stem_length(model));
    mwi_text_put(&path, name->suffix);
    if (attempt > 1) {
        mwi_text_format(&path, ".%u", attempt);
    }
    mwi_text_format(&path, ".%s", name->ending);
    const char *kept = mwi_arena_string(output->job, output->arena, mwi_text_string(&path));
    mwi_text_free(&path);
    return mwi_ok(output->job) ? kept : NULL;
}

static void add_to_output(void *output, const void *bytes, size_t size) {
    mwi_output_write(output, bytes, size);
}

static const char *save(mwi_output *output, const side_name *name, const mwi_contents *contents) {
    for (unsigned attempt = 1; attempt <= NAME_ATTEMPTS; attempt++) {
        const char *path = candidate_path(output, name, attempt);
        if (path == NULL) {
            return "";
        }
        mwi_output_watch(output, path);
        const name_decision found = decide(output, path, name, contents);
        if (found == REUSE) {
            output->reused_bytes += contents->size;
        } else if (found == WRITE && mwi_output_open(output, path, contents->size)) {
            emit_contents(contents, add_to_output, output);
        }
        if (found != AVOID) {
            return mwi_path_name(path);
        }
    }
    mwi_set_error(output->job, MW_ERROR_IO,
                  "cannot be written: every name for its .%s file is taken; choose another folder",
                  name->ending);
    return "";
}

const char *mwi_side_file_save(mwi_output *output, const char *ending, mwi_contents contents) {
    const side_name name = {.model = output->path, .ending = ending};
    return begin_side_files(output) ? save(output, &name, &contents) : "";
}

static const char *save_image(mwi_output *output, const mw_image *image, side_name name) {
    const mw_view bytes = mw_array_view(image->bytes);
    name.ending = mwi_image_ending(image->mime_type);
    name.is_image = true;
    return save(output, &name, &(mwi_contents){.source = bytes.data, .size = bytes.count});
}

const char *mwi_side_file_share_image(mwi_output *output, const mw_image *image,
                                      const char *model) {
    const mw_view bytes = mw_array_view(image->bytes);
    side_name name = {.model = model, .is_shared = true};
    snprintf(name.suffix, sizeof name.suffix, "_%08" PRIx32,
             (uint32_t)mwi_hash_bytes(bytes.data, bytes.count));
    return begin_side_files(output) ? save_image(output, image, name) : "";
}

/* False, with nothing written, if the image is not KTX2 that can be decoded. */
static bool save_ktx2_as_png(mwi_output *output, const mw_image *image, side_name name,
                             const char **saved) {
    mwi_job *job = output->job;
    mwi_pixels pixels;
    if (!mwi_same_string(image->mime_type, MWI_KTX2) ||
        mwi_pixels_decode(job, mwi_image_bytes(image), &pixels) != NULL) {
        return false;
    }
    mwi_blob *png = mwi_pixels_encode(job, &pixels, (mwi_encoding){MWI_CODEC_PNG, 0});
    mwi_free(job->ctx, pixels.rgba);
    name.ending = "png";
    name.is_image = true;
    *saved = png != NULL
                 ? save(output, &name, &(mwi_contents){.source = png->data, .size = png->size})
                 : "";
    mwi_blob_release(png);
    return true;
}

/* `plain` is for formats that know only PNG and JPEG. */
static const char *save_image_once(mwi_output *output, const mw_scene *scene, mw_index index,
                                   bool plain) {
    if (!begin_side_files(output)) {
        return "";
    }
    mwi_side_files *all = output->side_files;
    if (all->image_names == NULL) {
        all->image_names = mwi_arena_alloc(output->job, output->arena, scene->images.count,
                                           sizeof *all->image_names);
    }
    if (all->image_names == NULL) {
        return "";
    }
    const mw_image *image = &scene->images.items[index];
    const char **saved = &all->image_names[index];
    side_name name = {.model = output->path};
    snprintf(name.suffix, sizeof name.suffix, "_%u", index);
    if (*saved == NULL && !(plain && save_ktx2_as_png(output, image, name, saved))) {
        *saved = save_image(output, image, name);
    }
    return *saved;
}

const char *mwi_side_file_save_image(mwi_output *output, const mw_scene *scene, mw_index image) {
    return save_image_once(output, scene, image, false);
}

void mwi_side_file_write_image(mwi_output *output, const mw_scene *scene, mw_index image) {
    const char *name = save_image_once(output, scene, image, true);
    if (*name != '\0' && !mwi_path_has_ending(name, "png") && !mwi_path_has_ending(name, "jpg")) {
        mwi_warn(output->job, "image-unusable",
                 "image %u is neither PNG nor JPEG, and few readers will show it", image);
    }
}

void mwi_side_file_add_image_name(mwi_text *text, mwi_output *output, const mw_scene *scene,
                                  mw_index image) {
    mwi_text_put(text, save_image_once(output, scene, image, true));
}

/* Readers take a backslash for a folder's end, or to continue the line. */
static bool fits_on_a_line(const char *name) {
    for (const char *end = name + strlen(name); name < end;) {
        uint32_t character = 0;
        const size_t length = mwi_utf8_decode(name, (size_t)(end - name), &character);
        if (length > 0 && (mwi_is_control(character) || character == '\\')) {
            return false;
        }
        name += mwi_max(length, 1);
    }
    return true;
}

void mwi_side_file_begin_reference(mwi_text *text, const mwi_output *output) {
    const char *name = mwi_path_name(output->path);
    if (!fits_on_a_line(name)) {
        mwi_set_error(output->job, MW_ERROR_ARGUMENT,
                      "it must name the files beside it, and cannot if its own name has a control "
                      "character or a backslash");
    }
    /* The start could be read as white space, an option, a comment or a Windows drive. */
    const bool ambiguous = strchr(" -#", name[0]) != NULL || mwi_path_is_absolute(name);
    mwi_text_put(text, ambiguous ? " ./" : " ");
}
