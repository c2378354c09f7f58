/* Gives each mesh node its convex pieces as child nodes. */
#include "physics/decompose/colliders.h"

#include "base/map.h"
#include "base/text.h"
#include "base/threads.h"
#include "math/bounds.h"
#include "physics/decompose/decompose.h"
#include "scene/build/build.h"
#include "scene/colliders.h"
#include "scene/pose_iterator.h"
#include "scene/toolkit.h"

/* A geometry to decompose. Nodes share one unless they deform it. */
typedef struct source {
    mw_index node; /* the first that shows it */
    mw_mesh *pieces[MWI_MOST_PIECES];
    size_t piece_count;
    double error; /* as a share of the diagonal */
    mw_index first_geometry;
} source;

typedef struct collider_maker {
    mw_scene *scene;
    mw_pose *pose;
    size_t max_pieces;
    MWI_LIST(source) sources;
    mw_index *source_of; /* for each node, or MW_NONE */
} collider_maker;

typedef struct triangles {
    MWI_LIST(double) points;
    MWI_LIST(uint32_t) corners;
} triangles;

static bool remove_old_colliders(mwi_job *job, mw_scene *scene) {
    bool *marked = mwi_alloc_zeroed(job, scene->nodes.count, sizeof *marked);
    bool any = false;
    for (size_t i = 0; marked != NULL && i < scene->nodes.count; i++) {
        mw_node *node = &scene->nodes.items[i];
        marked[i] = mwi_node_is_collider(node);
        node->json = marked[i] ? NULL : node->json;
        any |= marked[i];
    }
    if (any) {
        mwi_scene_retire(job, scene, marked);
    }
    mwi_free(job->ctx, marked);
    return mwi_ok(job);
}

/* A collision mesh that an artist made needs none of its own. */
static bool wants_colliders(const mw_node *node) {
    return node->geometry != MW_NONE &&
           !mwi_starts_with(mwi_name_or_empty(node->name), MWI_COLLIDER_PREFIX);
}

static bool find_sources(mwi_job *job, collider_maker *work) {
    const mw_scene *scene = work->scene;
    mwi_map shared = {0};
    work->source_of = mwi_alloc(job, scene->nodes.count, sizeof *work->source_of);
    for (mw_index i = 0; i < scene->nodes.count && mwi_ok(job); i++) {
        const mw_node *node = &scene->nodes.items[i];
        work->source_of[i] = MW_NONE;
        if (!wants_colliders(node)) {
            continue;
        }
        const bool shares = !mwi_pose_deforms(work->pose, i);
        work->source_of[i] = shares ? mwi_map_get(&shared, node->geometry) : MW_NONE;
        source *added = work->source_of[i] == MW_NONE ? MWI_PUSH(job, &work->sources) : NULL;
        if (added != NULL) {
            added->node = i;
            work->source_of[i] = (mw_index)work->sources.count - 1;
        }
        if (added != NULL && shares) {
            mwi_map_set(job, &shared, node->geometry, work->source_of[i]);
        }
    }
    mwi_map_free(job->ctx, &shared);
    return mwi_ok(job);
}

static void add_part(mwi_job *job, const double *points, const mw_mesh *mesh,
                     const mwi_matrix *to_node, triangles *all) {
    const size_t first = all->points.count / 3;
    const size_t count = mw_mesh_triangle_count(mesh);
    if (mesh->vertex_count > UINT32_MAX / 4 - first) {
        mwi_set_error(job, MW_ERROR_LIMIT, "a mesh has too many vertices to be given colliders");
        return;
    }
    uint32_t *corners = MWI_EXTEND(job, &all->corners, 3 * count);
    double *added = MWI_EXTEND(job, &all->points, 3 * mesh->vertex_count);
    if (corners == NULL || added == NULL) {
        return;
    }
    mwi_mesh_read_triangles(mesh, 0, count, corners);
    for (size_t i = 0; i < 3 * count; i++) {
        corners[i] += (uint32_t)first;
    }
    for (size_t i = 0; i < mesh->vertex_count; i++) {
        mwi_vec3_store(added + 3 * i, mwi_matrix_point(to_node, mwi_vec3_at(points, i)));
    }
}

/* The node's triangles in the stored pose, and in its own frame, which a skin ignores. */
static bool gather_triangles(mwi_job *job, const mw_pose *pose, mw_index index, triangles *all) {
    const mw_node *node = &pose->scene->nodes.items[index];
    const mw_geometry *geometry = &pose->scene->geometries.items[node->geometry];
    mwi_matrix to_node = mwi_matrix_identity();
    mwi_deformation deformation;
    if ((mwi_node_is_skinned(pose->scene, node) &&
         !mwi_matrix_invert(&pose->nodes[index].world, &to_node)) ||
        !mwi_pose_deformation(job, pose, index, &deformation)) {
        return false;
    }
    for (size_t i = 0; i < geometry->part_count && mwi_ok(job); i++) {
        const mw_mesh *mesh = geometry->parts[i].mesh;
        if (mw_mesh_triangle_count(mesh) > 0 && mwi_mesh_array(mesh, MW_POSITION, 0) != NULL) {
            double *points = mwi_pose_points(job, pose, index, mesh, &deformation);
            if (points != NULL) {
                add_part(job, points, mesh, &to_node, all);
            }
            mwi_free(job->ctx, points);
        }
    }
    mwi_palette_free(job->ctx, &deformation.palette);
    return mwi_ok(job) && mwi_all_finite(all->points.items, all->points.count);
}

static mw_mesh *mesh_of_hull(mwi_job *job, const mwi_hull *hull) {
    mw_mesh *mesh = mwi_mesh_create(job, MW_TRIANGLES, hull->corner_count);
    if (mesh != NULL) {
        const mw_view corners = mw_view_make(hull->corners, MW_F64, 3, hull->corner_count);
        uint32_t wide[3 * MWI_MOST_TRIANGLES];
        for (size_t i = 0; i < 3 * hull->triangle_count; i++) {
            wide[i] = hull->triangles[i / 3][i % 3];
        }
        const mw_view indices = mw_view_make(wide, MW_U32, 1, 3 * hull->triangle_count);
        mwi_streams_put(job, &mesh->streams, MW_POSITION, 0, mwi_array_copy(job, &corners));
        mesh->indices = mwi_array_copy(job, &indices);
    }
    return mesh;
}

/* Of the points that the triangles use. */
static double diagonal_of(const triangles *all) {
    mw_bounds box = mwi_bounds_empty();
    for (size_t i = 0; i < all->corners.count; i++) {
        mwi_bounds_add(&box, mwi_vec3_at(all->points.items, all->corners.items[i]));
    }
    return mwi_length(mwi_bounds_size(&box));
}

static bool decompose_source(mwi_job *job, void *data, size_t index) {
    const collider_maker *work = data;
    source *own = &work->sources.items[index];
    const char *name = mwi_name_or_empty(work->scene->nodes.items[own->node].name);
    triangles all = {0};
    mwi_decomposition found = {0};
    const double diagonal =
        gather_triangles(job, work->pose, own->node, &all) ? diagonal_of(&all) : 0;
    const mwi_decompose_input input = {all.points.items, all.points.count / 3, all.corners.items,
                                       all.corners.count / 3, work->max_pieces};
    if (!(diagonal > 1e-30 && diagonal < 1e30)) {
        mwi_warn(job, "option-ignored", "node %u \"%.120s\" has no surface, and got no colliders",
                 own->node, name);
    } else if (mwi_decompose(job, &input, &found)) {
        own->error = found.error / diagonal;
        while (own->piece_count < found.count && mwi_ok(job)) {
            own->pieces[own->piece_count] = mesh_of_hull(job, &found.pieces[own->piece_count]);
            own->piece_count++;
        }
    }
    if (found.is_coarse && work->max_pieces == 0) {
        mwi_warn(job, "shape-approximated",
                 "the colliders of node %u \"%.120s\" are up to %d%% of its size from its surface",
                 own->node, name, (int)ceil(100 * own->error));
    }
    mwi_free(job->ctx, found.pieces);
    mwi_free(job->ctx, all.points.items);
    mwi_free(job->ctx, all.corners.items);
    return mwi_ok(job);
}

/* A few meshes take turns with all threads; many get a thread each. */
static bool is_one_of_few(const void *data, size_t index) {
    (void)index;
    return ((const collider_maker *)data)->sources.count < 8;
}

/* It draws nothing, for the viewers that lack KHR_node_visibility. */
static mw_index provide_material(mwi_job *job, mw_scene *scene) {
    mw_material clear = mwi_default_material();
    clear.name = "collider";
    clear.alpha_mode = MW_ALPHA_MASK;
    clear.base_color[3] = 0;
    for (mw_index i = 0; i < scene->materials.count; i++) {
        const mw_material *known = &scene->materials.items[i];
        if (mwi_same_string(known->name, clear.name) && known->alpha_mode == clear.alpha_mode &&
            known->base_color[3] == 0 && known->alpha_cutoff > 0) {
            return i;
        }
    }
    return MWI_BUILD_ADD(job, &scene->materials, clear);
}

static const char *keep_text(mwi_job *job, mw_scene *scene, mwi_text *text) {
    const char *kept = mwi_arena_string(job, scene->arena, mwi_text_string(text));
    mwi_text_free(text);
    return kept;
}

static const char *piece_name(mwi_job *job, mw_scene *scene, const char *owner, size_t number) {
    mwi_text text = mwi_text_begin(job);
    mwi_text_format(&text, MWI_COLLIDER_PREFIX "%s_%02zu" MWI_COLLIDER_SUFFIX,
                    mwi_name_or_empty(owner), number);
    return keep_text(job, scene, &text);
}

/* Unreal pairs a collider with its owner by name, so the owner needs one. */
static void name_owner(mwi_job *job, mw_scene *scene, mw_node *node) {
    mw_geometry *geometry = &scene->geometries.items[node->geometry];
    if (*mwi_name_or_empty(geometry->name) == '\0') {
        mwi_text text = mwi_text_begin(job);
        mwi_text_format(&text, "mesh%u", node->geometry);
        const char *numbered = keep_text(job, scene, &text);
        geometry->name = *mwi_name_or_empty(node->name) != '\0' ? node->name : numbered;
    }
    node->name = *mwi_name_or_empty(node->name) != '\0' ? node->name : geometry->name;
}

static void add_geometries(mwi_job *job, mw_scene *scene, source *own, mw_index material) {
    const char *owner = scene->geometries.items[scene->nodes.items[own->node].geometry].name;
    own->first_geometry = (mw_index)scene->geometries.count;
    for (size_t i = 0; i < own->piece_count && mwi_ok(job); i++) {
        mw_geometry geometry = {.name = piece_name(job, scene, owner, i)};
        mw_part *part = MWI_APPEND(job, scene->arena, geometry.parts, geometry.part_count);
        if (part != NULL && MWI_BUILD_ADD(job, &scene->geometries, geometry) != MW_NONE) {
            *part = (mw_part){.mesh = mw_mesh_retain(own->pieces[i]), .material = material};
        }
    }
}

/* Engines make no colliders of GPU instances, so each instance gets nodes of its own. */
static void add_nodes(mwi_job *job, mw_scene *scene, mw_index owner, const source *own) {
    const size_t instances = scene->nodes.items[owner].instance_count;
    size_t number = 0;
    for (size_t instance = 0; instance < mwi_max(instances, 1) && mwi_ok(job); instance++) {
        mw_node node = mwi_default_node();
        node.hidden = true;
        if (instances > 0) {
            node.transform = mwi_node_instance(job->ctx, &scene->nodes.items[owner], instance);
        }
        for (mw_index i = 0; i < own->piece_count; i++) {
            node.name = piece_name(job, scene, scene->nodes.items[owner].name, number++);
            node.geometry = own->first_geometry + i;
            const mw_index added = MWI_BUILD_ADD(job, &scene->nodes, node);
            if (added != MW_NONE) {
                mwi_node_link(scene, owner, added);
            }
        }
    }
}

static void attach_pieces(mwi_job *job, const collider_maker *work, mwi_colliders_result *result) {
    mw_scene *scene = work->scene;
    const size_t node_count = scene->nodes.count;
    mw_index material = MW_NONE;
    for (mw_index i = 0; i < node_count && mwi_ok(job); i++) {
        source *own =
            work->source_of[i] != MW_NONE ? &work->sources.items[work->source_of[i]] : NULL;
        if (own == NULL || own->piece_count == 0) {
            continue;
        }
        name_owner(job, scene, &scene->nodes.items[i]);
        if (own->node == i) {
            material = material != MW_NONE ? material : provide_material(job, scene);
            add_geometries(job, scene, own, material);
            result->meshes++;
            result->pieces += own->piece_count;
            result->error = fmax(own->error, result->error);
        }
        add_nodes(job, scene, i, own);
    }
}

void mw_colliders_opts_init(mw_colliders_opts *opts, size_t size) {
    mwi_opts_init(opts, size, &(mw_colliders_opts){0}, sizeof *opts);
}

mw_status mwi_scene_add_colliders(mw_scene *scene, const mw_colliders_opts *opts,
                                  mwi_colliders_result *result, mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    mw_colliders_opts own = {.size = sizeof own};
    *result = (mwi_colliders_result){0};
    collider_maker work = {.scene = mwi_opts_read(&job, &own, opts) ? mwi_scene_copy(&job, scene)
                                                                    : NULL};
    work.max_pieces = own.max_pieces;
    if (work.scene != NULL && remove_old_colliders(&job, work.scene)) {
        work.pose = mwi_pose_create(&job, work.scene);
    }
    if (work.pose != NULL && find_sources(&job, &work) &&
        mwi_parallel_by_size(&job, "colliders", work.sources.count, is_one_of_few, decompose_source,
                             &work)) {
        attach_pieces(&job, &work, result);
    }
    for (size_t i = 0; i < work.sources.count; i++) {
        for (size_t k = 0; k < work.sources.items[i].piece_count; k++) {
            mw_mesh_release(work.sources.items[i].pieces[k]);
        }
    }
    mw_pose_free(work.pose);
    mwi_free(job.ctx, work.sources.items);
    mwi_free(job.ctx, work.source_of);
    return mwi_scene_commit(&job, scene, work.scene, err);
}

mw_status mw_scene_add_colliders(mw_scene *scene, const mw_colliders_opts *opts, mw_error *err) {
    mwi_colliders_result result;
    return mwi_scene_add_colliders(scene, opts, &result, err);
}
