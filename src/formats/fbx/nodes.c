/* Converts FBX models to nodes. */
#include "base/threads.h"
#include "formats/fbx/importer.h"

enum {
    NODES_IN_TASK = 256
};

/* MotionBuilder and old exporters save the editor's own views as cameras. */
static bool is_editor_view(const mwi_fbx_object *object) {
    static const char *const views[] = {"Producer Perspective", "Producer Top",  "Producer Bottom",
                                        "Producer Front",       "Producer Back", "Producer Right",
                                        "Producer Left"};
    const bool found = mwi_fbx_is(object->subtype, "CameraSwitcher") ||
                       (mwi_fbx_is(object->subtype, "Camera") &&
                        mwi_fbx_is_among(object->name, views, MWI_COUNT(views)));
    return found && mwi_fbx_source(object, MWI_FBX_MODEL) == NULL;
}

/* In version 6 the model holds what version 7 has in an attribute. */
static const mwi_fbx_object *find_attribute(const mwi_fbx_importer *im, const mwi_fbx_object *model,
                                            mwi_fbx_class class, const char *subtype) {
    const mwi_fbx_object *attribute = mwi_fbx_source(model, class);
    return attribute == NULL && im->tree.version < 7000 && mwi_fbx_is(model->subtype, subtype)
               ? model
               : attribute;
}

typedef struct node_reading {
    const mwi_fbx_importer *im;
    mwi_fbx_node defaults;
    mwi_indices models; /* among the graph's objects */
} node_reading;

static void read_models(void *data, size_t begin, size_t end) {
    const node_reading *work = data;
    const mwi_fbx_importer *im = work->im;
    for (size_t i = begin; i < end; i++) {
        mwi_fbx_node *node = &im->nodes.items[i];
        *node = work->defaults;
        node->object = &im->graph.objects.items[work->models.items[i]];
        node->content_node = (mw_index)i;
        node->camera = find_attribute(im, node->object, MWI_FBX_CAMERA, "Camera");
        node->light = find_attribute(im, node->object, MWI_FBX_LIGHT, "Light");
        mwi_fbx_read_parameters(&im->tree, node->object->properties, &node->parameters);
        node->has_user_properties = mwi_fbx_has_user_properties(im, node->object);
    }
}

static bool add_nodes(mwi_fbx_importer *im) {
    const mwi_fbx_graph *graph = &im->graph;
    node_reading work = {.im = im,
                         .defaults = {.parameters = mwi_fbx_default_parameters(),
                                      .parent = MW_NONE,
                                      .mesh = MW_NONE,
                                      .next_instance = MW_NONE,
                                      .outer = MW_NONE,
                                      .target = {.node = MW_NONE}}};
    mwi_fbx_read_parameters(&im->tree, graph->templates[MWI_FBX_MODEL], &work.defaults.parameters);
    bool ok = MWI_RESERVE(im->job, &work.models, graph->objects.count);
    for (size_t i = 0; ok && i < graph->objects.count; i++) {
        const mwi_fbx_object *object = &graph->objects.items[i];
        if (object->class == MWI_FBX_MODEL && !is_editor_view(object)) {
            work.models.items[work.models.count++] = (mw_index)i;
        }
    }
    const size_t count = work.models.count;
    ok = ok && MWI_RESERVE(im->job, &im->nodes, count) &&
         MWI_RESERVE(im->job, &im->scene->nodes, count);
    for (size_t i = 0; ok && i < count; i++) {
        mwi_fbx_object *model = &graph->objects.items[work.models.items[i]];
        model->made = mwi_node_add(im->job, im->scene);
        ok = model->made != MW_NONE;
        if (ok) {
            im->scene->nodes.items[model->made].name = mwi_fbx_name(im, model->name);
        }
        const mw_index ahead = work.models.items[mwi_min(i + 8, count - 1)];
        __builtin_prefetch(graph->objects.items[ahead].name.data);
    }
    if (ok) {
        im->nodes.count = count;
        mwi_parallel_for(im->job->ctx, count, NODES_IN_TASK, read_models, &work);
    }
    mwi_free(im->job->ctx, work.models.items);
    return mwi_ok(im->job);
}

static void link_children(mwi_fbx_importer *im, mw_index parent) {
    MWI_FBX_EACH_SOURCE (link, im->nodes.items[parent].object, MWI_FBX_MODEL) {
        const mw_index child = link->source->made;
        if (link->property.size > 0 || child == MW_NONE ||
            im->nodes.items[child].parent == parent) {
            continue;
        }
        if (im->nodes.items[child].parent != MW_NONE) {
            mwi_fbx_warn(im->job, &im->tree, link->source->record, "feature-dropped",
                         "\"%.*s\" has several parents, and is shown under the first alone",
                         MWI_FBX_SHOW(link->source->name));
            continue;
        }
        im->nodes.items[child].parent = parent;
        mwi_node_link(im->scene, parent, child);
    }
}

static bool refuse_cycles(const mwi_fbx_importer *im) {
    mw_index *tops =
        im->order.count < im->nodes.count ? mwi_nodes_find_tops(im->job, im->scene) : NULL;
    const mw_index node = tops != NULL ? mwi_nodes_find_cycle(im->scene, tops) : MW_NONE;
    if (node != MW_NONE) {
        const mwi_fbx_object *object = im->nodes.items[node].object;
        mwi_fbx_set_error(im->job, &im->tree, object->record->name, MW_ERROR_MALFORMED,
                          "\"%.*s\" is its own ancestor: the links form a cycle",
                          MWI_FBX_SHOW(object->name));
    }
    mwi_free(im->job->ctx, tops);
    return mwi_ok(im->job);
}

bool mwi_fbx_read_nodes(mwi_fbx_importer *im) {
    if (!add_nodes(im) || MWI_PUSH(im->job, &im->scene->stages) == NULL) {
        return false;
    }
    im->scene->chosen_stage = 0;
    for (mw_index i = 0; i < im->nodes.count; i++) {
        link_children(im, i);
    }
    if (!mwi_stage_list_nodes(im->job, im->scene, MW_NONE, &im->order) || !refuse_cycles(im)) {
        return false;
    }
    for (size_t i = 0; i < im->order.count && mwi_ok(im->job); i++) {
        mwi_fbx_node *node = &im->nodes.items[im->order.items[i]];
        const mwi_fbx_node *parent =
            node->parent != MW_NONE ? &im->nodes.items[node->parent] : NULL;
        node->inheritance =
            mwi_fbx_inherit(&node->parameters, parent != NULL ? &parent->inheritance : NULL);
        if (parent == NULL) {
            mwi_scene_add_root(im->job, im->scene, im->order.items[i]);
        }
    }
    return mwi_ok(im->job);
}

/* The aim rotation permutes the axes, so it commutes with the scale if that is permuted too. */
static void apply_aim(mwi_quat aim, mw_transform *transform) {
    const mwi_vec3 scale = mwi_vec3_load(transform->scale);
    for (size_t axis = 0; axis < 3; axis++) {
        const mwi_vec3 to = mwi_quat_rotate(aim, (mwi_vec3){axis == 0, axis == 1, axis == 2});
        transform->scale[axis] =
            mwi_dot(scale, (mwi_vec3){round(fabs(to.x)), round(fabs(to.y)), round(fabs(to.z))});
    }
    mwi_quat_store(transform->rotation, mwi_quat_multiply(mwi_quat_load(transform->rotation), aim));
}

void mwi_fbx_node_transforms(const mwi_fbx_node *node, const mwi_fbx_local *local,
                             mw_transform *own, mw_transform *outer) {
    *outer = local->outer;
    *own = local->inner;
    if (!node->shears) {
        mwi_fbx_local_join(local, own);
    }
    if (node->aimed) {
        apply_aim(node->aim, own);
    }
}

static mwi_fbx_local stored_local(const mwi_fbx_importer *im, const mwi_fbx_node *node) {
    const mwi_fbx_inheritance *parent =
        node->parent != MW_NONE ? &im->nodes.items[node->parent].inheritance : NULL;
    return mwi_fbx_node_local(im, node, &node->parameters, parent);
}

static bool place_node(mwi_job *job, void *data, size_t index) {
    const mwi_fbx_importer *im = data;
    mwi_fbx_node *node = &im->nodes.items[index];
    const mwi_fbx_local local = stored_local(im, node);
    mw_transform own;
    mw_transform outer;
    node->shears |= !mwi_fbx_local_join(&local, &own);
    mwi_fbx_node_transforms(node, &local, &own, &outer);
    if (!mwi_transform_is_finite(&own) || !mwi_transform_is_finite(&outer)) {
        return mwi_fbx_fail(job, &im->tree, node->object->record->name,
                            "the transform of \"%.*s\" is not finite",
                            MWI_FBX_SHOW(node->object->name));
    }
    im->scene->nodes.items[index].transform = own;
    return true;
}

static bool add_outer_helper(mwi_fbx_importer *im, mw_index index) {
    mwi_fbx_node *node = &im->nodes.items[index];
    node->outer = mwi_node_insert_parent(im->job, im->scene, index);
    if (node->outer != MW_NONE) {
        im->scene->nodes.items[node->outer].transform = stored_local(im, node).outer;
        mwi_node_name_helper(im->job, im->scene, node->outer, index, "unscale");
    }
    return mwi_ok(im->job);
}

bool mwi_fbx_place_nodes(mwi_fbx_importer *im) {
    bool ok = mwi_parallel_tasks(im->job, NULL, im->nodes.count, place_node, im);
    for (mw_index i = 0; ok && i < im->nodes.count; i++) {
        ok = !im->nodes.items[i].shears || add_outer_helper(im, i);
    }
    return ok;
}
