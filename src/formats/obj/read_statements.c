/* The statements between the faces, in order: they say which node and material each face has.
 * A node or a material is made when a face first needs it. */
#include "base/number.h"
#include "base/sizes.h"
#include "base/text.h"
#include "base/unicode.h"
#include "formats/obj/document.h"
#include "scene/nodes.h"

#include <inttypes.h>

typedef struct state {
    mwi_obj_importer *im;
    mwi_word object_name;
    mwi_word group_name;
    mwi_word material_name;
    uint32_t smoothing_group;
    mw_index object_node;     /* of the latest `o`, once it has been made */
    mwi_map objects_by_group; /* since then */
    size_t faces_done;
} state;

static const char *const free_form_words[] = {"vp",   "cstype", "deg",  "bmat", "step",
                                              "curv", "curv2",  "surf", "parm", "trim",
                                              "hole", "scrv",   "sp",   "end",  "con"};

/* Display and rendering attributes of Wavefront's own software, which glTF cannot express. */
static const char *const display_keywords[] = {"mg",     "bevel",      "c_interp", "d_interp",
                                               "lod",    "ctech",      "stech",    "usemap",
                                               "maplib", "shadow_obj", "trace_obj"};

static uint64_t hash_of(mwi_word word) {
    return mwi_hash_bytes(word.length > 0 ? word.text : "", word.length);
}

mw_index mwi_obj_find_material(const mwi_obj_importer *im, const char *name) {
    return mwi_map_get(&im->materials_by_name, mwi_hash_bytes(name, strlen(name)));
}

static mw_index current_material(state *now) {
    mwi_obj_importer *im = now->im;
    const char *name = mwi_obj_copy_name(im->job, im->scene->arena, now->material_name);
    const mw_index known = name != NULL ? mwi_obj_find_material(im, name) : MW_NONE;
    if (name == NULL || known != MW_NONE) {
        return known;
    }
    mw_material *material = MWI_PUSH(im->job, &im->scene->materials);
    if (material == NULL) {
        return MW_NONE;
    }
    *material = mwi_default_material();
    material->name = name;
    const mw_index index = (mw_index)im->scene->materials.count - 1;
    mwi_map_set(im->job, &im->materials_by_name, mwi_hash_bytes(name, strlen(name)), index);
    return index;
}

static mw_index add_node(const state *now, mw_index parent, mwi_word name) {
    mwi_job *job = now->im->job;
    mw_scene *scene = now->im->scene;
    const mw_index node = mwi_node_add(job, scene);
    if (node == MW_NONE) {
        return MW_NONE;
    }
    scene->nodes.items[node].name = mwi_obj_copy_name(job, scene->arena, name);
    if (parent != MW_NONE) {
        mwi_node_link(scene, parent, node);
    } else {
        mwi_scene_add_root(job, scene, node);
    }
    return node;
}

/* A group is a child of its object. One that comes back later in that object is the same node. */
static mwi_obj_object *current_object(state *now) {
    mwi_obj_importer *im = now->im;
    const mw_index known = mwi_map_get(&now->objects_by_group, hash_of(now->group_name));
    if (known != MW_NONE) {
        return &im->objects.items[known];
    }
    const bool grouped = now->group_name.length > 0;
    if (now->object_node == MW_NONE && (now->object_name.length > 0 || !grouped)) {
        now->object_node = add_node(now, MW_NONE, now->object_name);
    }
    const mw_index parent = now->object_name.length > 0 ? now->object_node : MW_NONE;
    const mw_index node = grouped ? add_node(now, parent, now->group_name) : now->object_node;
    mwi_obj_object *object = mwi_ok(im->job) ? MWI_PUSH(im->job, &im->objects) : NULL;
    if (object != NULL) {
        *object = (mwi_obj_object){.node = node, .first_span = MW_NONE};
        mwi_map_set(im->job, &now->objects_by_group, hash_of(now->group_name),
                    (mw_index)im->objects.count - 1);
    }
    return object;
}

static void place_faces(state *now, size_t end) {
    mwi_obj_importer *im = now->im;
    mwi_obj_object *object = end > now->faces_done ? current_object(now) : NULL;
    mwi_obj_span *span = object != NULL ? MWI_PUSH(im->job, &im->spans) : NULL;
    if (span == NULL) {
        return;
    }
    *span = (mwi_obj_span){(uint32_t)now->faces_done, (uint32_t)(end - now->faces_done),
                           current_material(now), now->smoothing_group, MW_NONE};
    const mw_index index = (mw_index)im->spans.count - 1;
    if (object->first_span == MW_NONE) {
        object->first_span = index;
    } else {
        im->spans.items[object->last_span].next = index;
    }
    object->last_span = index;
    object->face_count += span->face_count;
    now->faces_done = end;
}

static uint32_t read_smoothing_group(mwi_word word) {
    uint64_t number = 0;
    if (mwi_read_unsigned(word.text, word.text + word.length, &number) == NULL) {
        return mwi_word_is(word, "on");
    }
    return (uint32_t)mwi_min64(number, UINT32_MAX);
}

/* A word that looks like a damaged value or face is an error: skipping it would shift indices. */
static void skip_statement(const state *now, const mwi_word_reader *line, mwi_word keyword) {
    const bool has_points = now->im->document.value_counts[MWI_OBJ_POINTS] > 0;
    bool damaged = !mwi_is_ascii(keyword.text, keyword.length);
    for (size_t i = 0; i < keyword.length; i++) {
        damaged |= mwi_is_digit(keyword.text[i]);
    }
    if (mwi_word_is_among(keyword, free_form_words, MWI_COUNT(free_form_words))) {
        mwi_obj_warn(line, "feature-dropped", "is for curves and surfaces, which are left out",
                     keyword);
    } else if (mwi_word_is_among(keyword, display_keywords, MWI_COUNT(display_keywords))) {
        mwi_obj_warn(line, "feature-dropped", "has no meaning in glTF, and is left out", keyword);
    } else if (has_points && !damaged) {
        mwi_obj_warn(line, "data-dropped", "is no statement of OBJ, so its line is left out",
                     keyword);
    } else {
        mwi_word_unexpected(line, keyword, "a statement of OBJ, such as v or f");
    }
}

static void apply_statement(state *now, mwi_word_reader line) {
    mwi_obj_importer *im = now->im;
    const mwi_word keyword = mwi_word_next_on_line(&line);
    if (mwi_word_is(keyword, "o")) {
        now->object_name = mwi_word_rest_of_line(&line);
        now->group_name = (mwi_word){0};
        now->object_node = MW_NONE;
        mwi_map_free(im->job->ctx, &now->objects_by_group);
    } else if (mwi_word_is(keyword, "g")) {
        now->group_name = mwi_word_rest_of_line(&line);
    } else if (mwi_word_is(keyword, "usemtl")) {
        const mwi_word name = mwi_word_rest_of_line(&line);
        now->material_name = mwi_word_is(name, "(null)") ? (mwi_word){0} : name;
    } else if (mwi_word_is(keyword, "s")) {
        now->smoothing_group = read_smoothing_group(mwi_obj_next_word(&line));
    } else if (mwi_word_is(keyword, "mtllib")) {
        mwi_word_reader *library = MWI_PUSH(im->job, &im->libraries);
        if (library != NULL) {
            *library = line;
        }
    } else {
        skip_statement(now, &line, keyword);
    }
}

/* Each `o` with faces becomes a node, so the limit on nodes is checked before any is allocated. */
static bool check_object_count(mwi_job *job, const mwi_obj_document *document) {
    const uint64_t most = job->ctx->opts.max_objects;
    if (document->statements.count <= most) {
        return true;
    }
    size_t count = 0;
    size_t next_object = document->face_count;
    for (size_t i = document->statements.count; i-- > 0;) {
        const mwi_obj_statement *statement = &document->statements.items[i];
        mwi_word_reader line = mwi_obj_line_at(job, document, statement->at);
        if (mwi_word_is(mwi_word_next_on_line(&line), "o")) {
            count += statement->faces_before < next_object;
            next_object = statement->faces_before;
        }
    }
    return count <= most || mwi_fail(job, MW_ERROR_LIMIT,
                                     "it has %zu objects, and the limit is %" PRIu64, count, most);
}

bool mwi_obj_follow_statements(mwi_obj_importer *im) {
    mwi_obj_document *document = &im->document;
    if (!check_object_count(im->job, document)) {
        return false;
    }
    state now = {.im = im, .object_node = MW_NONE};
    for (size_t i = 0; i < document->statements.count && mwi_ok(im->job);) {
        const mwi_obj_statement *statement = &document->statements.items[i];
        place_faces(&now, statement->faces_before);
        if (statement->at[0] == '#') {
            i += mwi_obj_read_paint(im->job, document, i);
        } else {
            apply_statement(&now, mwi_obj_line_at(im->job, document, statement->at));
            i++;
        }
    }
    place_faces(&now, document->face_count);
    mwi_map_free(im->job->ctx, &now.objects_by_group);
    return mwi_ok(im->job);
}
