#include "render/studio.h"

#include "base/text.h"
#include "mesh/operations.h"
#include "scene/plain_material.h"

static bool check_joint(mwi_job *job, const mw_scene *scene, mw_index node) {
    for (size_t i = 0; i < scene->skins.count; i++) {
        const mw_skin *skin = &scene->skins.items[i];
        for (size_t k = 0; k < skin->joint_count; k++) {
            if (skin->joints[k] == node) {
                return true;
            }
        }
    }
    return mwi_scene_check_index(job, scene, MW_NODES, node) &&
           mwi_fail(job, MW_ERROR_ARGUMENT,
                    "node %u \"%s\" is not a joint of any skin, so it has no weights", node,
                    mwi_name_or_empty(scene->nodes.items[node].name));
}

static void mix_paints(mwi_studio *studio) {
    studio->clay = mwi_paint_plain((mwi_rgba){0.46F, 0.47F, 0.5F, 1});
    studio->metal = mwi_paint_plain(mwi_rgba_grey(1));
    studio->metal.metallic = studio->metal.roughness = 1;
    studio->metal.tint = MWI_TINT_COLORS;
    studio->ink = mwi_paint_plain((mwi_rgba){0.16F, 0.18F, 0.22F, 1});
    studio->heat = mwi_paint_plain(mwi_rgba_grey(1));
    studio->heat.tint = MWI_TINT_WEIGHTS;
    studio->heat.double_sided = true;
    studio->edge_ink = mwi_paint_plain(mwi_rgba_grey(0.01F));
}

bool mwi_studio_create(mwi_job *job, const mw_scene *scene, const mw_render_opts *opts,
                       mwi_studio *studio) {
    *studio = (mwi_studio){.scene = scene, .opts = opts, .textures.scene = scene};
    mix_paints(studio);
    studio->paints = mwi_alloc_zeroed(job, scene->materials.count, sizeof(mwi_paint *));
    studio->edges = mwi_alloc_zeroed(job, scene->geometries.count, sizeof(mw_mesh **));
    return mwi_ok(job) &&
           mwi_stage_list_nodes(job, scene, mw_scene_default_stage(scene), &studio->nodes) &&
           (opts->weights_joint == MW_NONE || check_joint(job, scene, opts->weights_joint)) &&
           (!opts->bones || mwi_bone_overlay_create(job, scene, &studio->bones));
}

void mwi_studio_free(const mw_context *ctx, mwi_studio *studio) {
    const mw_scene *scene = studio->scene;
    for (size_t i = 0; studio->paints != NULL && i < scene->materials.count; i++) {
        mwi_free(ctx, studio->paints[i]);
    }
    for (size_t i = 0; studio->edges != NULL && i < scene->geometries.count; i++) {
        mw_mesh **lines = studio->edges[i];
        for (size_t k = 0; lines != NULL && k < scene->geometries.items[i].part_count; k++) {
            mw_mesh_release(lines[k]);
        }
        mwi_free(ctx, lines);
    }
    mwi_free(ctx, studio->paints);
    mwi_free(ctx, studio->edges);
    mwi_free(ctx, studio->nodes.items);
    mwi_textures_free(ctx, &studio->textures);
    mwi_bone_overlay_free(ctx, &studio->bones);
}

/* White lines and points would vanish on a page, and so would the outline of a white matte shape.
 * NULL for a part that is drawn in its own material. */
static const mwi_paint *paint_without_material(const mwi_studio *studio, const mw_part *part) {
    const mw_mesh *mesh = part->mesh;
    const bool lit = mesh->topology >= MW_TRIANGLES || mwi_mesh_array(mesh, MW_NORMAL, 0) != NULL;
    if (part->material == MW_NONE) {
        return lit || mwi_mesh_array(mesh, MW_COLOR, 0) != NULL ? &studio->metal : &studio->ink;
    }
    if (mwi_part_is_bare(studio->scene, part)) {
        return lit ? &studio->clay : &studio->ink;
    }
    return NULL;
}

const mwi_paint *mwi_studio_paint(mwi_job *job, mwi_studio *studio, const mw_node *node,
                                  const mw_part *part) {
    if (studio->opts->weights_joint != MW_NONE) {
        const bool skinned =
            node->skin != MW_NONE && mwi_mesh_array(part->mesh, MW_JOINTS, 0) != NULL;
        return skinned ? &studio->heat : &studio->clay;
    }
    const mwi_paint *stand_in = paint_without_material(studio, part);
    if (stand_in != NULL) {
        return stand_in;
    }
    mwi_paint **paint = &studio->paints[part->material];
    if (*paint == NULL) {
        *paint = mwi_alloc(job, 1, sizeof **paint);
        if (*paint != NULL) {
            mwi_paint_of_material(job, &studio->textures, part->material, *paint);
        }
    }
    return mwi_ok(job) ? *paint : NULL;
}

/* The lines keep their vertices' joints and morphs, so they serve for every pose. */
mw_mesh *const *mwi_studio_edges(mwi_job *job, mwi_studio *studio, mw_index geometry) {
    if (studio->edges[geometry] != NULL) {
        return studio->edges[geometry];
    }
    const mw_geometry *whole = &studio->scene->geometries.items[geometry];
    mw_mesh **lines = mwi_alloc(job, whole->part_count, sizeof(mw_mesh *));
    if (lines == NULL) {
        return NULL;
    }
    for (size_t i = 0; i < whole->part_count; i++) {
        lines[i] = mw_mesh_retain(whole->parts[i].mesh);
    }
    studio->edges[geometry] = lines;
    const mw_edge_opts given = {sizeof given, studio->opts->crease_degrees};
    const mw_edge_opts opts = mwi_edge_opts_read(job, &given);
    return mwi_ok(job) && mwi_extract_edges(job, lines, whole->part_count, &opts) ? lines : NULL;
}
