#include "formats/obj/writer.h"

#include "base/map.h"
#include "formats/side_files.h"
#include "scene/plain_material.h"
#include "scene/slots.h"
#include "scene/texels.h"

typedef struct library_writer {
    mwi_output *output;
    const mw_scene *scene;
    mwi_obj_written_library *library;
    mwi_text text;
    mwi_map taken_names; /* by hash */
    bool *used_images;
} library_writer;

/* Faces find their material by name, so no two may share one. */
static const char *choose_name(library_writer *w, const char *wanted, size_t number) {
    mwi_job *job = w->output->job;
    mwi_text name = mwi_text_begin(job);
    mwi_obj_add_word(&name, wanted != NULL && wanted[0] != '\0' ? wanted : "material");
    while (mwi_ok(job)) {
        const uint64_t hash = mwi_hash_bytes(name.bytes.items, name.bytes.count);
        if (mwi_map_get(&w->taken_names, hash) == MW_NONE) {
            mwi_map_set(job, &w->taken_names, hash, 0);
            break;
        }
        mwi_text_format(&name, "_%zu", number);
    }
    const char *chosen = mwi_arena_string(job, w->library->arena, mwi_text_string(&name));
    mwi_text_free(&name);
    return chosen;
}

static void add_numbers(mwi_text *text, const char *keyword, const double *values, size_t count) {
    mwi_text_put(text, keyword);
    mwi_obj_add_rounded(text, values, count);
    mwi_text_char(text, '\n');
}

static void add_wrapping(library_writer *w, const mw_texture_slot *slot) {
    const mw_sampler *sampler =
        mw_scene_sampler(w->scene, w->scene->textures.items[slot->texture].sampler);
    if (sampler == NULL ||
        (sampler->wrap_s == MW_WRAP_REPEAT && sampler->wrap_t == MW_WRAP_REPEAT)) {
        return;
    }
    if (sampler->wrap_s == MW_WRAP_CLAMP && sampler->wrap_t == MW_WRAP_CLAMP) {
        mwi_text_put(&w->text, " -clamp on");
    } else {
        mwi_warn_unavoidable(w->output->job, "material-approximated", "wrap modes",
                             "OBJ cannot mirror a %s or clamp it one way, so it repeats",
                             slot->name);
    }
}

static void add_map(library_writer *w, const char *keyword, const mw_texture_slot *slot) {
    const mw_index image = mwi_slot_image(w->scene, slot);
    if (image == MW_NONE) {
        mwi_warn(w->output->job, "image-dropped", "a %s has no image, and is left out", slot->name);
        return;
    }
    mwi_text_put(&w->text, keyword);
    add_wrapping(w, slot);
    if (slot->strength != 1) {
        mwi_text_put(&w->text, " -bm");
        mwi_obj_add_rounded(&w->text, &slot->strength, 1);
    }
    mwi_side_file_begin_reference(&w->text, w->output);
    mwi_side_file_add_image_name(&w->text, w->output, w->scene, image);
    mwi_text_char(&w->text, '\n');
    w->used_images[image] = true;
}

static const char *map_keyword(const mw_texture_slot *slot) {
    static const char *const maps[][2] = {{"baseColorTexture", "map_Kd"},
                                          {"emissiveTexture", "map_Ke"},
                                          {"normalTexture", "norm"},
                                          {"metallicRoughnessTexture", "map_Pr -imfchan g"}};
    for (size_t i = 0; slot->extension == NULL && i < MWI_COUNT(maps); i++) {
        if (strcmp(slot->name, maps[i][0]) == 0) {
            return maps[i][1];
        }
    }
    return NULL;
}

static void add_maps(library_writer *w, const mw_material *material) {
    for (size_t i = 0; i < material->slot_count; i++) {
        const mw_texture_slot *slot = &material->slots[i];
        const char *keyword = map_keyword(slot);
        if (keyword == NULL) {
            mwi_warn_unavoidable(w->output->job, "image-dropped", "texture slots",
                                 "OBJ has no place for the %s of \"%s\"", slot->name,
                                 mwi_name_or_empty(material->name));
        } else if (!mwi_slots_coincide(slot, mwi_leading_slot(material))) {
            mwi_warn_unavoidable(w->output->job, "image-dropped", "textures with their own UVs",
                                 "the %s of \"%s\" has UVs of its own, and OBJ has one set",
                                 slot->name, mwi_name_or_empty(material->name));
        } else {
            add_map(w, keyword, slot);
            if (strcmp(keyword, "map_Kd") == 0 && material->alpha_mode != MW_ALPHA_OPAQUE) {
                add_map(w, "map_d", slot);
            } else if (strcmp(slot->name, "metallicRoughnessTexture") == 0) {
                add_map(w, "map_Pm -imfchan b", slot);
            }
        }
    }
}

static void add_factors(library_writer *w, const mw_material *material) {
    mwi_text *text = &w->text;
    const double opacity = material->alpha_mode == MW_ALPHA_OPAQUE ? 1 : material->base_color[3];

    /* Ns is for readers that do not know Pr, by the curve that Blender uses. */
    const double shininess = 1000 * (1 - material->roughness) * (1 - material->roughness);
    add_numbers(text, "Kd", material->base_color, 3);
    add_numbers(text, "Ke", material->emissive, 3);
    add_numbers(text, "Ns", &shininess, 1);
    add_numbers(text, "Pr", &material->roughness, 1);
    add_numbers(text, "Pm", &material->metallic, 1);
    add_numbers(text, "d", &opacity, 1);
    mwi_text_put(text, "illum 2\n");
    bool approximated = material->unlit || material->double_sided || material->json != NULL ||
                        material->alpha_mode == MW_ALPHA_MASK;
    for (size_t i = 0; i < material->parameter_count; i++) {
        const mw_material_parameter *parameter = &material->parameters[i];
        if (strcmp(parameter->name, "ior") == 0) {
            add_numbers(text, "Ni", parameter->values, 1);
        } else {
            approximated = true;
        }
    }
    if (approximated) {
        mwi_warn_unavoidable(
            w->output->job, "material-approximated", "material features",
            "OBJ has no place for the extensions, back faces or alpha cutoff of \"%s\"",
            mwi_name_or_empty(material->name));
    }
}

/* NULL for the default matte material, which the reader adds again to a mesh that has none. */
static const mw_material *material_to_write(const mw_scene *scene, mw_index index) {
    const mw_material *material = mw_scene_material(scene, index);
    return material != NULL && !mwi_material_is_plain(material, 0) ? material : NULL;
}

static void add_material(library_writer *w, mw_index index) {
    const char **name = mwi_obj_written_name(w->library, index);
    if (*name != NULL) {
        return;
    }
    const mw_material *material = material_to_write(w->scene, index);
    *name = choose_name(w, material != NULL ? material->name : "default",
                        (size_t)(name - w->library->names));
    mwi_text_format(&w->text, "\nnewmtl %s\n", mwi_name_or_empty(*name));
    if (material == NULL) {
        mwi_text_put(&w->text, "Kd 1 1 1\n");
        return;
    }
    add_factors(w, material);
    add_maps(w, material);
}

static void write_files(library_writer *w) {
    const mwi_contents text = {.source = w->text.bytes.items, .size = w->text.bytes.count};
    w->library->file_name = mwi_side_file_save(w->output, "mtl", text);
    for (mw_index i = 0; i < w->scene->images.count; i++) {
        if (w->used_images[i]) {
            mwi_side_file_write_image(w->output, w->scene, i);
        }
    }
}

static bool uses_materials(const mw_scene *scene, const mwi_snapshot *snapshot) {
    bool any = false;
    for (size_t i = 0; i < snapshot->meshes.count; i++) {
        any |= material_to_write(scene, snapshot->meshes.items[i].material) != NULL;
    }
    return any;
}

bool mwi_obj_write_library(mwi_output *output, const mw_scene *scene, const mwi_snapshot *snapshot,
                           mwi_obj_written_library *library) {
    mwi_job *job = output->job;
    *library = (mwi_obj_written_library){.material_count = scene->materials.count};
    if (!uses_materials(scene, snapshot)) {
        return true;
    }
    if (output->path == NULL) {
        mwi_warn(job, "feature-dropped", "an OBJ in memory has no .mtl, and so no materials");
        return true;
    }
    library->arena = mwi_arena_create(job, NULL);
    if (library->arena == NULL) {
        return false;
    }
    library_writer w = {
        .output = output,
        .scene = scene,
        .library = library,
        .text = mwi_text_begin(job),
        .used_images = mwi_arena_alloc(job, library->arena, scene->images.count, sizeof(bool))};
    library->names =
        mwi_arena_alloc(job, library->arena, scene->materials.count + 1, sizeof(char *));
    mwi_text_put(&w.text, "# Meshwright\n");
    for (size_t i = 0; i < snapshot->meshes.count && mwi_ok(job); i++) {
        add_material(&w, snapshot->meshes.items[i].material);
    }
    if (mwi_ok(job)) {
        write_files(&w);
    }
    mwi_text_free(&w.text);
    mwi_map_free(job->ctx, &w.taken_names);
    return mwi_ok(job);
}
