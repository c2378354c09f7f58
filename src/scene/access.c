/* Reading a scene's lists through the API. */
#include "scene/scene.h"

#include "base/names.h"
#include "base/number.h"
#include "base/text.h"
#include "image/kinds.h"

const char *const mwi_alpha_mode_names[] = {"OPAQUE", "MASK", "BLEND"};
const char *const mwi_light_type_names[] = {"point", "spot", "directional"};

typedef struct record_list {
    void *items;
    size_t count;
    size_t item_size;
} record_list;

#define RECORDS(list) ((record_list){(list).items, (list).count, sizeof *(list).items})

static record_list list_of(const mw_scene *scene, mw_kind kind) {
    switch (kind) {
    case MW_STAGES:
        return RECORDS(scene->stages);
    case MW_NODES:
        return RECORDS(scene->nodes);
    case MW_GEOMETRIES:
        return RECORDS(scene->geometries);
    case MW_MATERIALS:
        return RECORDS(scene->materials);
    case MW_TEXTURES:
        return RECORDS(scene->textures);
    case MW_SAMPLERS:
        return RECORDS(scene->samplers);
    case MW_IMAGES:
        return RECORDS(scene->images);
    case MW_SKINS:
        return RECORDS(scene->skins);
    case MW_CLIPS:
        return RECORDS(scene->clips);
    case MW_CAMERAS:
        return RECORDS(scene->cameras);
    case MW_LIGHTS:
        return RECORDS(scene->lights);
    case MW_VARIANTS:
        return RECORDS(scene->variants);
    }
    return (record_list){0};
}

static void *record_at(const mw_scene *scene, mw_kind kind, mw_index index) {
    const record_list list = list_of(scene, kind);
    return index < list.count ? (char *)list.items + index * list.item_size : NULL;
}

size_t mw_scene_count(const mw_scene *scene, mw_kind kind) {
    return list_of(scene, kind).count;
}

size_t mwi_scene_target_count(const mw_scene *scene) {
    size_t count = 0;
    for (size_t i = 0; i < scene->geometries.count; i++) {
        count += scene->geometries.items[i].target_count;
    }
    return count;
}

const char *mwi_kind_noun(mw_kind kind) {
    static const char *const nouns[] = {"scene", "node", "mesh", "material", "texture", "sampler",
                                        "image", "skin", "clip", "camera",   "light",   "variant"};
    return nouns[kind];
}

bool mwi_scene_check_index(mwi_job *job, const mw_scene *scene, mw_kind kind, mw_index index) {
    const record_list list = list_of(scene, kind);
    return index < list.count ||
           mwi_fail(job, MW_ERROR_ARGUMENT, "there is no %s %u, of %zu in all", mwi_kind_noun(kind),
                    index, list.count);
}

mwi_labels mwi_scene_labels(const mw_scene *scene, mw_kind kind, mw_index index) {
    const void *record = record_at(scene, kind, index);
    mwi_labels labels = {0};
    if (record != NULL) {
        memcpy(&labels, record, sizeof labels);
    }
    return labels;
}

void mwi_scene_set_labels(mw_scene *scene, mw_kind kind, mw_index index, mwi_labels labels) {
    void *record = record_at(scene, kind, index);
    if (record != NULL) {
        memcpy(record, &labels, sizeof labels);
    }
}

const char *mw_scene_name(const mw_scene *scene, mw_kind kind, mw_index index) {
    return mwi_scene_labels(scene, kind, index).name;
}

mw_index mw_scene_find(const mw_scene *scene, mw_kind kind, const char *name) {
    const size_t count = name != NULL ? mw_scene_count(scene, kind) : 0;
    const bool is_alias = count > 0 && kind == MW_CLIPS && scene->file_clip.alias != NULL &&
                          strcmp(name, scene->file_clip.alias) == 0;
    mw_index alike = MW_NONE;
    for (mw_index i = 0; i < count; i++) {
        const char *own = mw_scene_name(scene, kind, i);
        if (mwi_same_string(own, name)) {
            return i;
        }
        if (alike == MW_NONE &&
            (mwi_names_alike(own, name) || (is_alias && own == scene->file_clip.name))) {
            alike = i;
        }
    }
    return alike;
}

static void list_names(const mw_scene *scene, mw_kind kind, mwi_text *list) {
    const size_t count = mw_scene_count(scene, kind);
    mwi_text_put(list, count > 0 ? "" : "none");
    for (mw_index i = 0; i < count; i++) {
        if (list->bytes.count > 160) {
            mwi_text_put(list, " ...");
            return;
        }
        mwi_text_format(list, "%s[%u] \"%.60s\"", i > 0 ? ", " : "", i,
                        mwi_name_or_empty(mw_scene_name(scene, kind, i)));
    }
}

mw_index mwi_scene_look_up(mwi_job *job, const mw_scene *scene, mw_kind kind, const char *noun,
                           const char *text) {
    const mw_index named = mw_scene_find(scene, kind, text);
    const char *end = text + strlen(text);
    uint64_t number = named;
    if (named != MW_NONE || (mwi_read_unsigned(text + (text[0] == '#'), end, &number) == end &&
                             number < mw_scene_count(scene, kind))) {
        return (mw_index)number;
    }
    mwi_text names = mwi_text_begin(job);
    list_names(scene, kind, &names);
    mwi_set_error(job, MW_ERROR_ARGUMENT, "there is no %s \"%.100s\": it has %s", noun, text,
                  mwi_text_string(&names));
    mwi_text_free(&names);
    return MW_NONE;
}

mw_index mw_scene_look_up(const mw_scene *scene, mw_kind kind, const char *name_or_number,
                          mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    const mw_index found =
        mwi_scene_look_up(&job, scene, kind, mwi_kind_noun(kind), name_or_number);
    mwi_job_end(&job, err);
    return found;
}

mw_index mw_scene_default_stage(const mw_scene *scene) {
    return scene->chosen_stage == MW_NONE && scene->stages.count > 0 ? 0 : scene->chosen_stage;
}

const char *mw_scene_json(const mw_scene *scene) {
    return scene->json;
}

const mw_stage *mw_scene_stage(const mw_scene *scene, mw_index stage) {
    return record_at(scene, MW_STAGES, stage);
}

const mw_node *mw_scene_node(const mw_scene *scene, mw_index node) {
    return record_at(scene, MW_NODES, node);
}

const mw_geometry *mw_scene_geometry(const mw_scene *scene, mw_index geometry) {
    return record_at(scene, MW_GEOMETRIES, geometry);
}

const mw_camera *mw_scene_camera(const mw_scene *scene, mw_index camera) {
    return record_at(scene, MW_CAMERAS, camera);
}

const mw_light *mw_scene_light(const mw_scene *scene, mw_index light) {
    return record_at(scene, MW_LIGHTS, light);
}

const mw_variant *mw_scene_variant(const mw_scene *scene, mw_index variant) {
    return record_at(scene, MW_VARIANTS, variant);
}

const mw_material *mw_scene_material(const mw_scene *scene, mw_index material) {
    return record_at(scene, MW_MATERIALS, material);
}

const mw_texture *mw_scene_texture(const mw_scene *scene, mw_index texture) {
    return record_at(scene, MW_TEXTURES, texture);
}

const mw_sampler *mw_scene_sampler(const mw_scene *scene, mw_index sampler) {
    return record_at(scene, MW_SAMPLERS, sampler);
}

const mw_image *mw_scene_image(const mw_scene *scene, mw_index image) {
    return record_at(scene, MW_IMAGES, image);
}

const mw_skin *mw_scene_skin(const mw_scene *scene, mw_index skin) {
    return record_at(scene, MW_SKINS, skin);
}

const mw_clip *mw_scene_clip(const mw_scene *scene, mw_index clip) {
    return record_at(scene, MW_CLIPS, clip);
}

const mw_texture_slot *mw_material_slot(const mw_material *material, const char *extension,
                                        const char *name) {
    for (size_t i = 0; i < material->slot_count; i++) {
        const mw_texture_slot *slot = &material->slots[i];
        if (mwi_same_string(slot->extension, extension) && mwi_same_string(slot->name, name)) {
            return slot;
        }
    }
    return NULL;
}

mw_index mwi_texture_image(const mw_texture *texture) {
    for (size_t k = 0; k < MWI_TEXTURE_SOURCE_COUNT; k++) {
        if (mwi_texture_sources(texture)[k] != MW_NONE) {
            return mwi_texture_sources(texture)[k];
        }
    }
    return MW_NONE;
}

const mwi_extension *mwi_scene_extension(const mw_scene *scene, const char *name) {
    for (size_t i = 0; i < scene->extension_count; i++) {
        if (strcmp(scene->extensions[i].name, name) == 0) {
            return &scene->extensions[i];
        }
    }
    return NULL;
}

bool mwi_scene_requires(const mw_scene *scene, const char *extension) {
    const mwi_extension *declared = mwi_scene_extension(scene, extension);
    return declared != NULL && declared->required;
}

double mwi_light_spread(const mw_light *light) {
    const double half_angle = light->type == MW_LIGHT_SPOT ? light->outer_cone : MWI_PI;
    return light->type == MW_LIGHT_DIRECTIONAL ? 1 : 2 * MWI_PI * (1 - cos(half_angle));
}

double mwi_color_split_brightness(double color[3]) {
    const double brightness = fmax(fmax(color[0], color[1]), fmax(color[2], 1));
    for (size_t k = 0; k < 3; k++) {
        color[k] = fmax(color[k], 0) / brightness;
    }
    return brightness;
}
