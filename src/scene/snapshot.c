/* Taking a snapshot, with a warning for all that the format cannot store. */
#include "scene/snapshot.h"

#include "base/sizes.h"
#include "base/text.h"
#include "math/bounds.h"
#include "scene/plain_material.h"
#include "scene/pose_iterator.h"
#include "scene/slots.h"

#include <float.h>
#include <inttypes.h>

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

static void warn_of_scene(mwi_job *job, const mw_scene *scene, const mwi_snapshot *snapshot,
                          const mwi_format_features *features) {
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
        {"materials", features->materials ? 0 : count_materials(scene, snapshot)},
        {"separate objects",
         features->objects || snapshot->placement_count == 1 ? 0 : snapshot->placement_count},
        {"extras and extensions", count_extras(scene)},
        {"further scenes", scene->stages.count > 1 ? scene->stages.count - 1 : 0},
    };
    for (size_t i = 0; i < MWI_COUNT(losses); i++) {
        if (losses[i].count > 0) {
            mwi_warn_unavoidable(job, "feature-dropped", losses[i].what,
                                 "%s has no place for %s (%zu here)", features->name,
                                 losses[i].what, losses[i].count);
        }
    }
}

/* NULL when the stream is kept, or was applied in posing. */
static const char *name_of_loss(const mwi_stream *stream, uint32_t uv_set,
                                const mwi_format_features *features) {
    switch (stream->attribute) {
    case MW_NORMAL:
        return features->normals ? NULL : "vertex normals";
    case MW_TANGENT:
        return "tangents";
    case MW_UV:
        if (!features->uvs) {
            return "UVs";
        }
        return stream->set == uv_set ? NULL : "further UV sets";
    case MW_COLOR:
        if (!features->colors) {
            return "vertex colours";
        }
        return stream->set == 0 ? NULL : "further colour sets";
    case MW_CUSTOM:
        return "custom attributes";
    default:
        return NULL;
    }
}

static void warn_of_attributes(mwi_job *job, const mw_mesh *mesh, uint32_t uv_set,
                               const mwi_format_features *features) {
    for (size_t i = 0; i < mesh->streams.count; i++) {
        const mwi_stream *stream = &mesh->streams.items[i];
        const bool of_skin =
            stream->attribute == MW_CUSTOM && stream->set == mwi_mesh_dual_share_set(mesh);
        const char *what = of_skin ? NULL : name_of_loss(stream, uv_set, features);
        if (what != NULL) {
            mwi_warn_unavoidable(job, "attribute-dropped", what, "%s has no place for %s",
                                 features->name, what);
        }
    }
}

bool mwi_snapshot_fits_floats(const mwi_snapshot *snapshot) {
    const double harmless_share = 1e-6;
    const double harmless_metres = 5e-4;
    const double diagonal = mwi_length(mwi_bounds_size(&snapshot->bounds));
    const double harmless =
        fmin(harmless_share * diagonal, harmless_metres * snapshot->units_per_metre);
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

/* All of a mesh's vertices, kept while parts that share them follow one another. */
typedef struct posed_vertices {
    const mw_mesh *mesh;
    mwi_vertices placed;
    double *colors; /* this and the UVs are morphed when a part first needs them */
    double *uvs;
    uint32_t uv_set;
    uint32_t *new_index; /* MW_NONE for every vertex, between parts */
    uint32_t *used;      /* the old index of each new one */
} posed_vertices;

typedef struct walk {
    mwi_job *job;
    const mw_pose *pose;
    const mwi_format_features *features;
    mwi_snapshot *snapshot;
    mwi_matrix to_file; /* from the world's unit and axes */

    /* The current instance. */
    const char *name;
    size_t placement;
    mwi_pose_iterator it;
    const mwi_deformation *deformation;
    posed_vertices posed;
} walk;

mwi_vec3 mwi_snapshot_face_normal(const mwi_snapshot_mesh *mesh, size_t triangle) {
    const uint32_t *corners = mesh->corners + 3 * triangle;
    return mwi_unit(mwi_triangle_cross(mwi_vec3_at(mesh->positions, corners[0]),
                                       mwi_vec3_at(mesh->positions, corners[1]),
                                       mwi_vec3_at(mesh->positions, corners[2])));
}

static void forget_vertices(walk *work) {
    const mw_context *ctx = work->job->ctx;
    mwi_free(ctx, work->posed.placed.positions);
    mwi_free(ctx, work->posed.placed.normals);
    mwi_free(ctx, work->posed.colors);
    mwi_free(ctx, work->posed.uvs);
    mwi_free(ctx, work->posed.new_index);
    mwi_free(ctx, work->posed.used);
    work->posed = (posed_vertices){0};
}

static bool pose_vertices(walk *work, const mw_mesh *mesh) {
    mwi_job *job = work->job;
    posed_vertices *posed = &work->posed;
    const size_t count = mesh->vertex_count;
    if (posed->mesh != NULL && mwi_mesh_same_vertices(mesh, posed->mesh)) {
        return true;
    }
    forget_vertices(work);
    posed->placed.positions = mwi_alloc(job, count, 3 * sizeof(double));
    if (work->features->normals && mwi_mesh_array(mesh, MW_NORMAL, 0) != NULL) {
        posed->placed.normals = mwi_alloc(job, count, 3 * sizeof(double));
    }
    posed->new_index = mwi_alloc(job, count, sizeof(uint32_t));
    posed->used = mwi_alloc(job, count, sizeof(uint32_t));
    if (!mwi_ok(job)) {
        return false;
    }
    posed->mesh = mesh;
    memset(posed->new_index, 0xff, count * sizeof(uint32_t));
    mwi_pose_deform(work->pose, work->it.node, mesh, work->deformation, posed->placed);
    const mwi_matrix matrix = mwi_matrix_is_identity(&work->to_file)
                                  ? work->it.matrix
                                  : mwi_matrix_multiply(&work->to_file, &work->it.matrix);
    mwi_vertices_transform(job->ctx, posed->placed, count, &matrix);
    return true;
}

static void read_corners(const mw_mesh *mesh, bool mirrored, mwi_snapshot_mesh *out) {
    mwi_mesh_read_primitives(mesh, 0, out->primitive_count, out->corners);
    for (size_t i = 0; mirrored && out->primitive_size == 3 && i < out->primitive_count; i++) {
        const uint32_t second = out->corners[3 * i + 1];
        out->corners[3 * i + 1] = out->corners[3 * i + 2];
        out->corners[3 * i + 2] = second;
    }
}

/* Lists the used vertices in their own order, and remaps the corners to match. */
static void choose_vertices(posed_vertices *posed, mwi_snapshot_mesh *out) {
    const size_t corner_count = out->primitive_count * out->primitive_size;
    uint32_t low = UINT32_MAX;
    uint32_t high = 0;
    for (size_t i = 0; i < corner_count; i++) {
        const uint32_t vertex = out->corners[i];
        posed->new_index[vertex] = 0;
        low = vertex < low ? vertex : low;
        high = vertex > high ? vertex : high;
    }
    for (size_t vertex = low; vertex <= high; vertex++) {
        if (posed->new_index[vertex] != MW_NONE) {
            posed->new_index[vertex] = (uint32_t)out->vertex_count;
            posed->used[out->vertex_count++] = (uint32_t)vertex;
        }
    }
    for (size_t i = 0; i < corner_count; i++) {
        out->corners[i] = posed->new_index[out->corners[i]];
    }
    for (size_t i = 0; i < out->vertex_count; i++) {
        posed->new_index[posed->used[i]] = MW_NONE;
    }
}

/* The used vertices' values in `all`, padded with ones, so that a colour with no alpha is opaque.
 * */
static double *gather(const walk *work, const double *all, size_t width, size_t count,
                      size_t out_width) {
    double *out = all != NULL ? mwi_alloc(work->job, count, out_width * sizeof *out) : NULL;
    bool repaired = false;
    for (size_t i = 0; out != NULL && i < count; i++) {
        for (size_t k = 0; k < out_width; k++) {
            const double value = k < width ? all[width * work->posed.used[i] + k] : 1;
            repaired |= !isfinite(value);
            out[out_width * i + k] = isfinite(value) ? value : 0;
        }
    }
    if (repaired && all == work->posed.placed.positions) {
        mwi_set_error(work->job, MW_ERROR_LIMIT, "a position of \"%s\" is too large to be written",
                      mwi_name_or_empty(work->name));
    } else if (repaired) {
        mwi_warn(work->job, "value-mended", "\"%s\" has numbers that are not finite; they became 0",
                 mwi_name_or_empty(work->name));
    }
    return out;
}

/* `*all` is the whole stream, which is filled in if it is NULL. */
static double *gather_stream(const walk *work, mw_attribute attribute, uint32_t set, double **all,
                             size_t count) {
    const mw_mesh *mesh = work->posed.mesh;
    const mw_array *array = mwi_mesh_array(mesh, attribute, set);
    if (array == NULL) {
        return NULL;
    }
    const size_t width = array->view.components;
    if (*all == NULL) {
        *all = mwi_alloc(work->job, mesh->vertex_count, width * sizeof **all);
        if (*all != NULL) {
            mwi_morph_stream(mesh, work->deformation, attribute, set, *all);
        }
    }
    return gather(work, *all, width, count, attribute == MW_COLOR ? 4 : 2);
}

static void gather_vertices(walk *work, mwi_snapshot_mesh *out) {
    posed_vertices *posed = &work->posed;
    const mw_texture_slot *slot =
        mwi_leading_slot(mw_scene_material(work->pose->scene, out->material));
    const uint32_t uv_set = slot != NULL ? mwi_slot_uv_set(slot) : 0;
    const size_t count = out->vertex_count;
    warn_of_attributes(work->job, posed->mesh, uv_set, work->features);
    if (uv_set != posed->uv_set) {
        mwi_free(work->job->ctx, posed->uvs);
        posed->uvs = NULL;
        posed->uv_set = uv_set;
    }
    out->positions = gather(work, posed->placed.positions, 3, count, 3);
    out->normals = gather(work, posed->placed.normals, 3, count, 3);
    out->uvs = work->features->uvs ? gather_stream(work, MW_UV, uv_set, &posed->uvs, count) : NULL;
    out->colors =
        work->features->colors ? gather_stream(work, MW_COLOR, 0, &posed->colors, count) : NULL;
    if (out->uvs != NULL && slot != NULL && slot->has_transform) {
        mwi_slot_transform_uvs(slot, out->uvs, count);
        if (!mwi_all_finite(out->uvs, 2 * count)) {
            mwi_set_error(work->job, MW_ERROR_LIMIT, "a UV of \"%s\" is too large to be written",
                          mwi_name_or_empty(work->name));
        }
    }
}

static void add_to_totals(mwi_snapshot *snapshot, const mwi_snapshot_mesh *mesh) {
    snapshot->placement_count +=
        mesh == snapshot->meshes.items || mesh[-1].placement != mesh->placement;
    snapshot->vertex_count += mesh->vertex_count;
    snapshot->triangle_count += mesh->primitive_size == 3 ? mesh->primitive_count : 0;
    snapshot->line_count += mesh->primitive_size == 2 ? mesh->primitive_count : 0;
    for (size_t i = 0; i < mesh->vertex_count; i++) {
        mwi_bounds_add(&snapshot->bounds, mwi_vec3_at(mesh->positions, i));
    }
}

static void add_part(walk *work, const mw_part *part) {
    mwi_job *job = work->job;
    const mwi_snapshot_mesh shape = {.name = work->name,
                                     .placement = work->placement,
                                     .material = part->material,
                                     .primitive_count = mwi_mesh_primitive_count(part->mesh),
                                     .primitive_size = mwi_mesh_primitive_size(part->mesh)};
    const size_t corner_count = shape.primitive_count * shape.primitive_size;
    if (corner_count == 0 || mwi_mesh_array(part->mesh, MW_POSITION, 0) == NULL) {
        return;
    }
    if (shape.primitive_size < 3 && !work->features->lines_and_points) {
        mwi_warn_unavoidable(job, "not-a-surface", "lines or points",
                             "%s has no place for the lines or points of \"%s\"",
                             work->features->name, mwi_name_or_empty(work->name));
        return;
    }
    if (!pose_vertices(work, part->mesh)) {
        return;
    }
    mwi_snapshot_mesh *out = MWI_PUSH(job, &work->snapshot->meshes);
    if (out == NULL) {
        return;
    }
    *out = shape;
    out->corners = mwi_alloc(job, corner_count, sizeof *out->corners);
    if (out->corners != NULL) {
        read_corners(part->mesh, work->it.mirrored, out);
        choose_vertices(&work->posed, out);
        gather_vertices(work, out);
    }
    if (mwi_ok(job)) {
        add_to_totals(work->snapshot, out);
    }
}

static void add_instance(walk *work) {
    const mw_geometry *geometry = work->it.geometry;
    const char *name = work->pose->scene->nodes.items[work->it.node].name;
    work->name = name != NULL ? name : geometry->name;
    if (work->it.hidden) {
        mwi_warn(work->job, "data-dropped", "\"%s\" is hidden, and is left out",
                 mwi_name_or_empty(work->name));
        return;
    }
    work->deformation = mwi_pose_current_deformation(&work->it);
    for (size_t i = 0; i < geometry->part_count && mwi_ok(work->job); i++) {
        add_part(work, &geometry->parts[i]);
    }
    forget_vertices(work);
}

static uint64_t bytes_in_copy(const mwi_format_features *features, const mw_geometry *geometry) {
    const uint64_t vertex_size = sizeof(double) * (features->normals ? 8 : 3);
    uint64_t bytes = 0;
    for (size_t i = 0; i < geometry->part_count; i++) {
        const mw_mesh *mesh = geometry->parts[i].mesh;
        const size_t corner_count = mwi_mesh_primitive_count(mesh) * mwi_mesh_primitive_size(mesh);
        if (mesh->topology >= MW_TRIANGLES || features->lines_and_points) {
            bytes += sizeof(mwi_snapshot_mesh) + corner_count * sizeof(uint32_t) +
                     mwi_min(mesh->vertex_count, corner_count) * vertex_size;
        }
    }
    return bytes;
}

/* Instances let a small file ask for any amount of memory, so all are counted before one is made.
 */
static void add_instances(walk *work, const mwi_indices *nodes) {
    mwi_job *job = work->job;
    work->it = mwi_pose_iterate(job, work->pose, nodes->items, nodes->count);
    size_t count = 0;
    for (mwi_pose_iterator it = work->it; mwi_pose_next(&it); count++) {
        if (!it.hidden && !mwi_budget_take(job, bytes_in_copy(work->features, it.geometry))) {
            mwi_set_error(job, MW_ERROR_LIMIT,
                          "with a copy for each instance, the meshes pass the limit of %" PRIu64
                          " bytes" MWI_32_BIT_NOTE,
                          job->ctx->opts.max_decoded_bytes);
        }
    }
    for (; mwi_pose_next(&work->it); work->placement++) {
        if (work->it.instance > 0 || mwi_progress(job, "posing", work->placement, count)) {
            add_instance(work);
        }
    }
}

static mw_index find_common_image(const mw_scene *scene, const mwi_snapshot *snapshot) {
    mw_index common = MW_NONE;
    for (size_t i = 0; i < snapshot->meshes.count; i++) {
        const mwi_snapshot_mesh *mesh = &snapshot->meshes.items[i];
        const mw_material *material = mw_scene_material(scene, mesh->material);
        if (material == NULL || mesh->uvs == NULL) {
            return MW_NONE;
        }
        const mw_index image =
            mwi_slot_image(scene, mw_material_slot(material, NULL, "baseColorTexture"));
        if (i > 0 && image != common) {
            return MW_NONE;
        }
        common = image;
    }
    return common;
}

/* With Z up, the front of the model faces -Y. */
static mwi_matrix matrix_to_file(bool z_up, double scale) {
    const double kept = z_up ? 0 : scale;
    const double turned = z_up ? scale : 0;
    return (mwi_matrix){{scale, 0, 0, 0, 0, kept, turned, 0, 0, 0.0 - turned, kept, 0, 0, 0, 0, 1}};
}

bool mwi_snapshot_create(mwi_job *job, const mw_scene *scene, const mwi_format_features *features,
                         const mw_save_opts *opts, mwi_snapshot *snapshot) {
    static const double units_per_metre[MW_UNIT_INCHES + 1] = {1, 100, 1000, 1 / 0.0254};
    *snapshot = (mwi_snapshot){.bounds = mwi_bounds_empty(),
                               .units_per_metre = units_per_metre[opts->unit]};
    mw_pose *pose = mwi_pose_create(job, scene);
    walk work = {.job = job, .pose = pose, .features = features, .snapshot = snapshot};
    work.to_file = matrix_to_file(opts->z_up, snapshot->units_per_metre);
    mwi_indices nodes = {0};
    if (pose != NULL && mwi_stage_list_nodes(job, scene, mw_scene_default_stage(scene), &nodes) &&
        mwi_check_instance_limit(job, scene, &nodes)) {
        add_instances(&work, &nodes);
    }
    mwi_free(job->ctx, nodes.items);
    mw_pose_free(pose);
    if (snapshot->meshes.count == 0) {
        return mwi_fail(job, MW_ERROR_UNSUPPORTED, "the scene shows no %s to write as %s",
                        features->lines_and_points ? "meshes" : "triangles", features->name);
    }
    snapshot->image = features->one_texture ? find_common_image(scene, snapshot) : MW_NONE;
    warn_of_scene(job, scene, snapshot, features);
    return mwi_ok(job);
}

void mwi_snapshot_free(const mw_context *ctx, mwi_snapshot *snapshot) {
    for (size_t i = 0; i < snapshot->meshes.count; i++) {
        const mwi_snapshot_mesh *mesh = &snapshot->meshes.items[i];
        mwi_free(ctx, mesh->positions);
        mwi_free(ctx, mesh->normals);
        mwi_free(ctx, mesh->uvs);
        mwi_free(ctx, mesh->colors);
        mwi_free(ctx, mesh->corners);
    }
    mwi_free(ctx, snapshot->meshes.items);
    *snapshot = (mwi_snapshot){0};
}
