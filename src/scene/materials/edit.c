/* Editing the chosen materials of a scene, and the parts and clips that depend on them. */
#include "base/checks.h"
#include "base/text.h"
#include "image/alpha.h"
#include "image/kinds.h"
#include "scene/curve.h"
#include "scene/extensions.h"
#include "scene/materials/maps.h"
#include "scene/orphans.h"
#include "scene/select.h"
#include "scene/slots.h"
#include "scene/specular_glossiness.h"
#include "scene/vertex_colors.h"

typedef struct editing {
    mwi_job *job;
    mw_scene *scene;
    const mw_material_edit_opts *opts;
    const bool *selected; /* for each material */
} editing;

void mw_material_edit_opts_init(mw_material_edit_opts *opts, size_t size) {
    const double keep = (double)NAN;
    const mw_material_edit_opts defaults = {.base_color = {keep, keep, keep, keep},
                                            .metallic = keep,
                                            .roughness = keep,
                                            .emissive = {keep, keep, keep},
                                            .alpha_cutoff = keep};
    mwi_opts_init(opts, size, &defaults, sizeof defaults);
}

static bool check_given(mwi_job *job, const char *what, const double *values, size_t count,
                        double high) {
    for (size_t i = 0; i < count; i++) {
        if (!isnan(values[i]) && !mwi_check_range(job, what, values[i], 0, high)) {
            return false;
        }
    }
    return true;
}

static bool read_options(mwi_job *job, mw_material_edit_opts *own,
                         const mw_material_edit_opts *given) {
    mw_material_edit_opts_init(own, sizeof *own);
    return mwi_opts_read(job, own, given) &&
           check_given(job, "a part of the base colour", own->base_color, 4, 1) &&
           check_given(job, "the metallic factor", &own->metallic, 1, 1) &&
           check_given(job, "the roughness", &own->roughness, 1, 1) &&
           check_given(job, "a part of the emissive colour", own->emissive, 3, 1) &&
           check_given(job, "the alpha cutoff", &own->alpha_cutoff, 1, DBL_MAX) &&
           mwi_check_choice(job, "an alpha mode", own->alpha_mode, MW_ALPHA_BLEND) &&
           mwi_check_choice(job, "a toggle", own->double_sided, MW_TOGGLE_ON) &&
           mwi_check_choice(job, "a toggle", own->unlit, MW_TOGGLE_ON) &&
           mwi_check_choice(job, "a toggle", own->vertex_colors, MW_TOGGLE_ON);
}

static bool is_changed(const mw_map_edit *map) {
    return map->remove || map->path != NULL || map->data != NULL;
}

/* Viewers prefer specular-glossiness to the core values, which would hide a change to these. */
static bool convert_specular_glossiness(const editing *work) {
    const mw_material_edit_opts *opts = work->opts;
    bool hidden = !isnan(opts->metallic) || !isnan(opts->roughness) ||
                  opts->unlit == MW_TOGGLE_ON || is_changed(&opts->maps[MW_MAP_COLOR]) ||
                  is_changed(&opts->maps[MW_MAP_ROUGHNESS]) ||
                  is_changed(&opts->maps[MW_MAP_METALLIC]);
    for (size_t k = 0; k < 4; k++) {
        hidden |= !isnan(opts->base_color[k]);
    }
    for (size_t i = 0; hidden && i < work->scene->materials.count; i++) {
        if (work->selected[i] &&
            mwi_material_is_specular_glossiness(&work->scene->materials.items[i])) {
            return mwi_scene_convert_specular_glossiness(work->job, work->scene);
        }
    }
    return true;
}

/* The chosen material that a part has, as its own or in a variant, or NULL. */
static const mw_material *selected_material(const editing *work, const mw_part *part) {
    for (size_t i = 0; i <= part->mapping_count; i++) {
        const mw_index index = i == 0 ? part->material : part->mappings[i - 1].material;
        if (index != MW_NONE && work->selected[index]) {
            return &work->scene->materials.items[index];
        }
    }
    return NULL;
}

/* Where only some of the meshes lack UVs, writers give them zeros and warn. */
static void check_uvs(const editing *work, const mwi_map_change *change) {
    const mw_geometry *lacking = NULL;
    for (size_t i = 0; i < work->scene->geometries.count; i++) {
        const mw_geometry *geometry = &work->scene->geometries.items[i];
        for (size_t k = 0; k < geometry->part_count; k++) {
            if (selected_material(work, &geometry->parts[k]) == NULL) {
                continue;
            }
            if (mwi_mesh_array(geometry->parts[k].mesh, MW_UV, 0) != NULL) {
                return;
            }
            lacking = lacking != NULL ? lacking : geometry;
        }
    }
    if (lacking != NULL) {
        mwi_set_error(work->job, MW_ERROR_ARGUMENT,
                      "the map \"%.200s\" cannot show, since mesh \"%.80s\" has no UVs: unwrap "
                      "it, or set a colour instead",
                      change->path, mwi_name_or_empty(lacking->name));
    }
}

static void change_map(const editing *work, mw_map_kind kind, mwi_texture_list *released) {
    mwi_map_change change = {
        .job = work->job, .scene = work->scene, .kind = kind, .released = released};
    if (mwi_map_change_open(&change, &work->opts->maps[kind]) && change.file != NULL) {
        check_uvs(work, &change);
    }
    for (mw_index i = 0; i < work->scene->materials.count && mwi_ok(work->job); i++) {
        const mw_material *material = &work->scene->materials.items[i];
        if (!work->selected[i]) {
            continue;
        }
        mwi_material_change_map(&change, i);
        if (change.file != NULL && kind != MW_MAP_COLOR && material->unlit &&
            work->opts->unlit != MW_TOGGLE_OFF) {
            mwi_warn(work->job, "option-ignored",
                     "material \"%.160s\" is unlit, so the map \"%.160s\" does not show",
                     mwi_name_or_empty(material->name), change.path);
        }
    }
    mwi_map_change_close(&change);
}

static void set_given(double *values, const double *given, size_t count) {
    for (size_t i = 0; i < count; i++) {
        values[i] = isnan(given[i]) ? values[i] : given[i];
    }
}

static bool toggled(bool value, mw_toggle toggle) {
    return toggle == MW_TOGGLE_KEEP ? value : toggle == MW_TOGGLE_ON;
}

/* An alpha below 1 needs blending to show, and one that returns to 1 may need it no longer. */
static mw_alpha_mode mode_for_alpha(const mw_scene *scene, const mw_material *material,
                                    double alpha) {
    if (alpha < 1) {
        return MW_ALPHA_BLEND;
    }
    const mw_image *map = mw_scene_image(
        scene, mwi_slot_image(scene, mw_material_slot(material, NULL, "baseColorTexture")));
    const bool solid = alpha == 1 && material->base_color[3] < 1 &&
                       (map == NULL || !mwi_image_may_have_alpha(mwi_image_bytes(map)));
    return solid ? MW_ALPHA_OPAQUE : material->alpha_mode;
}

static void set_values(const editing *work, mw_material *material) {
    const mw_material_edit_opts *opts = work->opts;
    material->alpha_mode = opts->sets_alpha_mode
                               ? opts->alpha_mode
                               : mode_for_alpha(work->scene, material, opts->base_color[3]);
    set_given(material->base_color, opts->base_color, 4);
    set_given(material->emissive, opts->emissive, 3);
    set_given(&material->metallic, &opts->metallic, 1);
    set_given(&material->roughness, &opts->roughness, 1);
    set_given(&material->alpha_cutoff, &opts->alpha_cutoff, 1);
    if (material->alpha_mode != MW_ALPHA_MASK) {
        material->alpha_cutoff = mwi_default_material().alpha_cutoff;
    }
    material->double_sided = toggled(material->double_sided, opts->double_sided);
    material->unlit = toggled(material->unlit, opts->unlit);
}

static void set_vertex_colors(const editing *work) {
    const bool on = work->opts->vertex_colors == MW_TOGGLE_ON;
    mwi_white_arrays whites = {0};
    bool any_colors = false;
    for (size_t i = 0; i < work->scene->geometries.count; i++) {
        const mw_geometry *geometry = &work->scene->geometries.items[i];
        for (size_t k = 0; k < geometry->part_count && mwi_ok(work->job); k++) {
            mw_part *part = &geometry->parts[k];
            if (selected_material(work, part) == NULL) {
                continue;
            }
            any_colors |= mwi_mesh_array(part->mesh, MW_COLOR, 0) != NULL;
            if (on) {
                mwi_part_show_colors(work->job, part);
            } else if (mwi_mesh_is_tinted(part->mesh)) {
                mwi_part_hide_colors(work->job, part, &whites);
            }
        }
    }
    mwi_white_arrays_free(work->job->ctx, &whites);
    if (on && !any_colors) {
        mwi_warn(work->job, "option-ignored", "no mesh of these materials has vertex colours");
    }
}

/* Whether a channel animates a slot or a cutoff that a chosen material no longer has. */
static bool has_lost_target(const editing *work, const mw_channel *channel) {
    const char *rest = NULL;
    const mw_index index = mwi_pointer_index(channel->pointer, "/materials/", &rest);
    if (index >= work->scene->materials.count || !work->selected[index]) {
        return false;
    }
    const mw_material *material = &work->scene->materials.items[index];
    bool lost = strcmp(rest, "/alphaCutoff") == 0 && material->alpha_mode != MW_ALPHA_MASK;
    for (size_t k = 0; k < MWI_COUNT(mwi_map_slot_names); k++) {
        lost |= strstr(rest, mwi_map_slot_names[k]) != NULL &&
                mw_material_slot(material, NULL, mwi_map_slot_names[k]) == NULL;
    }
    return lost;
}

static void drop_lost_channels(const editing *work, mw_clip *clip) {
    size_t kept = 0;
    for (size_t i = 0; i < clip->channel_count; i++) {
        if (has_lost_target(work, &clip->channels[i])) {
            mwi_warn(work->job, "channel-dropped",
                     "clip \"%.80s\" animated %.160s, which is no longer there",
                     mwi_name_or_empty(clip->name), clip->channels[i].pointer);
        } else {
            clip->channels[kept++] = clip->channels[i];
        }
    }
    if (kept < clip->channel_count) {
        clip->channel_count = kept;
        mwi_clip_prune_curves(work->job, clip);
    }
}

static void edit_selected(const editing *work) {
    mw_scene *scene = work->scene;
    mwi_texture_list released = {0};
    convert_specular_glossiness(work);
    for (mw_map_kind kind = MW_MAP_COLOR; kind <= MW_MAP_EMISSIVE && mwi_ok(work->job); kind++) {
        if (is_changed(&work->opts->maps[kind])) {
            change_map(work, kind, &released);
        }
    }
    for (size_t i = 0; i < scene->materials.count && mwi_ok(work->job); i++) {
        if (work->selected[i]) {
            set_values(work, &scene->materials.items[i]);
        }
    }
    if (work->opts->vertex_colors != MW_TOGGLE_KEEP) {
        set_vertex_colors(work);
    }
    for (size_t i = 0; i < scene->clips.count && mwi_ok(work->job); i++) {
        drop_lost_channels(work, &scene->clips.items[i]);
    }
    mwi_scene_remove_released(work->job, scene, &released);
    mwi_scene_withdraw_extensions(scene);
}

/* Counts the parts that have no material, and gives them this one, which may be MW_NONE. */
static size_t assign_missing_materials(mw_scene *scene, mw_index material) {
    size_t count = 0;
    for (size_t i = 0; i < scene->geometries.count; i++) {
        const mw_geometry *geometry = &scene->geometries.items[i];
        for (size_t k = 0; k < geometry->part_count; k++) {
            if (geometry->parts[k].material == MW_NONE) {
                geometry->parts[k].material = material;
                count++;
            }
        }
    }
    return count;
}

/* glTF's default material is included as an unnamed one, and stays only if a glob matches it. */
static bool *select_by_globs(mwi_job *job, mw_scene *scene, const char *globs) {
    const mw_index added = (mw_index)scene->materials.count;
    const bool has_bare = assign_missing_materials(scene, MW_NONE) > 0;
    if (has_bare && !MWI_ADD(job, &scene->materials, mwi_default_material())) {
        return NULL;
    }
    bool *selected = mwi_scene_select(job, scene, MW_MATERIALS, globs);
    if (has_bare && selected != NULL && selected[added]) {
        assign_missing_materials(scene, added);
    } else {
        scene->materials.count = added;
    }
    return selected;
}

static bool *select_one(mwi_job *job, const mw_scene *scene, mw_index material) {
    bool *selected = mwi_scene_check_index(job, scene, MW_MATERIALS, material)
                         ? mwi_alloc_zeroed(job, scene->materials.count, sizeof *selected)
                         : NULL;
    if (selected != NULL) {
        selected[material] = true;
    }
    return selected;
}

/* `globs` chooses the materials, or with NULL `material` does. */
static mw_status edit(mw_scene *scene, const char *globs, mw_index material,
                      const mw_material_edit_opts *opts, mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    mw_material_edit_opts own;
    mw_scene *copy = read_options(&job, &own, opts) ? mwi_scene_copy(&job, scene) : NULL;
    bool *selected = copy == NULL    ? NULL
                     : globs != NULL ? select_by_globs(&job, copy, globs)
                                     : select_one(&job, copy, material);
    if (selected != NULL) {
        edit_selected(&(editing){&job, copy, &own, selected});
    }
    mwi_free(job.ctx, selected);
    return mwi_scene_commit(&job, scene, copy, err);
}

mw_status mw_scene_edit_material(mw_scene *scene, mw_index material,
                                 const mw_material_edit_opts *opts, mw_error *err) {
    return edit(scene, NULL, material, opts, err);
}

mw_status mw_scene_edit_materials(mw_scene *scene, const char *globs,
                                  const mw_material_edit_opts *opts, mw_error *err) {
    return edit(scene, mwi_name_or_empty(globs), MW_NONE, opts, err);
}
