/* How finely a material's textures read a mesh's UVs. */
#include "optimize/geometry/grid_groups.h"

#include "image/kinds.h"
#include "optimize/motion/rig.h"
#include "scene/curve.h"

enum {
    FEWEST_TEXELS = 1024 /* a small texture may be a palette, or be swapped for a larger one */
};

#define SCALE_POINTER "/extensions/KHR_texture_transform/scale"

/* Whether a pointer, from after its material's number, ends at the scale of this slot. */
static bool points_at_scale(const char *path, const mw_texture_slot *slot) {
    const char *name = strstr(path, slot->name);
    return name != NULL && name > path && name[-1] == '/' &&
           strcmp(name + strlen(slot->name), SCALE_POINTER) == 0;
}

/* A viewer may show any of a texture's images, and a fallback is often the smaller. */
static size_t longest_side(const mw_scene *scene, const mw_texture *texture) {
    size_t side = 0;
    for (size_t k = 0; k < MWI_TEXTURE_SOURCE_COUNT; k++) {
        const mw_image *image = mw_scene_image(scene, mwi_texture_sources(texture)[k]);
        side = image != NULL ? mwi_max(side, mwi_max(image->width, image->height)) : side;
    }
    return side;
}

static void note_slot(const mw_scene *scene, const mw_texture_slot *slot, double repeats,
                      mwi_texels *texels) {
    const mw_texture *texture = mw_scene_texture(scene, slot->texture);
    const size_t side = texture != NULL ? longest_side(scene, texture) : 0;
    double *most = &texels->sets[mwi_min(mwi_slot_uv_set(slot), MWI_NOTED_UV_SETS - 1)];
    *most = fmax(*most, (double)mwi_max(side, FEWEST_TEXELS) * repeats);
}

static void note_clip(mwi_job *job, const mw_scene *scene, const mw_clip *clip, mwi_texels *all) {
    for (size_t i = 0; i < clip->channel_count; i++) {
        const mw_channel *channel = &clip->channels[i];
        const char *path = NULL;
        const mw_index index = mwi_pointer_index(channel->pointer, "/materials/", &path);
        const mw_material *material = mw_scene_material(scene, index);
        for (size_t k = 0; material != NULL && k < material->slot_count; k++) {
            if (points_at_scale(path, &material->slots[k])) {
                const mw_curve *curve = &clip->curves[channel->curve];
                note_slot(scene, &material->slots[k], mwi_curve_peak(job, curve, MW_SCALE, NULL),
                          &all[index]);
            }
        }
    }
}

mwi_texels *mwi_materials_find_texels(mwi_job *job, const mw_scene *scene) {
    mwi_texels *all = mwi_alloc_zeroed(job, scene->materials.count, sizeof *all);
    for (size_t i = 0; all != NULL && i < scene->materials.count; i++) {
        const mw_material *material = &scene->materials.items[i];
        for (size_t k = 0; k < material->slot_count; k++) {
            const mw_texture_slot *slot = &material->slots[k];
            note_slot(scene, slot, fmax(fabs(slot->scale[0]), fabs(slot->scale[1])), &all[i]);
        }
    }
    for (size_t i = 0; all != NULL && i < scene->clips.count; i++) {
        note_clip(job, scene, &scene->clips.items[i], all);
    }
    return all;
}
