/* Vertex attributes that nothing reads.
 *
 * Removing a UV set renumbers the later ones, in the mesh and in its materials, and so in their
 * other meshes too. Meshes and materials that are linked in that way form a connected component,
 * which union-find gives. A set goes when nothing in the component reads it, or when the mesh needs
 * no later one. */
#include "base/sets.h"
#include "base/text.h"
#include "optimize/tidy/tidy.h"
#include "scene/extensions.h"
#include "scene/orphans.h"

#include <stdio.h>

/* The meshes of the table come first, and then the materials. */
typedef struct member {
    mwi_needs needs;
    bool skinned;
    uint64_t component_sets; /* the UV sets that anything in its component reads */
} member;

static void link_part(member *members, uint32_t *components, const mwi_mesh_table *table,
                      const mw_part *part, bool skinned) {
    const mw_index mesh = mwi_mesh_table_find(table, part);
    mwi_needs *needs = &members[mesh].needs;
    members[mesh].skinned |= skinned;
    for (size_t i = 0; i <= part->mapping_count; i++) {
        const mw_index material = i == 0 ? part->material : part->mappings[i - 1].material;
        if (material != MW_NONE) {
            const uint32_t other = (uint32_t)table->meshes.count + material;
            needs->uv_sets |= members[other].needs.uv_sets;
            needs->tangents |= members[other].needs.tangents;
            needs->all_colors |= members[other].needs.all_colors;
            mwi_sets_join(components, mesh, other);
        }
    }
}

static void gather_sets(member *members, uint32_t *components, size_t count) {
    for (uint32_t i = 0; i < count; i++) {
        members[mwi_sets_find(components, i)].component_sets |= members[i].needs.uv_sets;
    }
    for (uint32_t i = 0; i < count; i++) {
        members[i].component_sets = members[mwi_sets_find(components, i)].component_sets;
    }
}

static member *find_members(mwi_job *job, const mw_scene *scene, const mwi_mesh_table *table,
                            bool sets_too) {
    const size_t mesh_count = table->meshes.count;
    const size_t count = mesh_count + scene->materials.count;
    bool *skinned = mwi_find_skinned_geometries(job, scene);
    uint32_t *components = skinned != NULL ? mwi_sets_create(job, count) : NULL;
    member *members = components != NULL ? mwi_alloc_zeroed(job, count, sizeof *members) : NULL;
    for (size_t i = 0; members != NULL && i < count; i++) {
        if (i >= mesh_count) {
            members[i].needs = mwi_material_needs(&scene->materials.items[i - mesh_count]);
        }
        if (!sets_too) {
            members[i].needs.uv_sets = UINT64_MAX;
            members[i].needs.all_colors = true;
        }
    }
    for (size_t i = 0; members != NULL && i < scene->geometries.count; i++) {
        const mw_geometry *geometry = &scene->geometries.items[i];
        for (size_t k = 0; k < geometry->part_count; k++) {
            link_part(members, components, table, &geometry->parts[k], skinned[i]);
        }
    }
    gather_sets(members, components, members != NULL ? count : 0);
    mwi_free(job->ctx, components);
    mwi_free(job->ctx, skinned);
    return members;
}

static bool is_needed(const member *own, const mw_mesh *mesh, const mwi_stream *stream) {
    const uint32_t bit = (uint32_t)mwi_min(stream->set, MWI_NEEDS_SETS - 1);
    switch (stream->attribute) {
    case MW_TANGENT:
        return own->needs.tangents;
    case MW_UV:
        return (own->component_sets >> bit & 1) != 0 && own->needs.uv_sets >> bit != 0;
    case MW_COLOR:
        return own->needs.all_colors ||
               (stream->set == 0 &&
                (!mwi_array_is_all(stream->array, 1) || mwi_mesh_is_displaced(mesh, MW_COLOR, 0)));
    case MW_JOINTS:
    case MW_WEIGHTS:
        return own->skinned &&
               (mw_mesh_attribute_count(mesh, MW_WEIGHTS) == 1 ||
                !mwi_array_is_all(mwi_mesh_array(mesh, MW_WEIGHTS, stream->set), 0));
    default:
        return true;
    }
}

/* The highest sets go first, so that the lower keep their numbers meanwhile. */
static bool strip_mesh(mwi_job *job, mwi_mesh_table *table, size_t number, const member *own) {
    const mw_mesh *original = table->meshes.items[number];
    for (mw_attribute attribute = MW_TANGENT; attribute <= MW_WEIGHTS; attribute++) {
        for (uint32_t set = mw_mesh_attribute_count(original, attribute); set-- > 0;) {
            const mwi_stream *stream = mwi_streams_entry(&original->streams, attribute, set);
            if (is_needed(own, original, stream)) {
                continue;
            }
            mw_mesh *mesh = mwi_mesh_table_edit(job, table, number);
            if (mesh == NULL) {
                return false;
            }
            mwi_mesh_remove_set(mesh, attribute, set);
        }
    }
    mw_mesh *stripped = table->meshes.items[number];
    return stripped == original || mwi_mesh_fill_targets(job, stripped);
}

static uint32_t renumbered(uint32_t set, uint64_t component_sets) {
    if (set >= MWI_NEEDS_SETS) {
        return set;
    }
    return (uint32_t)__builtin_popcountll(component_sets & ((UINT64_C(1) << set) - 1));
}

static void renumber_slots(const mw_material *material, uint64_t component_sets) {
    for (size_t i = 0; i < material->slot_count; i++) {
        mw_texture_slot *slot = &material->slots[i];
        slot->uv_set = renumbered(slot->uv_set, component_sets);
        slot->transform_uv_set = renumbered(slot->transform_uv_set, component_sets);
    }
}

bool mwi_drop_unused_attributes(mwi_job *job, mw_scene *scene, bool sets_too) {
    mwi_mesh_table table;
    member *members =
        mwi_mesh_table_take(job, scene, &table) ? find_members(job, scene, &table, sets_too) : NULL;
    for (size_t i = 0; members != NULL && i < table.meshes.count && mwi_ok(job); i++) {
        /* A mesh with no positions is not drawn, and might be left with nothing. */
        if (mwi_mesh_array(table.meshes.items[i], MW_POSITION, 0) != NULL) {
            strip_mesh(job, &table, i, &members[i]);
        }
    }
    for (size_t i = 0; members != NULL && i < scene->materials.count; i++) {
        renumber_slots(&scene->materials.items[i], members[table.meshes.count + i].component_sets);
    }
    mwi_free(job->ctx, members);
    return mwi_mesh_table_return(job, scene, &table);
}

/* What a material reads of a mesh. */

/* A KHR_materials extension with no row in the table may read anything. `name` ends at a quote if
 * it points into JSON text. */
static bool is_known(const char *name) {
    char copy[64];
    snprintf(copy, sizeof copy, "%.*s", (int)mwi_min(strcspn(name, "\""), sizeof copy - 1), name);
    return mwi_same_string(mwi_extension_find(copy)->owner, "materials");
}

static bool is_understood(const mw_material *material) {
    bool understood = !mwi_material_hides_textures(material);
    for (size_t i = 0; i < material->slot_count; i++) {
        const char *extension = material->slots[i].extension;
        understood &= extension == NULL || is_known(extension);
    }
    for (const char *at = material->json;
         at != NULL && (at = strstr(at, MWI_MATERIALS_FAMILY)) != NULL; at++) {
        understood &= is_known(at);
    }
    return understood;
}

static uint64_t set_bit(uint32_t set) {
    return set < MWI_NEEDS_SETS ? UINT64_C(1) << set : UINT64_MAX;
}

mwi_needs mwi_material_needs(const mw_material *material) {
    if (!is_understood(material)) {
        return (mwi_needs){.uv_sets = UINT64_MAX, .tangents = true, .all_colors = true};
    }
    mwi_needs needs = {0};
    for (size_t i = 0; i < material->slot_count; i++) {
        const mw_texture_slot *slot = &material->slots[i];

        /* A viewer without KHR_texture_transform reads the first of these. */
        needs.uv_sets |= set_bit(slot->uv_set) | set_bit(mwi_slot_uv_set(slot));
        const mwi_slot_rule *rule = mwi_slot_rule_find(slot->extension, slot->name);
        needs.tangents |= rule != NULL && rule->meaning == MWI_PIXELS_NORMALS;
    }
    if (mwi_material_has_extension(material, "KHR_materials_anisotropy")) {
        /* With no tangents and no textures, viewers take the direction from the first UVs. */
        needs.uv_sets |= needs.uv_sets == 0 ? set_bit(0) : 0;
        needs.tangents = true;
    }
    return needs;
}
