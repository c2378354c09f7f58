/* Skins and clips. */
#include "formats/gltf/write/writer.h"

static void write_skin(mwi_gltf_writer *w, size_t index) {
    const mw_skin *skin = &w->scene->skins.items[index];
    mwi_gltf_open(w, skin->name, skin->json);
    mwi_json_put_index(
        &w->json, "inverseBindMatrices",
        mwi_gltf_plan_accessor(w->plan, skin->inverse_binds, MWI_ROLE_INVERSE_BINDS));
    mwi_json_put_index(&w->json, "skeleton", skin->skeleton);
    mwi_json_put_indices(&w->json, "joints", skin->joints, skin->joint_count);
    mwi_json_close(&w->json);
}

static void write_channel(mwi_gltf_writer *w, const mw_channel *channel) {
    mwi_json_writer *json = &w->json;
    mwi_gltf_open(w, NULL, channel->json);
    mwi_json_put_index(json, "sampler", channel->curve);
    mwi_json_open_object(json, "target");
    mwi_json_put_index(json, "node", channel->node);
    if (channel->property != MW_OTHER_PROPERTY) {
        mwi_json_put_string(json, "path", mwi_gltf_paths[channel->property]);
    }
    if (channel->property == MW_POINTER) {
        mwi_json_open_object(json, "extensions");
        mwi_gltf_open_extension(w, MWI_ANIMATION_POINTER);
        mwi_json_put_string(json, "pointer", channel->pointer);
        mwi_json_close_many(json, 2);
    }
    mwi_json_close_many(json, 2);
}

static void write_curve(mwi_gltf_writer *w, const mw_curve *curve, mwi_role role) {
    mwi_json_writer *json = &w->json;
    mwi_gltf_open(w, NULL, curve->json);
    mwi_json_put_index(json, "input",
                       mwi_gltf_plan_accessor(w->plan, curve->times, MWI_ROLE_TIMES));
    mwi_json_put_index(json, "output", mwi_gltf_plan_accessor(w->plan, curve->values, role));
    if (curve->interpolation != MW_LINEAR) {
        mwi_json_put_string(json, "interpolation", mwi_gltf_interpolations[curve->interpolation]);
    }
    mwi_json_close(json);
}

static void write_clip(mwi_gltf_writer *w, size_t index) {
    const mw_clip *clip = &w->scene->clips.items[index];
    mwi_gltf_open(w, clip->name, clip->json);
    mwi_json_open_array(&w->json, "channels");
    for (size_t i = 0; i < clip->channel_count; i++) {
        write_channel(w, &clip->channels[i]);
    }
    mwi_json_close(&w->json);
    mwi_json_open_array(&w->json, "samplers");
    for (size_t i = 0; i < clip->curve_count; i++) {
        write_curve(w, &clip->curves[i], w->plan->curve_roles[index][i]);
    }
    mwi_json_close_many(&w->json, 2);
}

void mwi_gltf_write_animation(mwi_gltf_writer *w) {
    mwi_gltf_write_list(w, "skins", w->scene->skins.count, write_skin);
    mwi_gltf_write_list(w, "animations", w->scene->clips.count, write_clip);
}
