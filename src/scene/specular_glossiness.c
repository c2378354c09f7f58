/* The metalness is the one at which both models reflect as much light, diffusely and in the mirror
 * direction, as in the sample "convert-between-workflows" beside the extension's specification. */
#include "scene/specular_glossiness.h"

#include "base/json.h"
#include "base/threads.h"
#include "math/color.h"
#include "scene/orphans.h"
#include "scene/texels.h"

#include <meshwright/optimize.h>

#define DIELECTRIC 0.04 /* F0 of glTF's dielectrics */

typedef struct factors {
    double diffuse[4];
    double specular[3];
    double glossiness;
} factors;

typedef struct converted {
    double base_color[4];
    double metallic;
    double roughness;
} converted;

/* The maps are converted in place: diffuse to base colour, and the other to metallic-roughness. */
typedef struct map_conversion {
    factors given;
    mwi_texels maps[2];
    double linear[UINT8_MAX + 1];
    uint8_t levels[MWI_LIGHT_STEPS + 1];
} map_conversion;

static const char *const old_slots[2] = {"diffuseTexture", "specularGlossinessTexture"};
static const char *const new_slots[2] = {"baseColorTexture", "metallicRoughnessTexture"};

static double brightness(const double *c) {
    return sqrt(0.299 * c[0] * c[0] + 0.587 * c[1] * c[1] + 0.114 * c[2] * c[2]);
}

static double solve_metallic(double diffuse, double specular) {
    if (specular <= DIELECTRIC) {
        return 0;
    }
    const double b = diffuse + specular - 2 * DIELECTRIC;
    const double root = sqrt(b * b + 4 * DIELECTRIC * (specular - DIELECTRIC));
    return mwi_clamp((root - b) / (2 * DIELECTRIC), 0, 1);
}

static converted convert(const factors *f, bool may_be_metal) {
    const double *specular = f->specular;
    const double kept = (1 - fmax(fmax(specular[0], specular[1]), specular[2])) / (1 - DIELECTRIC);
    const double metallic =
        may_be_metal ? solve_metallic(brightness(f->diffuse) * kept, brightness(specular)) : 0;
    converted out = {{0, 0, 0, f->diffuse[3]}, metallic, 1 - f->glossiness};
    for (size_t k = 0; k < 3; k++) {
        const double as_dielectric = f->diffuse[k] * kept / fmax(1 - metallic, 1e-6);
        const double as_metal = (specular[k] - DIELECTRIC * (1 - metallic)) / fmax(metallic, 1e-6);
        out.base_color[k] =
            mwi_clamp(as_dielectric + (as_metal - as_dielectric) * metallic * metallic, 0, 1);
    }
    return out;
}

static uint8_t to_byte(double share) {
    return (uint8_t)(mwi_clamp(share, 0, 1) * UINT8_MAX + 0.5);
}

static void convert_texels(void *data, size_t begin, size_t end) {
    const map_conversion *work = data;
    for (size_t i = begin; i < end; i++) {
        uint8_t *color = work->maps[0].pixels.rgba[i];
        uint8_t *finish = work->maps[1].pixels.rgba[i];
        factors texel = work->given;
        for (size_t k = 0; k < 3; k++) {
            texel.diffuse[k] *= work->linear[color[k]];
            texel.specular[k] *= work->linear[finish[k]];
        }
        texel.glossiness *= finish[3] / 255.0;
        const converted out = convert(&texel, true);
        for (size_t k = 0; k < 3; k++) {
            color[k] = work->levels[(size_t)(out.base_color[k] * MWI_LIGHT_STEPS + 0.5)];
        }
        const uint8_t packed[4] = {UINT8_MAX, to_byte(out.roughness), to_byte(out.metallic),
                                   UINT8_MAX};
        memcpy(finish, packed, sizeof packed);
    }
}

static bool fill_white(mwi_job *job, const mwi_texels *like, mwi_texels *out) {
    *out = *like;
    if (!mwi_pixels_create(job, &out->pixels, like->pixels.width, like->pixels.height)) {
        return false;
    }
    memset(out->pixels.rgba, UINT8_MAX, mwi_pixel_count(&out->pixels) * sizeof *out->pixels.rgba);
    return true;
}

static bool decode_maps(mwi_job *job, const mw_scene *scene, mw_index index, mwi_texels *maps) {
    bool has[2];
    for (size_t k = 0; k < 2; k++) {
        const mw_texture_slot *slot =
            mw_material_slot(&scene->materials.items[index], MWI_SPECULAR_GLOSSINESS, old_slots[k]);
        has[k] = slot != NULL;
        if (has[k] && !mwi_texels_decode(job, scene, slot, &maps[k])) {
            return false;
        }
    }
    if (has[0] && has[1]) {
        return mwi_texels_align(job, scene, index, maps);
    }
    return fill_white(job, &maps[has[1]], &maps[has[0]]);
}

static void add_slot(mwi_job *job, mw_scene *scene, mw_material *material, mw_texture_slot slot) {
    mw_texture_slot *added = MWI_APPEND(job, scene->arena, material->slots, material->slot_count);
    if (added != NULL) {
        *added = slot;
    }
}

/* False when an image cannot be read. */
static bool convert_maps(mwi_job *job, mw_scene *scene, mw_index index, const factors *given) {
    map_conversion work = {.given = *given};
    const bool decoded = decode_maps(job, scene, index, work.maps);
    if (decoded) {
        for (size_t level = 0; level <= UINT8_MAX; level++) {
            work.linear[level] = mwi_srgb_to_linear((double)level / UINT8_MAX);
        }
        mwi_srgb_fill_levels(work.levels);
        mwi_parallel_for(job->ctx, mwi_pixel_count(&work.maps[0].pixels), 1 << 14, convert_texels,
                         &work);
    }
    for (size_t k = 0; k < 2; k++) {
        mw_texture_slot slot;
        if (decoded && mwi_texels_add(job, scene, &work.maps[k], new_slots[k], &slot)) {
            add_slot(job, scene, &scene->materials.items[index], slot);
        }
        mwi_free(job->ctx, work.maps[k].pixels.rgba);
    }
    return decoded;
}

static factors take_factors(mw_material *material) {
    factors f = {{1, 1, 1, 1}, {1, 1, 1}, 1};
    size_t kept = 0;
    for (size_t i = 0; i < material->parameter_count; i++) {
        const mw_material_parameter parameter = material->parameters[i];
        if (!mwi_same_string(parameter.extension, MWI_SPECULAR_GLOSSINESS)) {
            material->parameters[kept++] = parameter;
        } else if (strcmp(parameter.name, "diffuseFactor") == 0) {
            memcpy(f.diffuse, parameter.values, sizeof f.diffuse);
        } else if (strcmp(parameter.name, "specularFactor") == 0) {
            memcpy(f.specular, parameter.values, sizeof f.specular);
        } else {
            f.glossiness = parameter.values[0];
        }
    }
    material->parameter_count = kept;
    return f;
}

/* A diffuse map stays as it is where nothing can be metal, or where it cannot be read. */
static converted convert_surface(mwi_job *job, mw_scene *scene, mw_index index, factors given) {
    mw_material *material = &scene->materials.items[index];
    const mw_texture_slot *diffuse =
        mw_material_slot(material, MWI_SPECULAR_GLOSSINESS, old_slots[0]);
    const bool has_finish =
        mw_material_slot(material, MWI_SPECULAR_GLOSSINESS, old_slots[1]) != NULL;
    if (diffuse == NULL && !has_finish) {
        return convert(&given, true);
    }
    if (has_finish || brightness(given.specular) > 1.5 * DIELECTRIC) {
        if (convert_maps(job, scene, index, &given)) {
            return (converted){{1, 1, 1, given.diffuse[3]}, 1, 1};
        }
        mwi_warn(
            job, "material-approximated",
            "the maps of material \"%.160s\" cannot be read, so its specular colour was left out",
            mwi_name_or_empty(material->name));
        given.specular[0] = given.specular[1] = given.specular[2] = DIELECTRIC;
        given.glossiness *= has_finish ? 0.5 : 1;
    }
    if (diffuse != NULL) {
        mw_texture_slot slot = *diffuse;
        slot.extension = NULL;
        slot.name = new_slots[0];
        add_slot(job, scene, material, slot);
    }
    return convert(&given, false);
}

/* An extension with only default values is kept as an empty object in the material's `json`. */
static void remove_empty_extension(mwi_job *job, mw_scene *scene, mw_material *material) {
    if (material->json == NULL || strstr(material->json, MWI_SPECULAR_GLOSSINESS "\":{}") == NULL) {
        return;
    }
    mwi_json json = {0};
    mwi_json_value *root = mwi_json_parse(job, &json, material->json, strlen(material->json), 0);
    if (root != NULL) {
        mwi_json_take(&json, mwi_json_enter(&json, root, "extensions"), MWI_SPECULAR_GLOSSINESS);
        material->json = mwi_json_unread_members(&json, root, scene->arena);
    }
    mwi_json_free(&json);
}

static void convert_material(mwi_job *job, mw_scene *scene, mw_index index,
                             mwi_texture_list *released) {
    mw_material *material = &scene->materials.items[index];
    for (size_t k = 0; k < 2; k++) {
        mwi_material_release_slot(job, material, NULL, new_slots[k], released);
    }
    const converted out = convert_surface(job, scene, index, take_factors(material));
    memcpy(material->base_color, out.base_color, sizeof out.base_color);
    material->metallic = out.metallic;
    material->roughness = out.roughness;
    for (size_t k = 0; k < 2; k++) {
        mwi_material_release_slot(job, material, MWI_SPECULAR_GLOSSINESS, old_slots[k], released);
    }
    remove_empty_extension(job, scene, material);
}

bool mwi_material_is_specular_glossiness(const mw_material *material) {
    bool found = material->json != NULL &&
                 strstr(material->json, "\"" MWI_SPECULAR_GLOSSINESS "\":{") != NULL;
    for (size_t i = 0; i < material->slot_count; i++) {
        found |= mwi_same_string(material->slots[i].extension, MWI_SPECULAR_GLOSSINESS);
    }
    for (size_t i = 0; i < material->parameter_count; i++) {
        found |= mwi_same_string(material->parameters[i].extension, MWI_SPECULAR_GLOSSINESS);
    }
    return found;
}

static void drop_channels(mwi_job *job, mw_clip *clip) {
    size_t kept = 0;
    for (size_t i = 0; i < clip->channel_count; i++) {
        const char *pointer = clip->channels[i].pointer;
        if (pointer != NULL && strstr(pointer, MWI_SPECULAR_GLOSSINESS) != NULL) {
            mwi_warn(job, "feature-dropped",
                     "clip \"%.160s\" no longer animates a specular-glossiness material",
                     mwi_name_or_empty(clip->name));
        } else {
            clip->channels[kept++] = clip->channels[i];
        }
    }
    clip->channel_count = kept;
}

bool mwi_scene_convert_specular_glossiness(mwi_job *job, mw_scene *scene) {
    mwi_texture_list released = {0};
    for (mw_index i = 0; i < scene->materials.count && mwi_ok(job); i++) {
        if (mwi_material_is_specular_glossiness(&scene->materials.items[i])) {
            convert_material(job, scene, i, &released);
        }
    }
    const mwi_extension *declared = mwi_scene_extension(scene, MWI_SPECULAR_GLOSSINESS);
    for (size_t i = 0; declared != NULL && i < scene->clips.count; i++) {
        drop_channels(job, &scene->clips.items[i]);
    }

    /* Members that we do not know stay on their material, and keep the extension in use. */
    if (declared != NULL && mwi_scene_uses_extension(scene, MWI_SPECULAR_GLOSSINESS)) {
        scene->extensions[declared - scene->extensions].required = false;
    } else {
        mwi_scene_undeclare(scene, MWI_SPECULAR_GLOSSINESS);
    }
    return mwi_scene_remove_released(job, scene, &released);
}

mw_status mw_scene_convert_specular_glossiness(mw_scene *scene, mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    mw_scene *edited = mwi_scene_copy(&job, scene);
    if (edited != NULL) {
        mwi_scene_convert_specular_glossiness(&job, edited);
    }
    return mwi_scene_commit(&job, scene, edited, err);
}
