#include "render/shape.h"

#include "mesh/influences.h"

/* Returns the attribute's number of components, which is 0 if the mesh lacks it. */
static size_t make_room(mwi_job *job, const mw_mesh *mesh, mw_attribute attribute, uint32_t set,
                        double **values) {
    const mw_array *array = mwi_mesh_array(mesh, attribute, set);
    const size_t components = array != NULL ? array->view.components : 0;
    if (components > 0 && *values == NULL) {
        *values = mwi_alloc(job, mesh->vertex_count, components * sizeof(double));
    }
    return components;
}

static void make_room_for_map(mwi_job *job, mwi_shape *shape, const mwi_paint_map *map) {
    if (map->uv_set >= MWI_DRAWN_UV_SETS ||
        make_room(job, shape->mesh, MW_UV, map->uv_set, &shape->uvs[map->uv_set]) == 0) {
        mwi_warn(job, "image-dropped",
                 "a texture is not drawn: its UV set %u is not among its mesh's first %d",
                 map->uv_set, MWI_DRAWN_UV_SETS);
    }
}

bool mwi_shape_prepare(mwi_job *job, mwi_shape *shape, const mwi_paint *paint) {
    const mw_mesh *mesh = shape->mesh;
    shape->needs_normals |= !paint->unlit && mwi_mesh_array(mesh, MW_NORMAL, 0) != NULL;

    /* glTF has tangents ignored where there are no normals. */
    shape->needs_tangents |= shape->needs_normals && paint->maps[MWI_MAP_NORMAL].mipmap != NULL &&
                             mwi_mesh_array(mesh, MW_TANGENT, 0) != NULL;
    if (paint->tint == MWI_TINT_COLORS) {
        shape->color_components = make_room(job, mesh, MW_COLOR, 0, &shape->colors);
    }
    if (paint->tint == MWI_TINT_WEIGHTS && shape->weights == NULL) {
        shape->weights = mwi_alloc(job, mesh->vertex_count, sizeof(double));
    }
    for (size_t role = 0; role < MWI_MAP_ROLES; role++) {
        if (paint->maps[role].mipmap != NULL) {
            make_room_for_map(job, shape, &paint->maps[role]);
        }
    }
    return mwi_ok(job);
}

static double share_of_joint(const mw_skin *skin, mw_index joint, const mwi_influence *list,
                             size_t count) {
    double own = 0;
    double total = 0;
    for (size_t i = 0; i < count; i++) {
        const bool matches =
            list[i].joint < skin->joint_count && skin->joints[list[i].joint] == joint;
        own += matches ? list[i].weight : 0;
        total += list[i].weight;
    }
    return total > 0 ? own / total : 0;
}

static void fill_weights(mwi_job *job, const mwi_shape *shape, const mw_scene *scene,
                         mw_index joint) {
    const mw_skin *skin = &scene->skins.items[scene->nodes.items[shape->node].skin];
    mwi_influence *list = mwi_alloc(job, mwi_influence_slots(shape->mesh), sizeof *list);
    for (size_t i = 0; list != NULL && i < shape->mesh->vertex_count; i++) {
        const size_t count = mwi_influences_read(shape->mesh, i, list);
        shape->weights[i] = share_of_joint(skin, joint, list, count);
    }
    mwi_free(job->ctx, list);
}

/* A scan has nothing but still floats, and copying those would double the memory that it needs. */
static bool borrow_vertices(mwi_shape *shape) {
    shape->positions = mw_mesh_attribute(shape->mesh, MW_POSITION, 0);
    if (shape->needs_normals) {
        shape->normals = mw_mesh_attribute(shape->mesh, MW_NORMAL, 0);
    }
    return shape->node == MW_NONE && !shape->needs_tangents &&
           mwi_type_is_float(shape->positions.type) &&
           (!shape->needs_normals || mwi_type_is_float(shape->normals.type));
}

static void pose_vertices(mwi_job *job, mwi_shape *shape, const mw_pose *pose,
                          const mwi_deformation *deformation) {
    const mw_mesh *mesh = shape->mesh;
    mwi_vertices *own = &shape->vertices;
    make_room(job, mesh, MW_POSITION, 0, &own->positions);
    shape->positions = mw_view_make(own->positions, MW_F64, 3, mesh->vertex_count);
    if (shape->needs_normals) {
        make_room(job, mesh, MW_NORMAL, 0, &own->normals);
        shape->normals = mw_view_make(own->normals, MW_F64, 3, mesh->vertex_count);
    }
    if (shape->needs_tangents) {
        make_room(job, mesh, MW_TANGENT, 0, &own->tangents);
    }
    if (mwi_ok(job)) {
        mwi_pose_deform(pose, shape->node, mesh, deformation, *own);
    }
}

bool mwi_shape_fill(mwi_job *job, mwi_shape *shape, const mw_pose *pose, mw_index joint) {
    mwi_deformation deformation = {0};
    if (shape->node != MW_NONE && !mwi_pose_deformation(job, pose, shape->node, &deformation)) {
        return false;
    }
    if (!borrow_vertices(shape)) {
        pose_vertices(job, shape, pose, &deformation);
    }
    if (shape->colors != NULL) {
        mwi_morph_stream(shape->mesh, &deformation, MW_COLOR, 0, shape->colors);
    }
    for (uint32_t set = 0; set < MWI_DRAWN_UV_SETS; set++) {
        if (shape->uvs[set] != NULL) {
            mwi_morph_stream(shape->mesh, &deformation, MW_UV, set, shape->uvs[set]);
        }
    }
    if (shape->weights != NULL) {
        fill_weights(job, shape, pose->scene, joint);
    }
    mwi_palette_free(job->ctx, &deformation.palette);
    return mwi_ok(job);
}

void mwi_shape_free(const mw_context *ctx, mwi_shape *shape) {
    mwi_free(ctx, shape->vertices.positions);
    mwi_free(ctx, shape->vertices.normals);
    mwi_free(ctx, shape->vertices.tangents);
    mwi_free(ctx, shape->colors);
    mwi_free(ctx, shape->weights);
    for (size_t set = 0; set < MWI_DRAWN_UV_SETS; set++) {
        mwi_free(ctx, shape->uvs[set]);
    }
}
