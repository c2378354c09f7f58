/* What a mesh holds for UsdSkel: joint influences and blend shapes. */
#include "formats/usd/write/exporter.h"

#include "mesh/influences.h"

static void add_influence_primvars(mwi_usdw_exporter *ex, mwi_usdw_spec *prim,
                                   const uint32_t *joints, const float *weights, size_t vertices,
                                   size_t size) {
    mwi_usdw_spec *const primvars[] = {
        mwi_usdw_add_attribute(ex->document, prim, "primvars:skel:jointIndices", MWI_USDW_INT,
                               joints, vertices * size),
        mwi_usdw_add_attribute(ex->document, prim, "primvars:skel:jointWeights", MWI_USDW_FLOAT,
                               weights, vertices * size)};
    for (size_t i = 0; i < MWI_COUNT(primvars); i++) {
        primvars[i]->property.interpolation = "vertex";
        primvars[i]->property.element_size = size;
    }
}

/* Strongest first, for viewers that take only four. A vertex with no weight follows joint 0. */
static size_t read_influences(const mw_mesh *mesh, const mw_skin *skin, size_t vertex,
                              mwi_influence *list) {
    if (skin == NULL) {
        list[0] = (mwi_influence){0, 1};
        return 1;
    }
    const mwi_influence_rules rules = {SIZE_MAX, (uint32_t)skin->joint_count, 0};
    return mwi_influences_apply_rules(list, mwi_influences_read(mesh, vertex, list), &rules,
                                      &(mwi_influence_changes){0});
}

static void add_skinning_method(mwi_usdw_exporter *ex, mwi_usdw_spec *prim, const mw_mesh *mesh) {
    mwi_usdw_make_uniform(mwi_usdw_add_text(ex->document, prim, "primvars:skel:skinningMethod",
                                            MWI_USDW_TOKEN, "dualQuaternion"));
    if (mwi_mesh_dual_share_set(mesh) != MW_NONE) {
        mwi_warn(ex->job, "skin-approximated",
                 "USD cannot mix two kinds of skinning, so all of \"%s\" takes dual quaternions",
                 prim->name);
    }
}

void mwi_usdw_add_influences(mwi_usdw_exporter *ex, mwi_usdw_spec *prim, const mw_mesh *mesh,
                             const mw_skin *skin, const uint32_t *joints) {
    mwi_influence *list = mwi_usdw_alloc(ex->document, mwi_influence_slots(mesh), sizeof *list);
    size_t size = 1;
    for (size_t i = 0; list != NULL && i < mesh->vertex_count; i++) {
        size = mwi_max(size, read_influences(mesh, skin, i, list));
    }
    uint32_t *indices = mwi_usdw_alloc(ex->document, mesh->vertex_count, size * sizeof *indices);
    float *weights = mwi_usdw_alloc(ex->document, mesh->vertex_count, size * sizeof *weights);
    if (list == NULL || indices == NULL || weights == NULL) {
        return;
    }
    for (size_t i = 0; i < mesh->vertex_count; i++) {
        const size_t count = read_influences(mesh, skin, i, list);
        for (size_t k = 0; k < count; k++) {
            indices[i * size + k] = joints != NULL ? joints[list[k].joint] : 0;
            weights[i * size + k] = (float)list[k].weight;
        }
    }
    add_influence_primvars(ex, prim, indices, weights, mesh->vertex_count, size);
    if (skin != NULL && skin->skinning == MW_SKINNING_DUAL_QUATERNION) {
        add_skinning_method(ex, prim, mesh);
    }
}

/* Room for one target of a mesh. */
typedef struct shape {
    double *offsets[2]; /* of points and of normals */
    uint32_t *points;
} shape;

/* Leaves only the vertices that the target moves or turns, and returns how many there are. */
static size_t read_shape(const mw_context *ctx, const mw_mesh *mesh,
                         const mw_array *const arrays[2], const shape *out) {
    static const double zero[3];
    for (size_t k = 0; k < 2; k++) {
        if (arrays[k] != NULL) {
            mwi_view_read_all(ctx, &arrays[k]->view, out->offsets[k]);
        } else {
            memset(out->offsets[k], 0, mesh->vertex_count * sizeof zero);
        }
    }
    size_t count = 0;
    for (size_t i = 0; i < mesh->vertex_count; i++) {
        if (!mwi_all_equal(out->offsets[0] + 3 * i, zero, 3) ||
            !mwi_all_equal(out->offsets[1] + 3 * i, zero, 3)) {
            memmove(out->offsets[0] + 3 * count, out->offsets[0] + 3 * i, sizeof zero);
            memmove(out->offsets[1] + 3 * count, out->offsets[1] + 3 * i, sizeof zero);
            out->points[count++] = (uint32_t)i;
        }
    }
    if (count == 0) { /* with no indices, a shape would need an offset for every point */
        out->points[count++] = 0;
    }
    return count;
}

static mwi_usdw_spec *add_shape(mwi_usdw_exporter *ex, mwi_usdw_spec *parent, const mw_mesh *mesh,
                                const mwi_streams *target, const char *name, const shape *room) {
    static const char *const names[2] = {"offsets", "normalOffsets"};
    mwi_usdw_document *document = ex->document;
    const mw_array *const arrays[2] = {mwi_streams_find(target, MW_POSITION, 0),
                                       mwi_streams_find(target, MW_NORMAL, 0)};
    const size_t count = read_shape(ex->job->ctx, mesh, arrays, room);
    mwi_usdw_spec *prim = mwi_usdw_add_prim(document, parent, "BlendShape", name);
    for (size_t k = 0; k < (arrays[1] != NULL ? 2U : 1U); k++) {
        const void *offsets = mwi_usdw_store(document, MWI_USDW_VECTOR, room->offsets[k], count);
        mwi_usdw_make_uniform(
            mwi_usdw_add_attribute(document, prim, names[k], MWI_USDW_VECTOR, offsets, count));
    }
    const void *points =
        mwi_arena_copy(ex->job, document->arena, room->points, count, sizeof *room->points);
    mwi_usdw_make_uniform(
        mwi_usdw_add_attribute(document, prim, "pointIndices", MWI_USDW_INT, points, count));
    if (mwi_streams_find(target, MW_UV, 0) != NULL ||
        mwi_streams_find(target, MW_COLOR, 0) != NULL) {
        mwi_warn(ex->job, "attribute-dropped", "USD cannot morph UVs or colours, as \"%s\" does",
                 name);
    }
    return prim;
}

void mwi_usdw_add_blend_shapes(mwi_usdw_exporter *ex, mwi_usdw_spec *prim, const mw_mesh *mesh,
                               const char *const *channels) {
    mwi_job *job = ex->job;
    const shape room = {{mwi_alloc(job, mesh->vertex_count, 3 * sizeof(double)),
                         mwi_alloc(job, mesh->vertex_count, 3 * sizeof(double))},
                        mwi_alloc(job, mesh->vertex_count, sizeof(uint32_t))};
    mwi_usdw_make_uniform(mwi_usdw_add_attribute(ex->document, prim, "skel:blendShapes",
                                                 MWI_USDW_TOKEN, channels, mesh->targets.count));
    mwi_usdw_spec *targets = NULL;
    for (size_t i = 0; i < mesh->targets.count && mwi_ok(job); i++) {
        const mwi_usdw_spec *added =
            add_shape(ex, prim, mesh, &mesh->targets.items[i], channels[i], &room);
        if (targets == NULL) {
            targets =
                mwi_usdw_add_relationship(ex->document, prim, "skel:blendShapeTargets", added);
        } else {
            mwi_usdw_add_target(ex->document, targets, added);
        }
    }
    mwi_free(job->ctx, room.offsets[0]);
    mwi_free(job->ctx, room.offsets[1]);
    mwi_free(job->ctx, room.points);
}
