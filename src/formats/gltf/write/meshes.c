/* Geometries as glTF meshes, and their parts as primitives. */
#include "base/number.h"
#include "formats/gltf/write/writer.h"

#include <inttypes.h>
#include <stdio.h>

static void put_attribute(mwi_gltf_writer *w, const mw_mesh *mesh, const mwi_stream *stream,
                          mw_index value) {
    char numbered[2 * MWI_NUMBER_SIZE];
    const char *name = stream->attribute == MW_CUSTOM ? mw_mesh_custom_name(mesh, stream->set)
                                                      : mwi_gltf_attribute_names[stream->attribute];
    if (stream->attribute > MW_TANGENT && stream->attribute < MW_CUSTOM) {
        snprintf(numbered, sizeof numbered, "%s%" PRIu32, name, stream->set);
        name = numbered;
    }
    mwi_json_put_index(&w->json, name, value);
}

static void write_stream(mwi_gltf_writer *w, const mw_mesh *mesh, const mwi_stream *stream,
                         mwi_role role) {
    put_attribute(w, mesh, stream, mwi_gltf_plan_accessor(w->plan, stream->array, role));
}

/* An attribute's id in the Draco data is its index among the mesh's streams. */
static void write_draco(mwi_gltf_writer *w, const mw_mesh *mesh, mw_index view) {
    mwi_json_open_object(&w->json, MWI_DRACO);
    mwi_json_put_index(&w->json, "bufferView", w->plan->views.items[view].number);
    mwi_json_open_object(&w->json, "attributes");
    for (mw_index i = 0; i < mesh->streams.count; i++) {
        put_attribute(w, mesh, &mesh->streams.items[i], i);
    }
    mwi_json_close_many(&w->json, 2);
}

static void write_targets(mwi_gltf_writer *w, const mw_mesh *mesh) {
    mwi_json_open_array(&w->json, "targets");
    for (size_t i = 0; i < mesh->targets.count; i++) {
        const mwi_streams *target = &mesh->targets.items[i];
        mwi_json_open_object(&w->json, NULL);
        for (size_t k = 0; k < target->count; k++) {
            write_stream(w, mesh, &target->items[k],
                         mwi_role_of_displacement(target->items[k].attribute));
        }
        mwi_json_close(&w->json);
    }
    mwi_json_close(&w->json);
}

static void write_mappings(mwi_gltf_writer *w, const mw_part *part) {
    mwi_json_writer *json = &w->json;
    mwi_gltf_open_extension(w, MWI_VARIANTS);
    mwi_json_open_array(json, "mappings");
    for (size_t i = 0; i < part->mapping_count; i++) {
        const mw_variant_mapping *mapping = &part->mappings[i];
        mwi_gltf_open(w, NULL, mapping->json);
        mwi_json_put_index(json, "material", mapping->material);
        mwi_json_put_indices(json, "variants", mapping->variants, mapping->variant_count);
        mwi_json_close(json);
    }
    mwi_json_close_many(json, 2);
}

static void write_part(mwi_gltf_writer *w, const mw_part *part) {
    mwi_json_writer *json = &w->json;
    const mw_mesh *mesh = part->mesh;
    mwi_gltf_open(w, NULL, part->json);
    mwi_json_open_object(json, "attributes");
    for (size_t i = 0; i < mesh->streams.count; i++) {
        write_stream(w, mesh, &mesh->streams.items[i], (mwi_role)mesh->streams.items[i].attribute);
    }
    mwi_json_close(json);
    mwi_json_put_index(json, "indices",
                       mwi_gltf_plan_accessor(w->plan, mesh->indices, MWI_ROLE_INDICES));
    mwi_json_put_index(json, "material", part->material);
    mwi_gltf_put_number(w, "mode", mesh->topology, MW_TRIANGLES);
    if (mesh->targets.count > 0) {
        write_targets(w, mesh);
    }
    mwi_json_maybe_object(json, "extensions");
    const mw_index draco_view = mwi_map_get(&w->plan->draco_views, mwi_pointer_key(mesh));
    if (draco_view != MW_NONE) {
        write_draco(w, mesh, draco_view);
    }
    if (part->mapping_count > 0) {
        write_mappings(w, part);
    }
    mwi_json_close_many(json, 2);
}

static void write_geometry(mwi_gltf_writer *w, size_t index) {
    const mw_geometry *geometry = &w->scene->geometries.items[index];
    mwi_json_writer *json = &w->json;
    mwi_gltf_open(w, geometry->name, geometry->json);
    mwi_json_open_array(json, "primitives");
    for (size_t i = 0; i < geometry->part_count; i++) {
        write_part(w, &geometry->parts[i]);
    }
    mwi_json_close(json);
    if (geometry->weights != NULL) {
        mwi_json_put_doubles(json, "weights", geometry->weights, geometry->target_count);
    }
    if (geometry->target_names != NULL) {
        mwi_json_open_object(json, "extras");
        mwi_json_open_array(json, "targetNames");
        for (size_t i = 0; i < geometry->target_count; i++) {
            mwi_json_put_string(json, NULL, mwi_name_or_empty(geometry->target_names[i]));
        }
        mwi_json_close_many(json, 2);
    }
    mwi_json_close(json);
}

void mwi_gltf_write_meshes(mwi_gltf_writer *w) {
    mwi_gltf_write_list(w, "meshes", w->scene->geometries.count, write_geometry);
}
