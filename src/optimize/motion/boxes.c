/* The bounding box of what each node carries. Hidden nodes and every mw_stage count, as a page may
 * show them.
 */
#include "math/bounds.h"
#include "mesh/influence_block.h"
#include "optimize/motion/rig.h"

/* An empty leaf is held as if it carried a cube of this share of the model's diagonal. */
#define ATTACHMENT_SIZE 0.05

static void add_box(mw_bounds *to, const mw_bounds *box, const mwi_matrix *matrix) {
    for (unsigned i = 0; i < 8 && !mwi_bounds_is_empty(box); i++) {
        mwi_bounds_add(to, mwi_matrix_point(matrix, mwi_bounds_corner(box, i)));
    }
}

static mw_bounds grown(mw_bounds box, double margin) {
    mwi_bounds_grow(&box, margin);
    return box;
}

static mw_bounds box_of_geometry(const mw_geometry *geometry) {
    mw_bounds box = mwi_bounds_empty();
    for (size_t i = 0; i < geometry->part_count; i++) {
        const mw_bounds part = mw_mesh_bounds(geometry->parts[i].mesh);
        mwi_bounds_join(&box, &part);
    }
    return box;
}

static void add_rigid(mwi_rig *rig, mw_index index) {
    const mw_node *node = &rig->scene->nodes.items[index];
    const mw_bounds box = grown(box_of_geometry(&rig->scene->geometries.items[node->geometry]),
                                rig->nodes[index].morph_radius);
    if (node->instance_count == 0) {
        mwi_bounds_join(&rig->nodes[index].box, &box);
    }
    for (size_t i = 0; i < node->instance_count; i++) {
        const mw_transform instance = mwi_node_instance(rig->scene->ctx, node, i);
        const mwi_matrix matrix = mwi_matrix_compose(&instance);
        add_box(&rig->nodes[index].box, &box, &matrix);
    }
}

typedef struct joint_box {
    mwi_matrix inverse_bind;
    mw_bounds box;
} joint_box;

/* A bone lies along an axis of its own frame, so a box there is tighter than one in the mesh's. */
static void add_block(const mwi_influence_block *block, const double *points, joint_box *joints,
                      size_t count) {
    for (size_t i = 0; i < 4 * block->count; i++) {
        if (block->weights[i] != 0) {
            joint_box *joint = &joints[mwi_min(block->joints[i], count - 1)];
            mwi_bounds_add(&joint->box,
                           mwi_matrix_point(&joint->inverse_bind, mwi_vec3_at(points, i / 4)));
        }
    }
}

static void add_skinned_mesh(const mw_mesh *mesh, joint_box *joints, size_t count) {
    const mw_array *positions = mwi_mesh_array(mesh, MW_POSITION, 0);
    for (uint32_t set = 0; positions != NULL && mwi_mesh_array(mesh, MW_JOINTS, set) != NULL;
         set++) {
        for (size_t first = 0; first < mesh->vertex_count; first += MWI_BLOCK) {
            mwi_influence_block block;
            double points[3 * MWI_BLOCK];
            mwi_influence_block_read(mesh, set, first, &block);
            mwi_view_read(mesh->ctx, &positions->view, first, block.count, points);
            add_block(&block, points, joints, count);
        }
    }
}

static void add_skinned(mwi_job *job, mwi_rig *rig, mw_index index) {
    const mw_node *node = &rig->scene->nodes.items[index];
    const mw_skin *skin = &rig->scene->skins.items[node->skin];
    const mw_geometry *geometry = &rig->scene->geometries.items[node->geometry];
    joint_box *joints = mwi_alloc(job, skin->joint_count, sizeof *joints);
    if (joints == NULL) {
        return;
    }
    for (size_t i = 0; i < skin->joint_count; i++) {
        joints[i] = (joint_box){mwi_skin_inverse_bind(job->ctx, skin, i), mwi_bounds_empty()};
    }
    for (size_t i = 0; i < geometry->part_count && skin->joint_count > 0; i++) {
        const mw_mesh *mesh = geometry->parts[i].mesh;
        if (i == 0 || !mwi_mesh_same_vertices(mesh, geometry->parts[i - 1].mesh)) {
            add_skinned_mesh(mesh, joints, skin->joint_count);
        }
    }
    for (size_t i = 0; i < skin->joint_count; i++) {
        const double stretch = mwi_matrix_stretch(&joints[i].inverse_bind);
        const mw_bounds box = grown(joints[i].box, rig->nodes[index].morph_radius * stretch);
        mwi_bounds_join(&rig->nodes[skin->joints[i]].box, &box);
    }
    mwi_free(job->ctx, joints);

    /* Instances of a skin follow both its joints and its node, which boxes cannot tell. With
     * nothing left to spend, their keys stay as they are. */
    if (node->instance_count > 0) {
        mwi_rig_spend(rig, index, MWI_SPENT_ON_SKINS, HUGE_VAL);
        rig->nodes[index].spent[MWI_SPENT_ON_SKINS] = HUGE_VAL;
    }
}

/* The diagonal of all carried geometry, or else of the nodes' origins. */
static double stored_diagonal(const mwi_rig *rig) {
    mw_bounds carried = mwi_bounds_empty();
    mw_bounds origins = mwi_bounds_empty();
    for (size_t i = 0; i < rig->scene->nodes.count; i++) {
        const mwi_matrix *world = &rig->stored->nodes[i].world;
        add_box(&carried, &rig->nodes[i].box, world);
        mwi_bounds_add(&origins, mwi_matrix_column(world, 3));
    }
    const mw_bounds *all = mwi_bounds_is_empty(&carried) ? &origins : &carried;
    const double diagonal = mwi_bounds_is_empty(all) ? 0 : mwi_length(mwi_bounds_size(all));
    return diagonal > 0 ? diagonal : 1;
}

/* A camera or a light carries what it is aimed at, a diagonal away. */
static void add_stand_ins(mwi_rig *rig) {
    const double diagonal = stored_diagonal(rig);
    for (size_t i = 0; i < rig->scene->nodes.count; i++) {
        const mw_node *record = &rig->scene->nodes.items[i];
        mwi_rig_node *node = &rig->nodes[i];
        const double size = node->stretch > 0 ? diagonal / node->stretch : diagonal;
        if (record->camera != MW_NONE || record->light != MW_NONE) {
            const mw_bounds view = {{-size / 2, -size / 2, -size}, {size / 2, size / 2, 0}};
            mwi_bounds_join(&node->box, &view);
        } else if (record->first_child == MW_NONE && mwi_bounds_is_empty(&node->box)) {
            node->box = grown((mw_bounds){{0}, {0}}, size * ATTACHMENT_SIZE / 2);
        }
    }
}

bool mwi_rig_find_boxes(mwi_job *job, mwi_rig *rig) {
    for (mw_index i = 0; i < rig->scene->nodes.count && mwi_ok(job); i++) {
        const mw_node *node = &rig->scene->nodes.items[i];
        if (mwi_node_is_skinned(rig->scene, node)) {
            add_skinned(job, rig, i);
        } else if (node->geometry != MW_NONE) {
            add_rigid(rig, i);
        }
    }
    add_stand_ins(rig);
    return mwi_ok(job);
}
