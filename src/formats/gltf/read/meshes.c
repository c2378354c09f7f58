/* Converts glTF meshes to geometries, and reads material variants. */
#include "formats/gltf/read/reader.h"
#include "scene/slots.h"

/* `seen` has a flag for each variant, since a part may have only one material in each. */
static void read_mapping(mwi_gltf_reader *r, mwi_json_value *object, bool *seen,
                         mw_variant_mapping *mapping) {
    mwi_json_require(&r->json, object, "material");
    mwi_json_value *list = mwi_gltf_list(r, object, "variants");
    mw_index *variants =
        mwi_arena_alloc(r->job, r->scene->arena, mwi_json_count(list), sizeof *variants);
    MWI_JSON_EACH (value, variants != NULL ? list : NULL) {
        const mw_index variant = mwi_gltf_index(r, value, r->scene->variants.count, "variant");
        if (variant != MW_NONE && seen[variant]) {
            mwi_json_warn(&r->json, value, "value-mended",
                          "the variant has a material already, so this one was dropped");
        } else if (variant != MW_NONE) {
            seen[variant] = true;
            variants[mapping->variant_count++] = variant;
        }
    }
    mapping->variants = variants;
    mapping->material = mwi_gltf_link(r, object, "material", MW_MATERIALS);
    mwi_gltf_read_name_and_json(r, object, NULL, &mapping->json);
}

static void read_mappings(mwi_gltf_reader *r, mwi_json_value *primitive, mw_part *part) {
    mwi_json_value *list =
        mwi_gltf_list(r, mwi_gltf_extension(r, primitive, MWI_VARIANTS), "mappings");
    if (list == NULL) {
        return;
    }
    mw_variant_mapping *mappings =
        mwi_arena_alloc(r->job, r->scene->arena, list->size, sizeof *mappings);
    bool *seen = mwi_alloc_zeroed(r->job, r->scene->variants.count, sizeof *seen);
    MWI_JSON_EACH (object, mappings != NULL && seen != NULL ? list : NULL) {
        mw_variant_mapping *mapping = &mappings[part->mapping_count];
        read_mapping(r, mwi_json_expect(&r->json, object, MWI_JSON_OBJECT), seen, mapping);
        part->mapping_count += mapping->variant_count > 0;
    }
    part->mappings = mappings;
    mwi_free(r->job->ctx, seen);
}

static bool read_parts(mwi_gltf_reader *r, mwi_json_value *object, mw_geometry *geometry) {
    mwi_json_value *list = mwi_gltf_list(r, object, "primitives");
    geometry->parts =
        mwi_arena_array(r->job, r->scene->arena, NULL, mwi_json_count(list), sizeof(mw_part));
    MWI_JSON_EACH (primitive, list) {
        if (!mwi_ok(r->job) || mwi_json_expect(&r->json, primitive, MWI_JSON_OBJECT) == NULL) {
            return false;
        }
        mw_part *part = &geometry->parts[geometry->part_count++];
        part->mesh = mwi_gltf_read_primitive(r, primitive);
        part->material = mwi_gltf_link(r, primitive, "material", MW_MATERIALS);
        read_mappings(r, primitive, part);
        mwi_gltf_read_name_and_json(r, primitive, NULL, &part->json);
    }
    return mwi_ok(r->job);
}

static void equalize_target_counts(mwi_gltf_reader *r, const mwi_json_value *place,
                                   mw_geometry *geometry) {
    for (size_t i = 0; i < geometry->part_count; i++) {
        geometry->target_count =
            mwi_max(geometry->target_count, geometry->parts[i].mesh->targets.count);
    }
    for (size_t i = 0; i < geometry->part_count; i++) {
        mw_mesh *mesh = geometry->parts[i].mesh;
        const size_t missing = geometry->target_count - mesh->targets.count;
        if (missing > 0 && mwi_gltf_budget(r, place, missing, sizeof(mwi_streams))) {
            mwi_json_warn(&r->json, place, "value-mended",
                          "some primitives lacked morph targets, and were given empty ones");
            MWI_EXTEND(r->job, &mesh->targets, missing);
        }
    }
}

/* By convention the names are in the extras. A list that does not fit stays there. */
static void read_target_names(mwi_gltf_reader *r, mwi_json_value *object, mw_geometry *geometry) {
    const mwi_json *json = &r->json;
    mwi_json_value *list =
        mwi_json_peek(json, mwi_json_peek(json, object, "extras"), "targetNames");
    if (list == NULL || list->type != MWI_JSON_ARRAY || list->size != geometry->target_count ||
        list->size == 0) {
        return;
    }
    MWI_JSON_EACH (name, list) {
        if (name->type != MWI_JSON_STRING) {
            return;
        }
    }
    const char **names = mwi_arena_alloc(r->job, r->scene->arena, list->size, sizeof *names);
    for (size_t i = 0; names != NULL && i < list->size; i++) {
        names[i] = mwi_json_string(json, list + 1 + i, r->scene->arena);
    }
    geometry->target_names = names;
    mwi_json_take(json, mwi_json_enter(json, object, "extras"), "targetNames");
}

/* glTF defines a primitive's tangents by the UVs of its normal map. */
static void note_tangent_sets(const mw_scene *scene, const mw_geometry *geometry) {
    for (size_t i = 0; i < geometry->part_count; i++) {
        const mw_part *part = &geometry->parts[i];
        part->mesh->tangent_uv_set = mwi_part_tangent_set(scene, part, 0);
    }
}

static void read_geometry(mwi_gltf_reader *r, mwi_json_value *object, mw_index index) {
    mw_geometry *geometry = &r->scene->geometries.items[index];
    if (read_parts(r, object, geometry)) {
        equalize_target_counts(r, object, geometry);
        note_tangent_sets(r->scene, geometry);
        geometry->weights = mwi_gltf_read_weights(r, object, geometry->target_count);
        read_target_names(r, object, geometry);
        mwi_gltf_read_name_and_json(r, object, &geometry->name, &geometry->json);
    }
}

static void read_variant(mwi_gltf_reader *r, mwi_json_value *object, mw_index index) {
    mw_variant *variant = &r->scene->variants.items[index];
    mwi_gltf_read_name_and_json(r, object, &variant->name, &variant->json);
}

bool mwi_gltf_read_meshes(mwi_gltf_reader *r) {
    mwi_json_value *variants = mwi_gltf_extension(r, r->root, MWI_VARIANTS);
    return mwi_gltf_read_each(r, mwi_gltf_list(r, variants, "variants"), read_variant) &&
           mwi_gltf_read_each(r, mwi_gltf_list(r, r->root, "meshes"), read_geometry);
}
