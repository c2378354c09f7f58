/* How materials and samplers use each image: as colour, normals or data, and which channels. */
#include "optimize/image_coding.h"

#include "image/kinds.h"

static const mwi_image_use unknown_use = {MWI_PIXELS_NUMBERS, MWI_READS_ALL, .unknown = true};

static mwi_image_use use_of_slot(const mw_material *material, const mw_texture_slot *slot) {
    const mwi_slot_rule *rule = mwi_slot_rule_find(slot->extension, slot->name);
    if (rule == NULL) {
        return unknown_use;
    }
    if (rule->meaning == MWI_PIXELS_COVERED_COLOR && material->alpha_mode == MW_ALPHA_OPAQUE) {
        return (mwi_image_use){.meaning = MWI_PIXELS_COLOR, .channels = MWI_READS_RGB};
    }
    return (mwi_image_use){.meaning = rule->meaning, .channels = rule->channels};
}

/* A use that reads only alpha has no say in what the other channels mean. */
static void add_reading(mwi_image_use *use, const mwi_image_use *more) {
    if ((use->channels & MWI_READS_RGB) == 0) {
        use->meaning = more->meaning;
    } else if ((more->channels & MWI_READS_RGB) != 0 && more->meaning != use->meaning) {
        const bool color = mwi_means_color(use->meaning) && mwi_means_color(more->meaning);
        use->color_and_data |= mwi_means_color(use->meaning) != mwi_means_color(more->meaning);
        use->meaning = color ? MWI_PIXELS_COLOR : MWI_PIXELS_NUMBERS;
    }
    use->channels |= more->channels;
    use->color_and_data |= more->color_and_data;
    use->unknown |= more->unknown;
}

/* `sampler` may be NULL. */
static void add_sampling(mwi_image_use *use, const mw_sampler *sampler) {
    for (size_t k = 0; k < 2; k++) {
        const bool repeats =
            sampler == NULL || (k == 0 ? sampler->wrap_s : sampler->wrap_t) == MW_WRAP_REPEAT;
        const bool others_repeat = !use->has_texture || use->wrap[k] == MWI_EDGE_REPEAT;
        use->wrap[k] = repeats && others_repeat ? MWI_EDGE_REPEAT : MWI_EDGE_CLAMP;
    }
    use->nearest |= sampler != NULL && sampler->mag_filter == MW_FILTER_NEAREST;
    use->has_texture = true;
}

static void add_texture(const mw_scene *scene, const mw_texture *texture,
                        const mwi_image_use *reading, mwi_image_use *uses) {
    const mw_index *images = mwi_texture_sources(texture);
    for (size_t k = 0; k < MWI_TEXTURE_SOURCE_COUNT; k++) {
        if (images[k] != MW_NONE) {
            add_reading(&uses[images[k]], reading->channels != 0 ? reading : &unknown_use);
            add_sampling(&uses[images[k]], mw_scene_sampler(scene, texture->sampler));
        }
    }
}

mwi_image_use *mwi_image_uses_find(mwi_job *job, const mw_scene *scene) {
    mwi_image_use *uses =
        mwi_alloc_zeroed(job, scene->images.count + scene->textures.count, sizeof *uses);
    if (uses == NULL) {
        return NULL;
    }
    mwi_image_use *of_textures = uses + scene->images.count;
    for (size_t i = 0; i < scene->materials.count; i++) {
        const mw_material *material = &scene->materials.items[i];
        for (size_t k = 0; k < material->slot_count; k++) {
            const mwi_image_use reading = use_of_slot(material, &material->slots[k]);
            add_reading(&of_textures[material->slots[k].texture], &reading);
        }
    }
    for (size_t i = 0; i < scene->textures.count; i++) {
        add_texture(scene, &scene->textures.items[i], &of_textures[i], uses);
    }
    for (size_t i = 0; i < scene->images.count; i++) {
        uses[i] = uses[i].has_texture ? uses[i] : unknown_use;
    }
    return uses;
}
