/* Builds the node tree. Instances are counted first, so that cycles and exponential expansion are
 * refused before any node is made. */
#include "base/number.h"
#include "base/sizes.h"
#include "formats/collada/importer.h"

#include <inttypes.h>

/* Matrices that are written with six or seven digits have this much shear by rounding alone. */
#define ROUNDING_SHEAR 1e-5

enum {
    NODE_COST = 512, /* in bytes, for a node and for each thing that is on it */
    OP_COST = 16
};

static const struct {
    const char *name;
    size_t count;
} op_kinds[] = {{"translate", 3}, {"rotate", 4}, {"scale", 3},
                {"matrix", 16},   {"lookat", 9}, {"skew", 7}};

/* A node that is being walked, and the next of its children. */
typedef struct visit {
    mwi_dae_node *node;
    mwi_xml *next;
    mw_index scene_node;
} visit;

typedef MWI_LIST(visit) visits;

static bool add_op(mwi_dae_importer *im, mwi_dae_node *node, mwi_dae_op op) {
    op.first = node->animatable.value_count;
    node->animatable.value_count += op.count;
    mwi_dae_op *added = MWI_APPEND(im->job, im->doc.arena, node->stack.ops, node->stack.op_count);
    if (added != NULL) {
        *added = op;
    }
    return added != NULL;
}

static bool read_values(mwi_dae_importer *im, mwi_dae_node *node) {
    double *values = node->animatable.values =
        mwi_arena_alloc(im->job, im->doc.arena, node->animatable.value_count + 1, sizeof *values);
    for (size_t i = 0; values != NULL && i < node->stack.op_count; i++) {
        const mwi_dae_op *op = &node->stack.ops[i];
        if (op->kind == MWI_DAE_VISIBILITY) {
            const char first = op->element->text[0];
            values[op->first] = first != '0' && first != 'f';
            continue;
        }
        const size_t count = mwi_dae_numbers(im->job, op->element, values + op->first, op->count);
        if (count != op->count) {
            return mwi_xml_fail(im->job, op->element, "<%s> needs %zu numbers, and has %zu",
                                op->element->name, op->count, count);
        }
    }
    return mwi_ok(im->job);
}

static bool is_camera_or_light(const mwi_xml *element) {
    return mwi_xml_is(element, "instance_camera") || mwi_xml_is(element, "instance_light");
}

static bool read_node(mwi_dae_importer *im, const mwi_xml *element, mwi_dae_node *node) {
    *node = (mwi_dae_node){.animatable = {.element = element, .stack = &node->stack},
                           .name = mwi_dae_name(im, element),
                           .cost = NODE_COST};
    size_t aimed_count = 0;
    size_t others = mwi_xml_has(element, "type", "JOINT");
    for (const mwi_xml *child = element->first_child; child != NULL; child = child->next) {
        const bool instance = mwi_starts_with(child->name, "instance_");
        aimed_count += is_camera_or_light(child);
        others += mwi_xml_is(child, "node") || (instance && !is_camera_or_light(child));
        node->cost += instance ? NODE_COST : OP_COST;
        for (size_t kind = 0; kind < MWI_COUNT(op_kinds); kind++) {
            if (mwi_xml_is(child, op_kinds[kind].name) && child->text_size > 0) {
                add_op(im, node,
                       (mwi_dae_op){child, (mwi_dae_op_kind)kind, 0, op_kinds[kind].count});
            }
        }
    }
    node->stack.aimed = aimed_count > 0 && others == 0;
    const mwi_xml *visibility = mwi_dae_extra(im, element, "visibility");
    if (visibility != NULL) {
        add_op(im, node, (mwi_dae_op){visibility, MWI_DAE_VISIBILITY, 0, 1});
    }
    return mwi_ok(im->job) && read_values(im, node);
}

/* The next <node> that a visit leads to, in place or by an instance. */
static mwi_xml *next_child(const mwi_dae_importer *im, visit *at, bool warn) {
    while (at->next != NULL) {
        mwi_xml *child = at->next;
        at->next = child->next;
        if (mwi_xml_is(child, "instance_node")) {
            child = warn ? mwi_dae_follow(im, child, "node")
                         : mwi_xml_find(&im->doc, "node", mwi_xml_attribute(child, "url"), NULL);
        }
        if (mwi_xml_is(child, "node")) {
            return child;
        }
    }
    return NULL;
}

static bool begin_visit(mwi_job *job, visits *path, mwi_dae_node *node, mw_index scene_node) {
    return MWI_ADD(job, path, (visit){node, node->animatable.element->first_child, scene_node});
}

static bool begin_count(mwi_dae_importer *im, visits *path, mwi_xml *element) {
    mwi_dae_node *node = element->made = mwi_arena_alloc(im->job, im->doc.arena, 1, sizeof *node);
    return node != NULL && read_node(im, element, node) &&
           begin_visit(im->job, path, node, MW_NONE);
}

/* All of a node's children have been counted by now. */
static void end_count(const mwi_dae_importer *im, mwi_dae_node *node) {
    visit again = {node, node->animatable.element->first_child, MW_NONE};
    node->total = 1;
    for (const mwi_xml *child = NULL; (child = next_child(im, &again, false)) != NULL;) {
        const mwi_dae_node *counted = child->made;
        node->total += counted->total;
        node->cost += counted->cost;
    }
}

static bool count_nodes(mwi_dae_importer *im, visits *path, mwi_xml *top) {
    bool ok = begin_count(im, path, top);
    while (ok && path->count > 0 && mwi_ok(im->job)) {
        visit *at = &path->items[path->count - 1];
        mwi_xml *child = next_child(im, at, true);
        if (child == NULL) {
            end_count(im, at->node);
            path->count--;
        } else if (child->made == NULL) {
            ok = begin_count(im, path, child);
        } else if (((const mwi_dae_node *)child->made)->total == 0) {
            ok = mwi_xml_fail(im->job, child,
                              "the node \"%.120s\" holds an instance of itself: the instances "
                              "form a cycle",
                              mwi_name_or_empty(mwi_xml_attribute(child, "id")));
        }
    }
    return mwi_ok(im->job);
}

static bool check_total(mwi_dae_importer *im, const mwi_dae_node *top) {
    const uint64_t limit = im->job->ctx->opts.max_objects;
    if (top->total - 1 > (double)limit) {
        mwi_xml_set_error(im->job, top->animatable.element->line, MW_ERROR_LIMIT,
                          "the instances multiply to %s nodes, and the limit is %" PRIu64,
                          mwi_show(fmin(top->total - 1, 1e300)).text, limit);
        return false;
    }
    return mwi_xml_budget(im->job, top->animatable.element,
                          mwi_to_size((uint64_t)fmin(top->cost, 1e19)), 1) &&
           MWI_RESERVE(im->job, &im->scene->nodes, (size_t)top->total) &&
           MWI_RESERVE(im->job, &im->instances, (size_t)top->total);
}

bool mwi_dae_add_instance(mwi_dae_importer *im, mwi_dae_animatable *animatable,
                          mw_index scene_node) {
    mw_index *added =
        MWI_APPEND(im->job, im->doc.arena, animatable->instances, animatable->instance_count);
    if (added != NULL) {
        *added = scene_node;
    }
    return added != NULL;
}

static bool set_transform(mwi_dae_importer *im, const mwi_dae_node *node, mw_index scene_node) {
    const double *values = node->animatable.values;
    mw_node *made = &im->scene->nodes.items[scene_node];
    made->hidden = !mwi_dae_stack_is_visible(&node->stack, values);
    const double shear =
        mwi_dae_stack_transform(&im->frame, &node->stack, values, &made->transform);
    if (!mwi_transform_is_finite(&made->transform)) {
        return mwi_xml_fail(im->job, node->animatable.element,
                            "the transform of \"%.120s\" is not finite",
                            mwi_name_or_empty(node->name));
    }
    if (shear > ROUNDING_SHEAR) {
        const mwi_matrix matrix = mwi_dae_stack_matrix(&im->frame, &node->stack, values);
        return mwi_node_set_matrix(im->job, im->scene, scene_node, &matrix);
    }
    return true;
}

static bool instantiate_node(mwi_dae_importer *im, visits *path, mwi_dae_node *node,
                             mw_index parent) {
    const mw_index scene_node = mwi_node_add(im->job, im->scene);
    if (scene_node == MW_NONE) {
        return false;
    }
    im->instances.items[im->instances.count++] =
        (mwi_dae_node_instance){node, scene_node + (mw_index)node->total};
    im->scene->nodes.items[scene_node].name = node->name;
    if (parent != MW_NONE) {
        mwi_node_link(im->scene, parent, scene_node);
    }
    return (parent != MW_NONE || mwi_scene_add_root(im->job, im->scene, scene_node)) &&
           set_transform(im, node, scene_node) &&
           mwi_dae_add_instance(im, &node->animatable, scene_node) &&
           begin_visit(im->job, path, node, scene_node);
}

static bool instantiate_all(mwi_dae_importer *im, visits *path, mwi_dae_node *top) {
    bool ok = begin_visit(im->job, path, top, MW_NONE);
    while (ok && path->count > 0) {
        visit *at = &path->items[path->count - 1];
        const mwi_xml *child = next_child(im, at, false);
        if (child == NULL) {
            path->count--;
        } else {
            ok = instantiate_node(im, path, child->made, at->scene_node);
        }
    }
    return mwi_ok(im->job);
}

static mwi_xml *choose_scene(const mwi_dae_importer *im) {
    const mwi_xml *instance =
        mwi_xml_child(mwi_xml_child(im->root, "scene"), "instance_visual_scene");
    mwi_xml *chosen = mwi_dae_follow(im, instance, "visual_scene");
    MWI_XML_EACH (library, im->root, "library_visual_scenes") {
        MWI_XML_EACH (scene, library, "visual_scene") {
            chosen = chosen != NULL ? chosen : scene;
            if (scene != chosen && mwi_xml_child(scene, "node") != NULL) {
                mwi_xml_warn(im->job, scene, "feature-dropped",
                             "a visual scene other than the file's choice was left out");
            }
        }
    }
    return chosen;
}

bool mwi_dae_instantiate_nodes(mwi_dae_importer *im) {
    mwi_xml *top = choose_scene(im);
    mw_stage *stage = MWI_PUSH(im->job, &im->scene->stages);
    if (stage == NULL) {
        return false;
    }
    stage->name = mwi_dae_name(im, top);
    im->scene->chosen_stage = 0;
    visits path = {0};
    if (top != NULL && count_nodes(im, &path, top) && check_total(im, top->made)) {
        instantiate_all(im, &path, top->made);
    }
    mwi_free(im->job->ctx, path.items);
    return mwi_ok(im->job);
}
