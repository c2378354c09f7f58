/* What is lost when a scene is flattened for a simpler format. */
#include "scene/snapshot.h"

#include "math/bounds.h"
#include "mesh/deform.h"
#include "scene/plain_material.h"

#include <float.h>

static size_t count_materials(const mw_scene *scene, const mwi_snapshot *snapshot) {
    size_t count = 0;
    for (size_t i = 0; i < scene->materials.count; i++) {
        count +=
            !mwi_material_is_plain(&scene->materials.items[i], snapshot->image != MW_NONE ? 1 : 0);
    }
    return count;
}

static size_t count_extras(const mw_scene *scene) {
    size_t count = 0;
    for (size_t i = 0; i < scene->nodes.count; i++) {
        count += scene->nodes.items[i].json != NULL;
    }
    for (size_t i = 0; i < scene->geometries.count; i++) {
        count += scene->geometries.items[i].json != NULL;
    }
    return count;
}

void mwi_snapshot_warn_of_scene(mwi_job *job, const mw_scene *scene, const mwi_snapshot *snapshot,
                                const mwi_snapshot_form *form) {
    const struct {
        const char *what;
        size_t count;
    } losses[] = {
        {"clips", scene->clips.count},
        {"skins", scene->skins.count},
        {"morph targets", mwi_scene_target_count(scene)},
        {"cameras", scene->cameras.count},
        {"lights", scene->lights.count},
        {"material variants", scene->variants.count},
        {"materials", form->materials ? 0 : count_materials(scene, snapshot)},
        {"separate objects",
         form->objects || snapshot->placement_count == 1 ? 0 : snapshot->placement_count},
        {"extras and extensions", count_extras(scene)},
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
                                const mwi_snapshot_form *form) {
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

void mwi_snapshot_warn_of_attributes(mwi_job *job, const mw_mesh *mesh, uint32_t uv_set,
                                     const mwi_snapshot_form *form) {
    for (size_t i = 0; i < mesh->streams.count; i++) {
        const mwi_stream *stream = &mesh->streams.items[i];
        const bool of_skin =
            stream->attribute == MW_CUSTOM && stream->set == mwi_mesh_dual_share_set(mesh);
        const char *what = of_skin ? NULL : name_of_loss(stream, uv_set, form);
        if (what != NULL) {
            mwi_warn_as(job, "attribute-dropped", what, "%s has no place for %s", form->name, what);
        }
    }
}

bool mwi_snapshot_fits_floats(const mwi_snapshot *snapshot) {
    const double harmless_share = 1e-6;
    const double harmless_metres = 5e-4;
    const double diagonal = mwi_length(mwi_bounds_size(&snapshot->bounds));
    const double harmless = fmin(harmless_share * diagonal, harmless_metres);
    for (size_t i = 0; i < snapshot->meshes.count; i++) {
        const mwi_snapshot_mesh *mesh = &snapshot->meshes.items[i];
        for (size_t k = 0; k < 3 * mesh->vertex_count; k++) {
            const double value = mesh->positions[k];
            if (fabs(value) > (double)FLT_MAX || fabs(value - (double)(float)value) > harmless) {
                return false;
            }
        }
    }
    return true;
}
