/* Building a model from a pose: its definitions, placements, lamps and views. */
#include "model/model.h"

#include "base/threads.h"

typedef struct assembly {
    mwi_job *job;
    const mw_pose *pose;
    const mw_model_opts *opts;
    mw_model *model;
    mw_index *shared_definitions; /* for each geometry, when it is not deformed */
} assembly;

void mw_model_opts_init(mw_model_opts *opts, size_t size) {
    const mw_model_opts defaults = {
        .stage = MW_NONE, .smooth_normal_dot = 0.9995, .smooth_face_dot = 0.99996};
    mwi_opts_init(opts, size, &defaults, sizeof defaults);
}

/* The change of basis to Z up. It only swaps and negates entries, so nothing is rounded. */
static mwi_matrix matrix_z_up(const mwi_matrix *matrix) {
    const mwi_vec3 zero = {0, 0, 0};
    return mwi_matrix_from_columns(mwi_z_up(mwi_matrix_column(matrix, 0)),
                                   mwi_sub(zero, mwi_z_up(mwi_matrix_column(matrix, 2))),
                                   mwi_z_up(mwi_matrix_column(matrix, 1)),
                                   mwi_z_up(mwi_matrix_column(matrix, 3)));
}

static bool has_surface(const assembly *work, const mw_geometry *geometry) {
    bool any = false;
    for (size_t i = 0; i < geometry->part_count; i++) {
        const bool surface = mwi_part_has_surface(&geometry->parts[i]);
        if (!surface) {
            mwi_warn(work->job, "not-a-surface",
                     "primitive %zu of mesh \"%s\" has no triangles, and is left out of the model",
                     i, mwi_name_or_empty(geometry->name));
        }
        any |= surface;
    }
    return any;
}

/* MW_NONE when the geometry has no surface. */
static mw_index find_definition(assembly *work, mw_index node) {
    const mw_scene *scene = work->pose->scene;
    const mw_node *record = &scene->nodes.items[node];
    const mw_geometry *geometry = &scene->geometries.items[record->geometry];
    mw_index *shared = &work->shared_definitions[record->geometry];
    const bool deformed = mwi_pose_deforms(work->pose, node);
    if (!deformed && *shared != MW_NONE) {
        return *shared;
    }
    if (!has_surface(work, geometry)) {
        return MW_NONE;
    }
    mw_definition *definition = MWI_PUSH(work->job, &work->model->definitions);
    if (definition == NULL) {
        return MW_NONE;
    }
    *definition =
        (mw_definition){.name = geometry->name, .geometry = record->geometry, .node = node};
    const mw_index index = (mw_index)work->model->definitions.count - 1;
    *shared = deformed ? *shared : index;
    return index;
}

static void add_placements(assembly *work, const mwi_indices *nodes) {
    mw_index definition = MW_NONE;
    mwi_pose_iterator it = mwi_pose_iterate(work->job, work->pose, nodes->items, nodes->count);
    while (mwi_pose_next(&it)) {
        const mw_node *record = &work->pose->scene->nodes.items[it.node];
        definition = it.instance == 0 ? find_definition(work, it.node) : definition;
        mw_placement *added =
            definition != MW_NONE ? MWI_PUSH(work->job, &work->model->placements) : NULL;
        if (added != NULL) {
            *added = (mw_placement){.name = record->name,
                                    .definition = definition,
                                    .node = it.node,
                                    .instance = record->instance_count > 0 ? it.instance : MW_NONE,
                                    .hidden = it.hidden};
            const mwi_matrix matrix = matrix_z_up(&it.matrix);
            memcpy(added->matrix, matrix.m, sizeof matrix.m);
        }
    }
}

/* A node's axis in the model's frame. An axis with a scale of 0 keeps its local direction. */
static mwi_vec3 direction_of(const mwi_matrix *world, mwi_vec3 axis) {
    return mwi_z_up(mwi_unit_or(mwi_matrix_vector(world, axis), axis));
}

/* FBX and Collada give a spot's intensity as that of a point light masked by its cone. */
static double lumens_of(const mw_scene *scene, const mw_light *light) {
    const bool masked = light->type == MW_LIGHT_SPOT && (scene->source_format == MW_FORMAT_FBX ||
                                                         scene->source_format == MW_FORMAT_COLLADA);
    return light->intensity * (masked ? 4 * MWI_PI : mwi_light_spread(light));
}

static void add_lamp(const assembly *work, mw_index node, const mw_light *light) {
    const mwi_matrix *world = &work->pose->nodes[node].world;
    const char *name = work->pose->scene->nodes.items[node].name;
    mw_lamp *lamp = MWI_PUSH(work->job, &work->model->lamps);
    if (lamp != NULL) {
        *lamp = (mw_lamp){.name = name != NULL ? name : light->name,
                          .lumens = lumens_of(work->pose->scene, light),
                          .type = light->type,
                          .node = node};
        mwi_vec3_store(lamp->position, mwi_z_up(mwi_matrix_column(world, 3)));
        mwi_vec3_store(lamp->direction, direction_of(world, (mwi_vec3){0, 0, -1}));
        memcpy(lamp->color, light->color, sizeof lamp->color);
    }
}

static void add_viewpoint(const assembly *work, mw_index node, const mw_camera *camera) {
    const double target_distance = 10;
    const mwi_matrix *world = &work->pose->nodes[node].world;
    const char *name = work->pose->scene->nodes.items[node].name;
    mw_viewpoint *view = MWI_PUSH(work->job, &work->model->viewpoints);
    if (view != NULL) {
        const mwi_vec3 eye = mwi_z_up(mwi_matrix_column(world, 3));
        const mwi_vec3 forward = direction_of(world, (mwi_vec3){0, 0, -1});
        view->name = name != NULL ? name : camera->name;
        view->node = node;
        view->vertical_fov_degrees = camera->parallel ? 0 : camera->vertical_fov * 180 / MWI_PI;
        view->parallel_height = camera->parallel ? 2 * fabs(camera->half_height) : 0;
        mwi_vec3_store(view->eye, eye);
        mwi_vec3_store(view->target, mwi_add(eye, mwi_scale(forward, target_distance)));
        mwi_vec3_store(view->up, direction_of(world, (mwi_vec3){0, 1, 0}));
    }
}

static bool place_nodes(assembly *work) {
    const mw_scene *scene = work->pose->scene;
    const mw_index stage =
        work->opts->stage != MW_NONE ? work->opts->stage : mw_scene_default_stage(scene);
    mwi_indices nodes = {0};
    if (mwi_stage_list_nodes(work->job, scene, stage, &nodes) &&
        mwi_check_instance_limit(work->job, scene, &nodes)) {
        add_placements(work, &nodes);
    }
    for (size_t i = 0; i < nodes.count && mwi_ok(work->job); i++) {
        const mw_node *node = &scene->nodes.items[nodes.items[i]];
        if (node->light != MW_NONE) {
            add_lamp(work, nodes.items[i], &scene->lights.items[node->light]);
        }
        if (node->camera != MW_NONE) {
            add_viewpoint(work, nodes.items[i], &scene->cameras.items[node->camera]);
        }
    }
    mwi_free(work->job->ctx, nodes.items);
    return mwi_ok(work->job);
}

static bool is_large(const void *data, size_t definition) {
    const assembly *work = data;
    const mw_geometry *geometry =
        &work->pose->scene->geometries.items[work->model->definitions.items[definition].geometry];
    size_t vertices = 0;
    for (size_t i = 0; i < geometry->part_count; i++) {
        vertices += geometry->parts[i].mesh->vertex_count;
    }
    return vertices >= (size_t)8 * MWI_VERTEX_GRAIN;
}

static bool build(mwi_job *job, void *data, size_t index) {
    const assembly *work = data;
    mw_definition *definition = &work->model->definitions.items[index];
    return mwi_definition_build(job, work->pose, definition->node, work->opts, definition);
}

/* The model's arena holds a reference to the scene's, which keeps all names valid. */
static bool keep_names(const assembly *work) {
    const mw_scene *scene = work->pose->scene;
    mw_model *model = work->model;
    model->names = mwi_arena_create(work->job, scene->arena);
    if (model->names != NULL) {
        model->material_names =
            mwi_arena_alloc(work->job, model->names, scene->materials.count, sizeof(char *));
    }
    for (size_t i = 0; model->material_names != NULL && i < scene->materials.count; i++) {
        model->material_names[model->material_count++] = scene->materials.items[i].name;
    }
    return mwi_ok(work->job);
}

static bool check_options(mwi_job *job, const mw_scene *scene, const mw_model_opts *opts) {
    const double numbers[] = {opts->weld_distance, opts->smooth_normal_dot, opts->smooth_face_dot};
    if (!mwi_all_finite(numbers, MWI_COUNT(numbers)) || opts->weld_distance < 0) {
        return mwi_fail(job, MW_ERROR_ARGUMENT,
                        "the thresholds must be finite, and the weld distance not negative");
    }
    return opts->stage == MW_NONE || mwi_scene_check_index(job, scene, MW_STAGES, opts->stage);
}

static void assemble(assembly *work) {
    const size_t geometries = work->pose->scene->geometries.count;
    work->model->ctx = work->job->ctx;
    work->shared_definitions = mwi_alloc(work->job, geometries, sizeof(mw_index));
    if (work->shared_definitions != NULL) {
        memset(work->shared_definitions, 0xff, geometries * sizeof(mw_index));
        if (keep_names(work) && place_nodes(work)) {
            mwi_parallel_by_size(work->job, "welding", work->model->definitions.count, is_large,
                                 build, work);
        }
    }
    mwi_free(work->job->ctx, work->shared_definitions);
}

mw_model *mw_model_create(const mw_pose *pose, const mw_model_opts *opts, mw_error *err) {
    mwi_job job = mwi_scene_job(pose->scene);
    mw_model_opts settled;
    mw_model_opts_init(&settled, sizeof settled);
    assembly work = {.job = &job, .pose = pose, .opts = &settled};
    if (mwi_opts_read(&job, &settled, opts) && check_options(&job, pose->scene, &settled)) {
        work.model = mwi_alloc_zeroed(&job, 1, sizeof *work.model);
    }
    if (work.model != NULL) {
        assemble(&work);
    }
    if (mwi_job_end(&job, err) != MW_OK) {
        mw_model_free(work.model);
        return NULL;
    }
    return work.model;
}

void mw_model_free(mw_model *model) {
    if (model == NULL) {
        return;
    }
    for (size_t i = 0; i < model->definitions.count; i++) {
        mwi_definition_free(model->ctx, &model->definitions.items[i]);
    }
    mwi_free(model->ctx, model->definitions.items);
    mwi_free(model->ctx, model->placements.items);
    mwi_free(model->ctx, model->lamps.items);
    mwi_free(model->ctx, model->viewpoints.items);
    mwi_arena_release(model->names);
    mwi_free(model->ctx, model);
}
