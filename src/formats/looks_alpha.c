/* Few formats say what a colour map's alpha is for, so it is judged where the faces lie: an atlas
 * may have clear padding, or leaves in one corner and bark in another. */
#include "formats/looks.h"

#include "base/threads.h"
#include "image/alpha.h"
#include "scene/slots.h"

enum {
    MOST_SAMPLES = 1 << 18 /* of one material, besides one for each triangle */
};

typedef struct verdict {
    mw_index image; /* the colour map, if its alpha is to be judged */
    mwi_alpha_kind kind;
    double cutoff;
} verdict;

typedef struct judging {
    const mw_scene *scene;
    verdict *verdicts; /* for each material */
    MWI_LIST(mw_index) images;
} judging;

typedef struct sampling {
    const mwi_pixels *pixels;
    mw_sampler sampler;
    double area;
    double density; /* samples for each unit of area */
    double position[2];
    mwi_alpha_tally tally;
} sampling;

/* A mask is judged before it is resampled, which softens its outlines. */
static const mw_texture_slot *alpha_slot(const mw_scene *scene, size_t material) {
    const mw_material *own = &scene->materials.items[material];
    const mw_texture_slot *mask = mw_material_slot(own, NULL, MWI_MASK_SLOT);
    return mask != NULL ? mask : mw_material_slot(own, NULL, "baseColorTexture");
}

static void add_area(void *data, const mwi_uv_triangle *triangle) {
    sampling *s = data;
    s->area += mwi_uv_area(triangle);
}

/* Points of Roberts's R2 sequence, which cannot fall in step with a pattern as a grid can. */
static void sample_triangle(void *data, const mwi_uv_triangle *triangle) {
    static const double steps[2] = {0.7548776662466927, 0.5698402909980532};
    sampling *s = data;
    const double(*p)[2] = triangle->corners;
    const size_t count =
        1 + (size_t)fmin(fmax(mwi_uv_area(triangle) * s->density, 0), MOST_SAMPLES);
    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; k < 2; k++) {
            s->position[k] += steps[k] - (s->position[k] + steps[k] >= 1);
        }
        const bool outside = s->position[0] + s->position[1] > 1;
        const double a = outside ? 1 - s->position[0] : s->position[0];
        const double b = outside ? 1 - s->position[1] : s->position[1];
        const double u = p[0][0] + a * (p[1][0] - p[0][0]) + b * (p[2][0] - p[0][0]);
        const double v = p[0][1] + a * (p[1][1] - p[0][1]) + b * (p[2][1] - p[0][1]);
        mwi_alpha_tally_add(&s->tally, s->pixels,
                            mwi_texel_at(u, s->pixels->width, s->sampler.wrap_s),
                            mwi_texel_at(v, s->pixels->height, s->sampler.wrap_t));
    }
}

static void judge_material(const mw_scene *scene, mw_index material, const mwi_pixels *pixels,
                           verdict *found) {
    static const mwi_uv_triangle halves[2] = {{{{0, 0}, {1, 0}, {0, 1}}},
                                              {{{1, 1}, {1, 0}, {0, 1}}}};
    const mw_texture_slot *slot = alpha_slot(scene, material);
    sampling s = {.pixels = pixels, .sampler = mwi_slot_sampler(scene, slot)};
    mwi_visit_uv_triangles(scene, material, slot, 1, add_area, &s);
    s.density = fmin(fmax((double)mwi_pixel_count(pixels), 4096), MOST_SAMPLES / s.area);
    mwi_visit_uv_triangles(scene, material, slot, 1, sample_triangle, &s);
    if (s.tally.count == 0) {
        s.density = fmin(s.density, MOST_SAMPLES);
        sample_triangle(&s, &halves[0]);
        sample_triangle(&s, &halves[1]);
    }
    found->kind = mwi_alpha_tally_kind(&s.tally);
    found->cutoff = mwi_alpha_tally_cutoff(&s.tally);
}

/* An image that cannot be read is passed on as it is, with the mode that its reader chose. */
static bool judge_image(mwi_job *job, void *data, size_t index) {
    const judging *work = data;
    const mw_scene *scene = work->scene;
    const mw_index image = work->images.items[index];
    mwi_pixels pixels = {0};
    const bool decoded =
        mwi_pixels_decode(job, mwi_image_bytes(&scene->images.items[image]), &pixels) == NULL;
    const bool has_alpha = decoded && mwi_pixels_have_alpha(&pixels);
    for (mw_index i = 0; i < scene->materials.count; i++) {
        const mw_material *material = &scene->materials.items[i];
        if (work->verdicts[i].image != image) {
            continue;
        }
        if (has_alpha) {
            judge_material(scene, i, &pixels, &work->verdicts[i]);
        } else if (!decoded && mwi_material_has_note(material, MWI_NOTE_ALPHA_LINKED)) {
            work->verdicts[i].kind = MWI_ALPHA_TRANSLUCENT;
        }
    }
    mwi_free(job->ctx, decoded ? pixels.rgba : NULL);
    return mwi_ok(job);
}

static bool is_open(const mw_scene *scene, size_t material) {
    return alpha_slot(scene, material) != NULL &&
           !mwi_material_has_note(&scene->materials.items[material], MWI_NOTE_ALPHA_STATED);
}

static bool list_images(mwi_job *job, judging *work) {
    const mw_scene *scene = work->scene;
    bool *listed = mwi_alloc_zeroed(job, scene->images.count, sizeof *listed);
    for (size_t i = 0; listed != NULL && i < scene->materials.count; i++) {
        const mw_index image =
            is_open(scene, i) ? mwi_slot_image(scene, alpha_slot(scene, i)) : MW_NONE;
        work->verdicts[i] = (verdict){image, MWI_ALPHA_SOLID, 0.5};
        if (image == MW_NONE || listed[image]) {
            continue;
        }
        listed[image] = true;
        mw_index *entry = mwi_image_may_have_alpha(mwi_image_bytes(&scene->images.items[image]))
                              ? MWI_PUSH(job, &work->images)
                              : NULL;
        if (entry != NULL) {
            *entry = image;
        }
    }
    mwi_free(job->ctx, listed);
    return mwi_ok(job);
}

/* The more plainly the file asks for it, the more is taken for opacity. */
static mw_alpha_mode mode_for(const mw_material *material, mwi_alpha_kind kind) {
    const bool masked = mwi_material_has_note(material, MWI_NOTE_ALPHA_MASKED);
    const bool linked = masked || mwi_material_has_note(material, MWI_NOTE_ALPHA_LINKED);
    if (kind == MWI_ALPHA_CUT_OUT || (masked && kind == MWI_ALPHA_CLEAR)) {
        return MW_ALPHA_MASK;
    }
    const bool blended = kind == MWI_ALPHA_TRANSLUCENT || (linked && kind == MWI_ALPHA_DATA) ||
                         (masked && kind == MWI_ALPHA_NEARLY_SOLID);
    return blended ? MW_ALPHA_BLEND : MW_ALPHA_OPAQUE;
}

static void remove_alpha(mwi_job *job, mw_scene *scene, size_t index, mwi_texture_list *released) {
    const mw_texture_slot *slot = alpha_slot(scene, index);
    mwi_texels color;
    if (mwi_texels_decode(job, scene, slot, &color)) {
        for (size_t i = 0; i < mwi_pixel_count(&color.pixels); i++) {
            color.pixels.rgba[i][3] = UINT8_MAX;
        }
        mwi_material_replace_image(job, scene, &scene->materials.items[index], slot, &color,
                                   released);
    }
    mwi_free(job->ctx, color.pixels.rgba);
}

static void apply_verdict(mwi_job *job, mw_scene *scene, size_t index, verdict found,
                          mwi_texture_list *released) {
    mw_material *material = &scene->materials.items[index];
    const mwi_alpha_kind kind = found.kind;
    const mw_alpha_mode mode = mode_for(material, kind);
    const bool faded = material->base_color[3] < 1;
    material->alpha_mode = faded ? MW_ALPHA_BLEND : mode;
    if (material->alpha_mode == MW_ALPHA_MASK) {
        material->alpha_cutoff = found.cutoff;
    }
    material->double_sided |= mode != MW_ALPHA_OPAQUE;

    /* Blending for the factor's sake would bring in the alpha that is not opacity. */
    if (faded && mode == MW_ALPHA_OPAQUE && (kind == MWI_ALPHA_CLEAR || kind == MWI_ALPHA_DATA)) {
        remove_alpha(job, scene, index, released);
    }
}

bool mwi_settle_alpha(mwi_job *job, mw_scene *scene, mwi_texture_list *released) {
    judging work = {.scene = scene,
                    .verdicts = mwi_alloc(job, scene->materials.count, sizeof *work.verdicts)};
    if (work.verdicts != NULL && list_images(job, &work) &&
        mwi_parallel_tasks(job, NULL, work.images.count, judge_image, &work)) {
        for (size_t i = 0; i < scene->materials.count && mwi_ok(job); i++) {
            if (work.verdicts[i].image != MW_NONE) {
                apply_verdict(job, scene, i, work.verdicts[i], released);
            }
        }
    }
    mwi_free(job->ctx, work.verdicts);
    mwi_free(job->ctx, work.images.items);
    return mwi_ok(job);
}
