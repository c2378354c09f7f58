/* What is lost when a scene is flattened for a simpler format. */
#include "scene/world.h"

#include "math/bounds.h"

#include <float.h>

static size_t count_targets(const mw_scene *scene) {
    size_t count = 0;
    for (size_t i = 0; i < scene->geometries.count; i++) {
        count += scene->geometries.items[i].target_count;
    }
    return count;
}

void mwi_world_warn_of_scene(mwi_job *job, const mw_scene *scene, const mwi_world_form *form) {
    const struct {
        const char *what;
        size_t count;
    } losses[] = {
        {"clips", scene->clips.count},
        {"skins", scene->skins.count},
        {"morph targets", count_targets(scene)},
        {"cameras", scene->cameras.count},
        {"lights", scene->lights.count},
        {"material variants", scene->variants.count},
        {"materials", form->materials ? 0 : scene->materials.count},
        {"further scenes", scene->stages.count > 1 ? scene->stages.count - 1 : 0},
    };
    for (size_t i = 0; i < MWI_COUNT(losses); i++) {
        if (losses[i].count > 0) {
            mwi_warn_as(job, "feature-dropped", losses[i].what, "%s has no place for %s (%zu here)",
                        form->name, losses[i].what, losses[i].count);
        }
    }
}

/* NULL when the stream is kept, or has done its work in the pose. */
static const char *name_of_loss(const mwi_stream *stream, uint32_t uv_set,
                                const mwi_world_form *form) {
    switch (stream->attribute) {
    case MW_NORMAL:
        return form->normals ? NULL : "vertex normals";
    case MW_TANGENT:
        return "tangents";
    case MW_UV:
        if (!form->uvs) {
            return "UVs";
        }
        return stream->set == uv_set ? NULL : "further UV sets";
    case MW_COLOR:
        if (!form->colors) {
            return "vertex colours";
        }
        return stream->set == 0 ? NULL : "further colour sets";
    case MW_CUSTOM:
        return "custom attributes";
    default:
        return NULL;
    }
}

void mwi_world_warn_of_attributes(mwi_job *job, const mw_mesh *mesh, uint32_t uv_set,
                                  const mwi_world_form *form) {
    for (size_t i = 0; i < mesh->streams.count; i++) {
        const char *what = name_of_loss(&mesh->streams.items[i], uv_set, form);
        if (what != NULL) {
            mwi_warn_as(job, "attribute-dropped", what, "%s has no place for %s", form->name, what);
        }
    }
}

double mwi_world_float_loss(const mwi_world *world) {
    const double harmless_share = 1e-6;
    const double harmless_metres = 1e-4;
    double worst = 0;
    for (size_t i = 0; i < world->meshes.count; i++) {
        const mwi_world_mesh *mesh = &world->meshes.items[i];
        for (size_t k = 0; k < 3 * mesh->vertex_count; k++) {
            const double value = mesh->positions[k];
            if (fabs(value) > (double)FLT_MAX) {
                return HUGE_VAL;
            }
            worst = fmax(worst, fabs(value - (double)(float)value));
        }
    }
    const double diagonal = mwi_length(mwi_bounds_size(&world->bounds));
    return worst > fmin(harmless_share * diagonal, harmless_metres) ? worst : 0;
}
