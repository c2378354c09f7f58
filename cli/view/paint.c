/* Showing and painting weights. Each skin has a brush, since each numbers its joints its own way.
 */
#include "view/routes.h"

#include <stdlib.h>
#include <string.h>

enum {
    INFLUENCES_IN_A_SET = 4
};

typedef struct canvas {
    mw_index node;
    size_t part;
    size_t most_influences;
    bool is_painted;      /* in this stroke */
    view_buffer vertices; /* that this call has changed, some more than once */
} canvas;

typedef struct painter {
    bool is_ready;
    bool has_positions;
    size_t count;
    canvas *canvases;
    mw_mesh **meshes;
    mw_weights **weights;
    mw_brush *brush;
} painter;

typedef struct view_palette {
    size_t count;
    painter painters[];
} view_palette;

static void clear_painter(painter *p) {
    mw_brush_free(p->brush);
    for (size_t i = 0; i < p->count; i++) {
        mw_weights_free(p->weights[i]);
        mw_mesh_release(p->meshes[i]);
        free(p->canvases[i].vertices.bytes);
    }
    free(p->canvases);
    free(p->meshes);
    free(p->weights);
    *p = (painter){0};
}

void view_drop_palette(view_document *document) {
    for (size_t i = 0; document->palette != NULL && i < document->palette->count; i++) {
        clear_painter(&document->palette->painters[i]);
    }
    free(document->palette);
    document->palette = NULL;
}

void view_note_new_pose(view_palette *palette) {
    for (size_t i = 0; palette != NULL && i < palette->count; i++) {
        palette->painters[i].has_positions = false;
    }
}

/* With no `p`, it only counts. */
static size_t add_canvases(view_call *call, mw_index skin, painter *p) {
    const mw_scene *scene = view_scene(call);
    size_t count = 0;
    for (mw_index i = 0; i < mw_scene_count(scene, MW_NODES); i++) {
        const mw_node *node = mw_scene_node(scene, i);
        const mw_geometry *geometry =
            node->skin == skin ? mw_scene_geometry(scene, node->geometry) : NULL;
        for (size_t part = 0; geometry != NULL && part < geometry->part_count; part++) {
            mw_mesh *mesh = geometry->parts[part].mesh;
            const size_t sets = mw_mesh_attribute_count(mesh, MW_JOINTS);
            count += sets > 0;
            if (sets > 0 && p != NULL && view_ok(call)) {
                p->canvases[p->count] = (canvas){i, part, sets * INFLUENCES_IN_A_SET, false, {0}};
                p->meshes[p->count] = mw_mesh_retain(mesh);
                p->weights[p->count++] = mw_weights_from_mesh(mesh, &call->error);
            }
        }
    }
    return count;
}

static painter *painter_of(view_call *call, mw_index skin) {
    view_document *document = call->document;
    const size_t skins = mw_scene_count(view_scene(call), MW_SKINS);
    if (document->palette == NULL) {
        document->palette = view_alloc(call, 1, sizeof(view_palette) + skins * sizeof(painter));
        if (document->palette == NULL) {
            return NULL;
        }
        document->palette->count = skins;
    }
    painter *p = &document->palette->painters[skin];
    if (!p->is_ready) {
        const size_t count = add_canvases(call, skin, NULL);
        p->canvases = view_alloc(call, count, sizeof *p->canvases);
        p->meshes = view_alloc(call, count, sizeof(mw_mesh *));
        p->weights = view_alloc(call, count, sizeof(mw_weights *));
        if (p->canvases != NULL && p->meshes != NULL && p->weights != NULL) {
            add_canvases(call, skin, p);
        }
        p->is_ready = view_ok(call);
    }
    if (!p->is_ready) {
        clear_painter(p);
        return NULL;
    }
    return p;
}

static mw_index place_in_skin(const mw_skin *skin, mw_index node) {
    for (mw_index i = 0; i < skin->joint_count; i++) {
        if (skin->joints[i] == node) {
            return i;
        }
    }
    return MW_NONE;
}

static void set_parents(view_call *call, const mw_skin *skin, mw_brush *brush) {
    const mw_scene *scene = view_scene(call);
    const size_t node_count = mw_scene_count(scene, MW_NODES);
    mw_index *places = view_alloc(call, node_count, sizeof *places); /* from 1 */
    mw_index *parents = view_alloc(call, skin->joint_count, sizeof *parents);
    if (places != NULL && parents != NULL) {
        for (size_t i = skin->joint_count; i-- > 0;) {
            places[skin->joints[i]] = (mw_index)i + 1;
        }
        for (size_t i = 0; i < skin->joint_count; i++) {
            mw_index above = mw_scene_node(scene, skin->joints[i])->parent;
            while (above != MW_NONE && places[above] == 0) {
                above = mw_scene_node(scene, above)->parent;
            }
            parents[i] = above != MW_NONE ? places[above] - 1 : MW_NONE;
        }
        mw_brush_set_parents(brush, parents, skin->joint_count, &call->error);
    }
    free(places);
    free(parents);
}

static void set_positions(view_call *call, const painter *p) {
    const mw_pose *pose = view_pose(call);
    for (size_t i = 0; i < p->count && view_ok(call); i++) {
        double *positions = view_alloc(call, mw_mesh_vertex_count(p->meshes[i]), sizeof(double[3]));
        if (positions != NULL &&
            mw_pose_read_vertices(pose, p->canvases[i].node, p->canvases[i].part, positions, NULL,
                                  &call->error) == MW_OK) {
            mw_brush_set_positions(p->brush, i, positions, &call->error);
        }
        free(positions);
    }
}

/* The viewer's history has the strokes, so the brush needs none. */
static bool take_up_brush(view_call *call, const mw_skin *skin, painter *p) {
    if (p->brush == NULL) {
        mw_brush_opts opts;
        mw_brush_opts_init(&opts, sizeof opts);
        opts.history_bytes = 0;
        p->brush = mw_brush_create(call->document->run->ctx, p->meshes, p->weights, p->count, &opts,
                                   &call->error);
    }
    if (p->brush != NULL && !p->has_positions) {
        set_parents(call, skin, p->brush);
        set_positions(call, p);
        p->has_positions = view_ok(call);
    }
    return view_ok(call);
}

static void note_changes(view_call *call, const painter *p) {
    for (size_t i = 0; i < p->count; i++) {
        size_t count = 0;
        const mw_index *changed = mw_brush_changed(p->brush, i, &count);
        void *room = view_buffer_extend(&p->canvases[i].vertices, count * sizeof *changed);
        if (room == NULL) {
            view_fail_for_memory(call);
        } else if (count > 0) {
            memcpy(room, changed, count * sizeof *changed);
            p->canvases[i].is_painted = true;
        }
    }
}

static double weight_at(const mw_weights *weights, mw_index vertex, mw_index bone) {
    mw_influence influences[256];
    const size_t count = mw_weights_read_vertex(weights, vertex, influences, CLI_COUNT(influences));
    for (size_t i = 0; i < count && i < CLI_COUNT(influences); i++) {
        if (influences[i].bone == bone) {
            return influences[i].weight;
        }
    }
    return 0;
}

static int compare_vertices(const void *a, const void *b) {
    const mw_index first = *(const mw_index *)a;
    const mw_index second = *(const mw_index *)b;
    return (first > second) - (first < second);
}

static void print_changes(view_call *call, canvas *c, const mw_weights *weights, mw_index bone) {
    mw_index *changed = (mw_index *)c->vertices.bytes;
    const size_t listed = c->vertices.size / sizeof *changed;
    size_t count = 0;
    c->vertices.size = 0;
    cli_sort(changed, listed, sizeof *changed, compare_vertices);
    for (size_t i = 0; i < listed; i++) {
        if (count == 0 || changed[i] != changed[count - 1]) {
            changed[count++] = changed[i];
        }
    }
    uint32_t *vertices = view_add_array(call, ", \"vertices\": ", VIEW_U32, count);
    for (size_t i = 0; vertices != NULL && i < count; i++) {
        vertices[i] = changed[i];
    }
    float *values = view_add_array(call, ", \"values\": ", VIEW_F32, count);
    for (size_t i = 0; values != NULL && i < count; i++) {
        values[i] = (float)weight_at(weights, changed[i], bone);
    }
}

static void print_layer(view_call *call, const mw_weights *weights, mw_index bone) {
    const size_t count = mw_weights_vertex_count(weights);
    double *values = view_alloc(call, count, sizeof *values);
    if (values != NULL) {
        mw_weights_read_dense(weights, bone, values);
        view_add_floats(call, ", \"values\": ", values, count);
    }
    free(values);
}

static void paint_skin(view_call *call, const mw_skin *skin, painter *p, mw_dab dab) {
    size_t count = 0;
    const double *points = view_triples(call, &count);
    for (size_t i = 0; i < count && view_ok(call) && take_up_brush(call, skin, p); i++) {
        memcpy(dab.center, points + 3 * i, sizeof dab.center);
        if (mw_brush_dab(p->brush, &dab, &call->error) == MW_OK) {
            note_changes(call, p);
        }
    }
}

/* For each skin that has the bone: paints and gives what changed, or with no dab gives all. */
static void give_parts(view_call *call, const mw_dab *dab) {
    const mw_scene *scene = view_scene(call);
    const mw_index node = view_index(call, "bone", mw_scene_count(scene, MW_NODES));
    const char *comma = "";
    fputs("{\"parts\": [", call->json);
    for (mw_index skin = 0; skin < mw_scene_count(scene, MW_SKINS) && view_ok(call); skin++) {
        const mw_index bone = place_in_skin(mw_scene_skin(scene, skin), node);
        painter *p = bone != MW_NONE ? painter_of(call, skin) : NULL;
        if (p != NULL && p->count > 0 && dab != NULL) {
            mw_dab own = *dab;
            own.bone = bone;
            paint_skin(call, mw_scene_skin(scene, skin), p, own);
        }
        for (size_t i = 0; p != NULL && i < p->count; i++, comma = ", ") {
            fprintf(call->json, "%s{\"node\": %u, \"part\": %zu", comma, p->canvases[i].node,
                    p->canvases[i].part);
            if (dab != NULL) {
                print_changes(call, &p->canvases[i], p->weights[i], bone);
            } else {
                print_layer(call, p->weights[i], bone);
            }
            fputc('}', call->json);
        }
    }
    fputs("]}", call->json);
}

void view_get_weights(view_call *call) {
    give_parts(call, NULL);
}

void view_post_paint(view_call *call) {
    const mw_dab dab = {.radius = view_number(call, "radius", 0),
                        .strength = view_number(call, "strength", 1),
                        .value = view_number(call, "value", 1),
                        .mode = (mw_dab_mode)view_choice(call, "mode", "add|subtract|set|smooth")};
    if (view_ok(call) && (!call->document->drag.is_active || view_commit(call))) {
        give_parts(call, &dab);
    }
}

/* A vertex keeps no more influences than its mesh had room for. */
static void keep_canvas(view_call *call, canvas *c, mw_weights *weights, mw_scene **scene) {
    if (*scene == NULL) {
        *scene = mw_scene_copy(view_scene(call), &call->error);
    }
    if (*scene != NULL && mw_weights_limit(weights, c->most_influences, &call->error) == MW_OK) {
        mw_scene_set_weights(*scene, c->node, c->part, weights, &call->error);
    }
    c->is_painted = false;
}

mw_scene *view_finish_stroke(view_call *call) {
    view_palette *palette = call->document->palette;
    mw_scene *scene = NULL;
    for (size_t skin = 0; palette != NULL && skin < palette->count; skin++) {
        const painter *p = &palette->painters[skin];
        if (p->brush != NULL) {
            mw_brush_end_stroke(p->brush);
        }
        for (size_t i = 0; i < p->count && view_ok(call); i++) {
            if (p->canvases[i].is_painted) {
                keep_canvas(call, &p->canvases[i], p->weights[i], &scene);
            }
        }
    }
    if (!view_ok(call)) {
        mw_scene_free(scene);
        view_drop_palette(call->document);
        return NULL;
    }
    return scene;
}
