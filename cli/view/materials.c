/* Materials and images, for the page to draw with. */
#include "view/routes.h"

/* Of those that a browser can decode. */
static mw_index image_of(const mw_scene *scene, const mw_texture *texture) {
    if (texture == NULL) {
        return MW_NONE;
    }
    const mw_index choices[] = {texture->webp_image, texture->avif_image, texture->image};
    for (size_t i = 0; i < CLI_COUNT(choices); i++) {
        const mw_image *image = mw_scene_image(scene, choices[i]);
        if (image != NULL && image->bytes != NULL) {
            return choices[i];
        }
    }
    return MW_NONE;
}

static void print_slot(FILE *json, const mw_scene *scene, const mw_texture_slot *slot) {
    const mw_texture *texture = mw_scene_texture(scene, slot->texture);
    const mw_sampler *given = texture != NULL ? mw_scene_sampler(scene, texture->sampler) : NULL;
    const mw_sampler sampler =
        given != NULL ? *given : (mw_sampler){.wrap_s = MW_WRAP_REPEAT, .wrap_t = MW_WRAP_REPEAT};
    cli_print_string(json, "{\"name\": ", slot->name);
    cli_print_index(json, ", \"image\": ", image_of(scene, texture));
    cli_print_index(json, ", \"uv_set\": ",
                    slot->transform_uv_set != MW_NONE ? slot->transform_uv_set : slot->uv_set);
    cli_print_number(json, ", \"strength\": ", slot->strength);
    cli_print_numbers(json, ", \"offset\": ", slot->offset, 2);
    cli_print_number(json, ", \"rotation\": ", slot->rotation);
    cli_print_numbers(json, ", \"scale\": ", slot->scale, 2);
    fprintf(json, ", \"wrap_s\": %u, \"wrap_t\": %u, \"mag_filter\": %u}", sampler.wrap_s,
            sampler.wrap_t, sampler.mag_filter);
}

static void print_material(FILE *json, const mw_scene *scene, const mw_material *material) {
    static const char *const alpha_modes[] = {"opaque", "mask", "blend"};
    cli_print_string(json, "{\"name\": ", material->name);
    cli_print_numbers(json, ", \"base_color\": ", material->base_color, 4);
    cli_print_number(json, ", \"metallic\": ", material->metallic);
    cli_print_number(json, ", \"roughness\": ", material->roughness);
    cli_print_numbers(json, ", \"emissive\": ", material->emissive, 3);
    cli_print_string(json, ", \"alpha_mode\": ", alpha_modes[material->alpha_mode]);
    cli_print_number(json, ", \"alpha_cutoff\": ", material->alpha_cutoff);
    cli_print_truth(json, ", \"double_sided\": ", material->double_sided);
    cli_print_truth(json, ", \"unlit\": ", material->unlit);
    fputs(", \"slots\": [", json);
    for (size_t i = 0; i < material->slot_count; i++) {
        fputs(i > 0 ? ", " : "", json);
        print_slot(json, scene, &material->slots[i]);
    }
    fputs("], \"parameters\": [", json);
    for (size_t i = 0; i < material->parameter_count; i++) {
        const mw_material_parameter *parameter = &material->parameters[i];
        cli_print_string(json,
                         i > 0 ? ", {\"extension\": " : "{\"extension\": ", parameter->extension);
        cli_print_string(json, ", \"name\": ", parameter->name);
        cli_print_numbers(json, ", \"values\": ", parameter->values, parameter->value_count);
        fputc('}', json);
    }
    fputs("]}", json);
}

void view_print_materials(view_call *call, const mw_scene *scene) {
    fputs(", \"materials\": [", call->json);
    for (mw_index i = 0; i < mw_scene_count(scene, MW_MATERIALS); i++) {
        fputs(i > 0 ? ", " : "", call->json);
        print_material(call->json, scene, mw_scene_material(scene, i));
    }
    fputc(']', call->json);
}

/* A model's own idea of the type is not passed on, lest a browser run it as a page. */
void view_get_image(view_call *call) {
    const mw_scene *scene = view_chosen_scene(call);
    const mw_index index =
        scene != NULL ? view_index(call, "index", mw_scene_count(scene, MW_IMAGES)) : MW_NONE;
    if (view_ok(call)) {
        const mw_view bytes = mw_array_view(mw_scene_image(scene, index)->bytes);
        view_give_file(call, VIEW_BYTES, bytes.data, bytes.count);
    }
}
