/* A file that still required KTX2 after its last such image had gone would be refused by loaders
 * that can show it. */
#include "base/text.h"
#include "image/kinds.h"
#include "scene/extensions.h"
#include "scene/orphans.h"

static bool mentions(const char *text, const char *name) {
    return text != NULL && strstr(text, name) != NULL;
}

static bool uses_image_kind(const mw_scene *scene, const mwi_image_kind *kind) {
    bool used = false;
    for (size_t i = 0; i < scene->images.count; i++) {
        used |= mwi_same_string(scene->images.items[i].mime_type, kind->mime_type);
    }
    for (size_t i = 0; i < scene->textures.count; i++) {
        const mw_texture *texture = &scene->textures.items[i];
        used |= mwi_texture_sources(texture)[kind->source] != MW_NONE ||
                mentions(texture->json, kind->extension);
    }
    return used;
}

static bool materials_use(const mw_scene *scene, const char *name) {
    const bool is_unlit = strcmp(name, MWI_UNLIT) == 0;
    const bool is_transform = strcmp(name, MWI_TEXTURE_TRANSFORM) == 0;
    bool used = false;
    for (size_t i = 0; !used && i < scene->materials.count; i++) {
        const mw_material *material = &scene->materials.items[i];
        used = mwi_material_has_extension(material, name) || (is_unlit && material->unlit);
        for (size_t k = 0; is_transform && k < material->slot_count; k++) {
            used |= material->slots[k].has_transform;
        }
    }
    return used;
}

static bool nodes_use(const mw_scene *scene, const char *name) {
    const bool is_visibility = strcmp(name, MWI_VISIBILITY) == 0;
    bool used = false;
    for (size_t i = 0; !used && i < scene->nodes.count; i++) {
        const mw_node *node = &scene->nodes.items[i];
        used =
            (is_visibility ? node->hidden : node->instance_count > 0) || mentions(node->json, name);
    }
    return used;
}

static bool has_pointer_to(const mw_scene *scene, const char *target) {
    bool found = false;
    for (size_t i = 0; !found && i < scene->clips.count; i++) {
        const mw_clip *clip = &scene->clips.items[i];
        for (size_t k = 0; k < clip->channel_count; k++) {
            found |= mentions(clip->channels[k].pointer, target);
        }
    }
    return found;
}

bool mwi_scene_uses_extension(const mw_scene *scene, const char *name) {
    for (size_t k = 1; k < MWI_TEXTURE_SOURCE_COUNT; k++) {
        if (strcmp(name, mwi_image_kind_of_source(k)->extension) == 0) {
            return uses_image_kind(scene, mwi_image_kind_of_source(k));
        }
    }
    if (strcmp(name, MWI_LIGHTS) == 0) {
        return scene->lights.count > 0;
    }
    if (strcmp(name, MWI_VARIANTS) == 0) {
        return scene->variants.count > 0;
    }
    if (strcmp(name, MWI_ANIMATION_POINTER) == 0) {
        return has_pointer_to(scene, "/");
    }
    if (strcmp(name, MWI_VISIBILITY) == 0 || strcmp(name, MWI_INSTANCING) == 0) {
        return nodes_use(scene, name) || has_pointer_to(scene, name);
    }
    if (strcmp(name, MWI_TEXTURE_TRANSFORM) == 0 || mentions(name, MWI_MATERIALS_FAMILY)) {
        return materials_use(scene, name) || has_pointer_to(scene, name);
    }
    return true;
}

void mwi_scene_withdraw_extensions(mw_scene *scene) {
    size_t kept = 0;
    for (size_t i = 0; i < scene->extension_count; i++) {
        scene->extensions[kept] = scene->extensions[i];
        kept += mwi_scene_uses_extension(scene, scene->extensions[i].name);
    }
    scene->extension_count = kept;
}

void mwi_scene_undeclare(mw_scene *scene, const char *name) {
    size_t kept = 0;
    for (size_t i = 0; i < scene->extension_count; i++) {
        scene->extensions[kept] = scene->extensions[i];
        kept += strcmp(scene->extensions[i].name, name) != 0;
    }
    scene->extension_count = kept;
}
