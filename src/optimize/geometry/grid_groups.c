/* Sorting a scene's meshes into groups, and noting what their materials ask of them. */
#include "optimize/geometry/grid_groups.h"

#include "base/sets.h"
#include "base/threads.h"
#include "math/bounds.h"
#include "scene/remove.h"

enum {
    LARGE_GROUP = 1 << 16
};

/* Joins a geometry to the first that had the same thing. */
static void join_by(mwi_job *job, uint32_t *sets, mwi_map *firsts, const void *thing,
                    mw_index geometry) {
    const mw_index first = mwi_map_get(firsts, mwi_pointer_key(thing));
    if (first != MW_NONE) {
        mwi_sets_join(sets, first, geometry);
    } else {
        mwi_map_set(job, firsts, mwi_pointer_key(thing), geometry);
    }
}

static void join_geometries(mwi_job *job, const mw_scene *scene, bool by_skin, uint32_t *sets) {
    mwi_map firsts = {0};
    for (mw_index i = 0; i < scene->geometries.count; i++) {
        for (size_t k = 0; k < scene->geometries.items[i].part_count; k++) {
            const mw_mesh *mesh = scene->geometries.items[i].parts[k].mesh;
            const mw_array *positions = mwi_mesh_array(mesh, MW_POSITION, 0);
            join_by(job, sets, &firsts, positions != NULL ? (const void *)positions : mesh, i);
        }
    }
    for (size_t i = 0; by_skin && i < scene->nodes.count; i++) {
        const mw_node *node = &scene->nodes.items[i];
        if (node->skin != MW_NONE && node->geometry != MW_NONE) {
            join_by(job, sets, &firsts, &scene->skins.items[node->skin], node->geometry);
        }
    }
    mwi_map_free(job->ctx, &firsts);
}

/* Integers need their scale in the bind matrices, so all that one skin moves must share it. */
static bool number_groups(mwi_job *job, const mw_scene *scene, bool integers,
                          mwi_grid_groups *all) {
    uint32_t *sets = all->group_of = mwi_sets_create(job, scene->geometries.count);
    if (sets == NULL) {
        return false;
    }
    join_geometries(job, scene, integers, sets);
    const mw_index count = mwi_sets_number(sets, scene->geometries.count);
    for (mw_index i = 0; i < count && MWI_PUSH(job, &all->groups) != NULL; i++) {
        all->groups.items[i].bounds = mwi_bounds_empty();
        all->groups.items[i].limit = mwi_limit_none();
        all->groups.items[i].keeps_frame = !integers || mwi_scene_has_unknown_extension(scene);
    }
    return mwi_ok(job);
}

static bool has_sharp_layer(const mw_material *material) {
    static const char *const layers[] = {"clearcoatFactor", "anisotropyStrength",
                                         "glossinessFactor", "iridescenceFactor"};
    bool found = false;
    for (size_t i = 0; i < material->parameter_count; i++) {
        for (size_t k = 0; k < MWI_COUNT(layers); k++) {
            found |= material->parameters[i].values[0] > 0 &&
                     strcmp(material->parameters[i].name, layers[k]) == 0;
        }
    }
    return found;
}

/* A highlight is about roughness² radians wide. A map or an extension may make it any width. */
static bool is_glossy(const mw_material *material) {
    const double matte = 0.45;
    return !material->unlit &&
           (material->roughness < matte || has_sharp_layer(material) ||
            mw_material_slot(material, NULL, "metallicRoughnessTexture") != NULL);
}

/* A volume's thickness is in its mesh's units. */
static void note_material(const mw_scene *scene, const mwi_texels *texels, mw_index index,
                          mwi_grid_group_item *item, mwi_grid_group *group) {
    const mw_material *material = mw_scene_material(scene, index);
    item->glossy |= material != NULL && is_glossy(material);
    for (size_t i = 0; material != NULL && i < MWI_NOTED_UV_SETS; i++) {
        item->texels.sets[i] = fmax(item->texels.sets[i], texels[index].sets[i]);
    }
    for (size_t i = 0; material != NULL && i < material->parameter_count; i++) {
        group->keeps_frame |= strcmp(material->parameters[i].name, "thicknessFactor") == 0;
    }
}

static void note_part(mwi_job *job, const mw_scene *scene, const mwi_texels *texels,
                      const mw_part *part, mw_index geometry, mwi_grid_groups *all,
                      mwi_map *by_mesh) {
    const mw_index group = all->group_of[geometry];
    mw_index *index = MWI_PUSH(job, &all->item_of);
    if (index == NULL || !MWI_RESERVE(job, &all->items, 1)) {
        return;
    }
    *index = mwi_map_get(by_mesh, mwi_pointer_key(part->mesh));
    if (*index == MW_NONE) {
        *index = (mw_index)all->items.count++;
        all->items.items[*index] = (mwi_grid_group_item){
            .mesh = mw_mesh_retain(part->mesh), .group = group, .geometry = geometry};
        mwi_map_set(job, by_mesh, mwi_pointer_key(part->mesh), *index);
    }
    mwi_grid_group_item *item = &all->items.items[*index];
    item->keeps_triangles |= mwi_part_may_number_vertices(part);
    item->keeps_vertices |= item->keeps_triangles;
    note_material(scene, texels, part->material, item, &all->groups.items[group]);
    for (size_t i = 0; i < part->mapping_count; i++) {
        note_material(scene, texels, part->mappings[i].material, item, &all->groups.items[group]);
    }
}

typedef struct splitting {
    const mwi_grid_groups *all;
    mw_index *first_users; /* for each item, the first with the same positions */
    size_t *user_counts;   /* for each such first */
    mw_mesh **own;         /* for each item that shares: itself with only the vertices it uses */
} splitting;

static bool split_item(mwi_job *job, void *data, size_t index) {
    const splitting *work = data;
    const mwi_grid_group_item *item = &work->all->items.items[index];
    if (work->user_counts[work->first_users[index]] < 2 || item->keeps_vertices) {
        return true;
    }
    work->own[index] = mw_mesh_retain(item->mesh);
    return mwi_mesh_drop_unused(job, &work->own[index]);
}

static void find_first_users(mwi_job *job, const splitting *work) {
    mwi_map firsts = {0};
    for (mw_index i = 0; i < work->all->items.count; i++) {
        const mw_array *positions = mwi_mesh_array(work->all->items.items[i].mesh, MW_POSITION, 0);
        const mw_index first = mwi_map_get(&firsts, mwi_pointer_key(positions));
        work->first_users[i] = first != MW_NONE ? first : i;
        work->user_counts[work->first_users[i]]++;
        if (first == MW_NONE && positions != NULL) {
            mwi_map_set(job, &firsts, mwi_pointer_key(positions), i);
        }
    }
    mwi_map_free(job->ctx, &firsts);
}

/* Parts of one vertex buffer each take the vertices that they use. But where they use much the same
 * ones, as faces and their outlines do, they go on sharing them. */
static void settle_sharing(mwi_grid_groups *all, const splitting *work) {
    size_t *totals = memset(work->user_counts, 0, all->items.count * sizeof *totals);
    for (size_t i = 0; i < all->items.count; i++) {
        totals[work->first_users[i]] += work->own[i] != NULL ? work->own[i]->vertex_count : 0;
    }
    for (size_t i = 0; i < all->items.count; i++) {
        mwi_grid_group_item *item = &all->items.items[i];
        item->keeps_vertices |= 2 * totals[work->first_users[i]] > 3 * item->mesh->vertex_count;
        if (work->own[i] != NULL && !item->keeps_vertices) {
            mwi_mesh_replace(&item->mesh, mw_mesh_retain(work->own[i]));
        }
    }
}

static bool split_shared_vertices(mwi_job *job, mwi_grid_groups *all) {
    const size_t count = all->items.count;
    splitting work = {all, mwi_alloc(job, count, sizeof(mw_index)),
                      mwi_alloc_zeroed(job, count, sizeof(size_t)),
                      mwi_alloc_zeroed(job, count, sizeof(mw_mesh *))};
    if (work.first_users != NULL && work.user_counts != NULL && work.own != NULL) {
        find_first_users(job, &work);
        if (mwi_parallel_tasks(job, "rounding", count, split_item, &work)) {
            settle_sharing(all, &work);
        }
    }
    for (size_t i = 0; work.own != NULL && i < count; i++) {
        mw_mesh_release(work.own[i]);
    }
    mwi_free(job->ctx, work.first_users);
    mwi_free(job->ctx, work.user_counts);
    mwi_free(job->ctx, work.own);
    return mwi_ok(job);
}

static bool list_meshes(mwi_job *job, mwi_grid_groups *all) {
    for (size_t i = 0; i < all->items.count; i++) {
        const mwi_grid_group_item *item = &all->items.items[i];
        mwi_grid_group *group = &all->groups.items[item->group];
        const mw_bounds bounds = mw_mesh_bounds(item->mesh);
        mw_mesh **added = mwi_list_extend(job, &group->meshes, 1, sizeof(mw_mesh *));
        if (added == NULL) {
            return false;
        }
        *added = item->mesh;
        mwi_bounds_join(&group->bounds, &bounds);
    }
    return true;
}

static void note_limits(const mw_scene *scene, const mwi_geometry_goal *goal,
                        mwi_grid_groups *all) {
    for (size_t i = 0; goal->limits != NULL && i < scene->geometries.count; i++) {
        const mwi_limit whole = goal->limits[i];
        const double share = 1 - MWI_LIMIT_TRANSFORM_SHARE -
                             fmin(MWI_LIMIT_WEIGHT_SHARE, goal->weight_error / whole.world);
        mwi_limit *limit = &all->groups.items[all->group_of[i]].limit;
        *limit = mwi_limit_least(*limit, (mwi_limit){share * whole.local, share * whole.world});
    }
}

bool mwi_grid_groups_find(mwi_job *job, const mw_scene *scene, const mwi_geometry_goal *goal,
                          mwi_grid_groups *all) {
    *all = (mwi_grid_groups){0};
    if (!number_groups(job, scene, goal->compression == MW_COMPRESS_QUANTIZE, all)) {
        return false;
    }
    mwi_map by_mesh = {0};
    mwi_texels *texels = mwi_materials_find_texels(job, scene);
    for (mw_index i = 0; texels != NULL && i < scene->geometries.count; i++) {
        const mw_geometry *geometry = &scene->geometries.items[i];
        for (size_t k = 0; k < geometry->part_count; k++) {
            note_part(job, scene, texels, &geometry->parts[k], i, all, &by_mesh);
        }
    }
    mwi_free(job->ctx, texels);
    mwi_map_free(job->ctx, &by_mesh);
    note_limits(scene, goal, all);
    return mwi_ok(job) && split_shared_vertices(job, all) && list_meshes(job, all);
}

void mwi_grid_groups_free(const mw_context *ctx, mwi_grid_groups *all) {
    for (size_t i = 0; i < all->groups.count; i++) {
        mwi_free(ctx, all->groups.items[i].meshes.items);
        mwi_free(ctx, all->groups.items[i].frames.items);
        mwi_grid_free(ctx, &all->groups.items[i].grid);
    }
    for (size_t i = 0; i < all->items.count; i++) {
        mw_mesh_release(all->items.items[i].mesh);
    }
    mwi_free(ctx, all->groups.items);
    mwi_free(ctx, all->items.items);
    mwi_free(ctx, all->item_of.items);
    mwi_free(ctx, all->instance_sets.items);
    mwi_free(ctx, all->group_of);
}

bool mwi_grid_group_is_large(const void *data, size_t index) {
    const mwi_grid_group *group = &(*(mwi_grid_groups *const *)data)->groups.items[index];
    bool large = false;
    for (size_t i = 0; i < group->meshes.count; i++) {
        large |= group->meshes.items[i]->vertex_count >= LARGE_GROUP;
    }
    return large;
}
