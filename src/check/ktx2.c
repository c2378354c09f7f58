/* The rules of KHR_texture_basisu, which the Khronos validator does not know. */
#include "image/ktx2.h"

#include "check/check.h"
#include "scene/extensions.h"
#include "scene/texels.h"

#include <stdio.h>

/* What reads an image. */
enum {
    BY_TEXTURE = 1,
    AS_COLOR = 2,
    AS_DATA = 4
};

/* Alpha is linear under any transfer function, so a slot that reads nothing else has no say. */
static uint8_t use_of_slot(const mw_texture_slot *slot) {
    const mwi_slot_rule *rule = mwi_slot_rule_find(slot->extension, slot->name);
    if (rule == NULL || (rule->channels & MWI_READS_RGB) == 0) {
        return BY_TEXTURE;
    }
    return mwi_means_color(rule->meaning) ? AS_COLOR : AS_DATA;
}

static void find_uses(const mw_scene *scene, uint8_t *uses) {
    for (size_t i = 0; i < scene->textures.count; i++) {
        if (scene->textures.items[i].ktx2_image != MW_NONE) {
            uses[scene->textures.items[i].ktx2_image] = BY_TEXTURE;
        }
    }
    for (size_t i = 0; i < scene->materials.count; i++) {
        const mw_material *material = &scene->materials.items[i];
        for (size_t k = 0; k < material->slot_count; k++) {
            const mw_index image = scene->textures.items[material->slots[k].texture].ktx2_image;
            if (image != MW_NONE) {
                uses[image] |= use_of_slot(&material->slots[k]);
            }
        }
    }
}

static void check_image(mwi_checker *checker, size_t index, mwi_slice bytes, uint8_t uses) {
    char place[32];
    (void)snprintf(place, sizeof place, "/images/%u", (unsigned)index);
    const char *violation = mwi_ktx2_find_violation(bytes);
    if (violation != NULL) {
        mwi_check_add(checker, MW_SEVERITY_ERROR, "ktx2-invalid", place, 1,
                      "KHR_texture_basisu does not allow the image: %s", violation);
        return;
    }
    violation = (uses & AS_COLOR) != 0 ? mwi_ktx2_find_color_violation(bytes, true) : NULL;
    if (violation == NULL && (uses & AS_DATA) != 0) {
        violation = mwi_ktx2_find_color_violation(bytes, false);
    }
    if (violation != NULL) {
        mwi_check_add(checker, MW_SEVERITY_WARNING, "ktx2-color-space", place, 1,
                      "the image is marked with the wrong colour space: %s", violation);
    }
}

void mwi_check_ktx2(mwi_checker *checker, const mw_scene *scene) {
    uint8_t *uses = mwi_alloc_zeroed(checker->job, scene->images.count, sizeof *uses);
    if (uses == NULL) {
        return;
    }
    find_uses(scene, uses);
    for (size_t i = 0; i < scene->images.count; i++) {
        if (uses[i] != 0 && scene->images.items[i].bytes != NULL) {
            check_image(checker, i, mwi_image_bytes(&scene->images.items[i]), uses[i]);
        }
    }
    mwi_free(checker->ctx, uses);
}
