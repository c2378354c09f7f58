/* Assigns materials to nodes. FBX textures name their UV set and glTF numbers it, so meshes that
 * order their sets differently each get a copy of the material. */
#include "formats/fbx/material_reader.h"
#include "formats/plain_model.h"

/* Equal for meshes in which the material's textures resolve to the same UV set numbers. */
static uint64_t key_of(const mwi_fbx_importer *im, const mwi_fbx_object *material,
                       const mwi_fbx_mesh *mesh) {
    uint64_t key = mwi_pointer_key(material);
    for (const mwi_fbx_link *link = material->sources; link != NULL; link = link->next_to_target) {
        const mwi_fbx_object *texture =
            mwi_fbx_is_texture(link->source) ? mwi_fbx_file_texture(&im->tree, link->source) : NULL;
        if (texture != NULL) {
            const mwi_fbx_text name = mwi_fbx_get_text(&im->graph, texture, "UVSet");
            key = mwi_hash_mix(mwi_hash_mix(0, key), mwi_fbx_uv_set_named(im, mesh, name));
        }
    }
    return key;
}

/* An object stores one material index, so a link to a copy of the material needs a copy of the
 * object. */
static bool point_at(mwi_fbx_importer *im, mwi_fbx_link *link, mw_index material) {
    if (link->source->made != MW_NONE && link->source->made != material) {
        mwi_fbx_object *copy =
            mwi_arena_array(im->job, im->scene->arena, link->source, 1, sizeof *copy);
        if (copy == NULL) {
            return false;
        }
        link->source = copy;
    }
    link->source->made = material;
    return true;
}

static bool read_link(mwi_fbx_importer *im, mwi_map *known, mwi_fbx_link *link,
                      mwi_fbx_mesh *mesh) {
    const uint64_t key = key_of(im, link->source, mesh);
    mw_index material = mwi_map_get(known, key);
    material = material != MW_NONE ? material : mwi_fbx_add_material(im, link->source, mesh);
    if (material == MW_NONE) {
        return false;
    }
    mesh->wants_tangents |=
        mw_material_slot(&im->scene->materials.items[material], NULL, "normalTexture") != NULL;
    return mwi_map_set(im->job, known, key, material) && point_at(im, link, material);
}

/* Blender draws meshes with no material double-sided, so they get a default one, made on first use.
 * */
static void link_default_material(mwi_fbx_importer *im, mwi_fbx_object *model,
                                  mwi_fbx_object **fallback) {
    mw_scene *scene = im->scene;
    if (*fallback == NULL) {
        const mwi_fbx_object made = {.class = MWI_FBX_MATERIAL,
                                     .made =
                                         mwi_plain_add_material(im->job, scene, MW_NONE, false)};
        if (made.made == MW_NONE) {
            return;
        }
        scene->materials.items[made.made].double_sided = true;
        *fallback = mwi_arena_array(im->job, scene->arena, &made, 1, sizeof made);
    }
    const mwi_fbx_link link = {
        .source = *fallback, .target = model, .next_to_target = model->sources};
    mwi_fbx_link *added = mwi_arena_array(im->job, scene->arena, &link, 1, sizeof link);
    model->sources = added != NULL && *fallback != NULL ? added : model->sources;
}

static void link_default_materials(mwi_fbx_importer *im) {
    mwi_fbx_object *fallback = NULL;
    for (size_t i = 0; i < im->nodes.count && mwi_ok(im->job); i++) {
        const mwi_fbx_node *node = &im->nodes.items[i];
        if (node->mesh != MW_NONE && mwi_fbx_source(node->object, MWI_FBX_MATERIAL) == NULL) {
            link_default_material(im, node->object, &fallback);
        }
    }
}

/* Materials belong to nodes, and only those of a node with a mesh are read. */
bool mwi_fbx_read_materials(mwi_fbx_importer *im) {
    mwi_map known = {0};
    bool ok = mwi_fbx_index_videos(im);
    for (size_t i = 0; ok && i < im->nodes.count; i++) {
        const mwi_fbx_node *node = &im->nodes.items[i];
        for (mwi_fbx_link *link = node->mesh != MW_NONE ? node->object->sources : NULL;
             ok && link != NULL; link = link->next_to_target) {
            ok = link->source->class != MWI_FBX_MATERIAL ||
                 read_link(im, &known, link, &im->meshes.items[node->mesh]);
        }
    }
    mwi_map_free(im->job->ctx, &known);
    if (ok && mwi_fbx_which_blender(&im->tree) != MWI_FBX_NOT_BLENDER) {
        link_default_materials(im);
    }
    return mwi_ok(im->job);
}
