/* A scene's nodes, meshes, materials and clips as JSON. A host's mesh is a part of a geometry, and
 * they are numbered through the whole scene. */
#include "call.h"
#include "formats/gltf/vocabulary.h"
#include "scene/nodes.h"

const char *const mwb_mode_names[] = {"points",    "lines",          "line-loop",   "line-strip",
                                      "triangles", "triangle-strip", "triangle-fan"};

static void put_null(mwi_json_writer *json, const char *key) {
    mwi_json_put_key(json, key);
    mwi_text_put(&json->text, "null");
}

static void put_link(mwi_json_writer *json, const char *key, mw_index index) {
    if (index == MW_NONE) {
        put_null(json, key);
    }
    mwi_json_put_index(json, key, index);
}

static void open_item(mwi_json_writer *json, size_t index, const char *name) {
    mwi_json_open_object(json, NULL);
    mwi_json_put_unsigned(json, "index", index);
    if (name == NULL) {
        put_null(json, "name");
    }
    mwi_json_put_string(json, "name", name);
}

static void put_placement(mwi_json_writer *json, const mw_node *node) {
    const mw_transform transform = mwi_node_transform(node);
    const mwi_matrix matrix = mwi_node_matrix(node);
    mwi_json_put_doubles(json, "translation", transform.translation, 3);
    mwi_json_put_doubles(json, "rotation", transform.rotation, 4);
    mwi_json_put_doubles(json, "scale", transform.scale, 3);
    mwi_json_put_doubles(json, "matrix", matrix.m, 16);
}

static void list_nodes(mwb_call *call, const mw_scene *scene) {
    mwi_json_writer *json = &call->result;
    const mw_geometry *geometries = scene->geometries.items;
    size_t *first_mesh =
        mwi_arena_alloc(&call->job, call->arena, scene->geometries.count + 1, sizeof *first_mesh);
    for (size_t i = 0; first_mesh != NULL && i < scene->geometries.count; i++) {
        first_mesh[i + 1] = first_mesh[i] + geometries[i].part_count;
    }
    for (size_t i = 0; first_mesh != NULL && i < scene->nodes.count; i++) {
        const mw_node *node = &scene->nodes.items[i];
        open_item(json, i, node->name);
        put_link(json, "parent", node->parent);
        mwi_json_open_array(json, "children");
        for (mw_index k = node->first_child; k != MW_NONE; k = scene->nodes.items[k].next_sibling) {
            mwi_json_put_index(json, NULL, k);
        }
        mwi_json_close(json);
        put_placement(json, node);
        mwi_json_open_array(json, "meshes");
        for (size_t k = 0; node->geometry != MW_NONE && k < geometries[node->geometry].part_count;
             k++) {
            mwi_json_put_unsigned(json, NULL, first_mesh[node->geometry] + k);
        }
        mwi_json_close(json);
        mwi_json_put_bool(json, "hidden", node->hidden);
        mwi_json_close(json);
    }
}

const char *mwb_attribute_name(mwb_call *call, const mw_mesh *mesh, mw_attribute attribute,
                               uint32_t set) {
    if (attribute == MW_CUSTOM) {
        return mw_mesh_custom_name(mesh, set);
    }
    mwi_text name = mwi_text_begin(&call->job);
    mwi_text_put(&name, mwi_gltf_attribute_names[attribute]);
    if (attribute > MW_TANGENT) {
        mwi_text_unsigned(&name, set);
    }
    const char *kept = mwi_arena_string(&call->job, call->arena, mwi_text_string(&name));
    mwi_text_free(&name);
    return kept;
}

static void put_mesh(mwb_call *call, const mw_part *part) {
    mwi_json_writer *json = &call->result;
    const mw_mesh *mesh = part->mesh;
    mwi_json_put_string(json, "mode", mwb_mode_names[mw_mesh_topology(mesh)]);
    mwi_json_put_unsigned(json, "vertices", mw_mesh_vertex_count(mesh));
    mwi_json_put_unsigned(json, "triangles", mw_mesh_triangle_count(mesh));
    put_link(json, "material", part->material);
    mwi_json_open_array(json, "attributes");
    for (mw_attribute attribute = MW_POSITION; attribute <= MW_CUSTOM; attribute++) {
        for (uint32_t set = 0; set < mw_mesh_attribute_count(mesh, attribute); set++) {
            mwi_json_put_string(json, NULL, mwb_attribute_name(call, mesh, attribute, set));
        }
    }
    mwi_json_close(json);
    mwi_json_put_bool(json, "indexed", mw_mesh_indices(mesh).count > 0);
    mwi_json_put_unsigned(json, "morph_targets", mw_mesh_target_count(mesh));
}

static void list_meshes(mwb_call *call, const mw_scene *scene) {
    mwi_json_writer *json = &call->result;

    /* Linked lists of the nodes that show each geometry. A link is a node's index plus one. */
    mw_index *first = mwi_arena_alloc(&call->job, call->arena,
                                      scene->geometries.count + scene->nodes.count, sizeof *first);
    if (first == NULL) {
        return;
    }
    mw_index *next = first + scene->geometries.count;
    for (mw_index node = (mw_index)scene->nodes.count; node-- > 0;) {
        const mw_index geometry = scene->nodes.items[node].geometry;
        if (geometry != MW_NONE) {
            next[node] = first[geometry];
            first[geometry] = node + 1;
        }
    }
    for (size_t i = 0, index = 0; i < scene->geometries.count; i++) {
        const mw_geometry *geometry = &scene->geometries.items[i];
        for (size_t k = 0; k < geometry->part_count; k++) {
            open_item(json, index++, geometry->name);
            put_mesh(call, &geometry->parts[k]);
            mwi_json_open_array(json, "nodes");
            for (mw_index link = first[i]; link != 0; link = next[link - 1]) {
                mwi_json_put_index(json, NULL, link - 1);
            }
            mwi_json_close_many(json, 2);
        }
    }
}

static void list_materials(mwb_call *call, const mw_scene *scene) {
    static const char *const modes[] = {"opaque", "mask", "blend"};
    mwi_json_writer *json = &call->result;
    for (size_t i = 0; i < scene->materials.count; i++) {
        const mw_material *material = &scene->materials.items[i];
        open_item(json, i, material->name);
        mwi_json_put_doubles(json, "color", material->base_color, 4);
        mwi_json_put_double(json, "metallic", material->metallic);
        mwi_json_put_double(json, "roughness", material->roughness);
        mwi_json_put_doubles(json, "emissive", material->emissive, 3);
        mwi_json_put_string(json, "alpha_mode", modes[material->alpha_mode]);
        mwi_json_put_bool(json, "double_sided", material->double_sided);
        mwi_json_put_bool(json, "unlit", material->unlit);
        mwi_json_open_array(json, "textures");
        for (size_t k = 0; k < material->slot_count; k++) {
            mwi_json_put_string(json, NULL, material->slots[k].name);
        }
        mwi_json_close_many(json, 2);
    }
}

static void list_clips(mwb_call *call, const mw_scene *scene) {
    for (size_t i = 0; i < scene->clips.count; i++) {
        open_item(&call->result, i, scene->clips.items[i].name);
        mwi_json_put_double(&call->result, "duration", scene->clips.items[i].duration);
        mwi_json_close(&call->result);
    }
}

int mwb_list(mwb_call *call, mwb_scene *scene, const char *kind) {
    static const char *const kinds[] = {"nodes", "meshes", "materials", "clips"};
    static void (*const listers[])(mwb_call *, const mw_scene *) = {list_nodes, list_meshes,
                                                                    list_materials, list_clips};
    const mw_index chosen = mwb_choose(call, "the kind", kind, kinds, MWI_COUNT(kinds));
    if (mwb_enter(call, scene) && chosen != MW_NONE) {
        mwi_json_open_array(&call->result, NULL);
        listers[chosen](call, scene->scene);
        mwi_json_close(&call->result);
    }
    return mwb_leave(call);
}
