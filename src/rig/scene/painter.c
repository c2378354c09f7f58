/* Weight painting across a scene. Each skin has its own brush, since each numbers its joints in its
 * own way. A brush is built, and its vertices are posed, only when a dab first needs it. */
#include "scene/scene.h"

#include <meshwright/painter.h>

#include <stdlib.h>

enum {
    INFLUENCES_PER_SET = 4
};

typedef struct skinned_part {
    mw_painter_part about;
    mw_mesh *mesh;
    mw_weights *weights;
    MWI_LIST(mw_index) changed;
    bool is_in_stroke;
} skinned_part;

typedef struct skin_brush {
    size_t first_part;
    size_t part_count;
    mw_brush *brush;
    bool is_posed;
} skin_brush;

struct mw_painter {
    mw_context *ctx;
    mw_scene *scene;
    const mw_pose *pose;
    mw_pose *stored_pose;
    MWI_LIST(skinned_part) parts;
    MWI_LIST(skin_brush) skins;
};

static void add_parts(mwi_job *job, mw_painter *painter, mw_index index) {
    const mw_node *node = mw_scene_node(painter->scene, index);
    const mw_geometry *geometry = mw_scene_geometry(painter->scene, node->geometry);
    for (size_t i = 0; geometry != NULL && i < geometry->part_count && mwi_ok(job); i++) {
        mw_mesh *mesh = geometry->parts[i].mesh;
        skinned_part *part =
            mw_mesh_attribute_count(mesh, MW_JOINTS) > 0 ? MWI_PUSH(job, &painter->parts) : NULL;
        if (part != NULL) {
            part->mesh = mesh;
            part->weights = mw_weights_from_mesh(mesh, &job->error);
            part->about = (mw_painter_part){.node = index, .part = i, .weights = part->weights};
            painter->skins.items[node->skin].part_count++;
        }
    }
}

mw_painter *mw_painter_create(const mw_scene *scene, mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    mw_painter *painter = mwi_alloc(&job, 1, sizeof *painter);
    if (painter != NULL) {
        *painter = (mw_painter){.ctx = scene->ctx, .scene = mwi_scene_copy(&job, scene)};
    }
    for (mw_index skin = 0; painter != NULL && skin < scene->skins.count && mwi_ok(&job); skin++) {
        skin_brush *added = MWI_PUSH(&job, &painter->skins);
        if (added != NULL) {
            added->first_part = painter->parts.count;
        }
        for (mw_index node = 0; node < scene->nodes.count && mwi_ok(&job); node++) {
            if (scene->nodes.items[node].skin == skin) {
                add_parts(&job, painter, node);
            }
        }
    }
    if (mwi_job_end(&job, err) != MW_OK) {
        mw_painter_free(painter);
        return NULL;
    }
    return painter;
}

void mw_painter_free(mw_painter *painter) {
    if (painter == NULL) {
        return;
    }
    for (size_t i = 0; i < painter->skins.count; i++) {
        mw_brush_free(painter->skins.items[i].brush);
    }
    for (size_t i = 0; i < painter->parts.count; i++) {
        mw_weights_free(painter->parts.items[i].weights);
        mwi_free(painter->ctx, painter->parts.items[i].changed.items);
    }
    mw_pose_free(painter->stored_pose);
    mw_scene_free(painter->scene);
    mwi_free(painter->ctx, painter->skins.items);
    mwi_free(painter->ctx, painter->parts.items);
    mwi_free(painter->ctx, painter);
}

void mw_painter_set_pose(mw_painter *painter, const mw_pose *pose) {
    painter->pose = pose;
    for (size_t i = 0; i < painter->skins.count; i++) {
        painter->skins.items[i].is_posed = false;
    }
}

static mw_index find_joint(const mw_skin *skin, mw_index node) {
    for (mw_index i = 0; i < skin->joint_count; i++) {
        if (skin->joints[i] == node) {
            return i;
        }
    }
    return MW_NONE;
}

/* A joint's parent is its nearest ancestor in the same skin. */
static bool set_parents(mwi_job *job, const mw_scene *scene, const mw_skin *skin, mw_brush *brush) {
    mw_index *joint_of = mwi_alloc(job, scene->nodes.count + skin->joint_count, sizeof *joint_of);
    if (joint_of == NULL) {
        return false;
    }
    mw_index *parents = joint_of + scene->nodes.count;
    memset(joint_of, 0xff, scene->nodes.count * sizeof *joint_of);
    for (size_t i = skin->joint_count; i-- > 0;) {
        joint_of[skin->joints[i]] = (mw_index)i;
    }
    for (size_t i = 0; i < skin->joint_count; i++) {
        mw_index above = scene->nodes.items[skin->joints[i]].parent;
        while (above != MW_NONE && joint_of[above] == MW_NONE) {
            above = scene->nodes.items[above].parent;
        }
        parents[i] = above != MW_NONE ? joint_of[above] : MW_NONE;
    }
    mw_brush_set_parents(brush, parents, skin->joint_count, &job->error);
    mwi_free(job->ctx, joint_of);
    return mwi_ok(job);
}

/* A caller undoes a stroke by keeping the scene from before it, so the brush needs no history. */
static mw_brush *create_brush(mwi_job *job, const mw_painter *painter, mw_index skin) {
    const skin_brush *own = &painter->skins.items[skin];
    mw_mesh **meshes = mwi_alloc(job, own->part_count, sizeof(mw_mesh *));
    mw_weights **weights = mwi_alloc(job, own->part_count, sizeof(mw_weights *));
    mw_brush *brush = NULL;
    if (meshes != NULL && weights != NULL) {
        for (size_t i = 0; i < own->part_count; i++) {
            meshes[i] = painter->parts.items[own->first_part + i].mesh;
            weights[i] = painter->parts.items[own->first_part + i].weights;
        }
        const mw_brush_opts opts = {.size = sizeof opts, .history_bytes = 0};
        brush = mw_brush_create(job->ctx, meshes, weights, own->part_count, &opts, &job->error);
    }
    mwi_free(job->ctx, meshes);
    mwi_free(job->ctx, weights);
    if (brush != NULL &&
        !set_parents(job, painter->scene, mw_scene_skin(painter->scene, skin), brush)) {
        mw_brush_free(brush);
        return NULL;
    }
    return brush;
}

static bool pose_brush(mwi_job *job, mw_painter *painter, const skin_brush *own) {
    if (painter->pose == NULL && painter->stored_pose == NULL) {
        painter->stored_pose = mw_pose_create(painter->scene, &job->error);
    }
    const mw_pose *pose = painter->pose != NULL ? painter->pose : painter->stored_pose;
    for (size_t i = 0; i < own->part_count && mwi_ok(job); i++) {
        const skinned_part *part = &painter->parts.items[own->first_part + i];
        double *positions = mwi_alloc(job, mw_mesh_vertex_count(part->mesh), sizeof(double[3]));
        if (positions != NULL && mw_pose_read_vertices(pose, part->about.node, part->about.part,
                                                       positions, NULL, &job->error) == MW_OK) {
            mw_brush_set_positions(own->brush, i, positions, &job->error);
        }
        mwi_free(job->ctx, positions);
    }
    return mwi_ok(job);
}

static void dab_skin(mwi_job *job, mw_painter *painter, mw_index skin, mw_dab dab) {
    skin_brush *own = &painter->skins.items[skin];
    dab.bone = find_joint(mw_scene_skin(painter->scene, skin), dab.bone);
    if (dab.bone == MW_NONE || own->part_count == 0) {
        return;
    }
    own->brush = own->brush != NULL ? own->brush : create_brush(job, painter, skin);
    own->is_posed = own->brush != NULL && (own->is_posed || pose_brush(job, painter, own));
    if (!own->is_posed || mw_brush_dab(own->brush, &dab, &job->error) != MW_OK) {
        return;
    }
    for (size_t i = 0; i < own->part_count; i++) {
        skinned_part *part = &painter->parts.items[own->first_part + i];
        size_t count = 0;
        const mw_index *changed = mw_brush_changed(own->brush, i, &count);
        mw_index *room = count > 0 ? MWI_EXTEND(job, &part->changed, count) : NULL;
        if (room != NULL) {
            memcpy(room, changed, count * sizeof *changed);
        }
        part->is_in_stroke |= count > 0;
    }
}

static int compare_vertices(const void *a, const void *b) {
    const mw_index first = *(const mw_index *)a;
    const mw_index second = *(const mw_index *)b;
    return (first > second) - (first < second);
}

/* Overlapping dabs list a vertex more than once. */
static void publish_changes(skinned_part *part) {
    mw_index *changed = part->changed.items;
    size_t count = 0;
    if (part->changed.count > 1) {
        qsort(changed, part->changed.count, sizeof *changed, compare_vertices);
    }
    for (size_t i = 0; i < part->changed.count; i++) {
        if (count == 0 || changed[i] != changed[count - 1]) {
            changed[count++] = changed[i];
        }
    }
    part->changed.count = 0;
    part->about.changed = changed;
    part->about.changed_count = count;
}

mw_status mw_painter_paint(mw_painter *painter, const mw_dab *dabs, size_t count, mw_error *err) {
    mwi_job job = mwi_scene_job(painter->scene);
    for (size_t i = 0; i < count && mwi_ok(&job); i++) {
        mwi_scene_check_index(&job, painter->scene, MW_NODES, dabs[i].bone);
        for (mw_index skin = 0; skin < painter->skins.count && mwi_ok(&job); skin++) {
            dab_skin(&job, painter, skin, dabs[i]);
        }
    }
    for (size_t i = 0; i < painter->parts.count; i++) {
        publish_changes(&painter->parts.items[i]);
    }
    return mwi_job_end(&job, err);
}

bool mw_painter_has_stroke(const mw_painter *painter) {
    bool found = false;
    for (size_t i = 0; i < painter->parts.count; i++) {
        found |= painter->parts.items[i].is_in_stroke;
    }
    return found;
}

mw_status mw_painter_end_stroke(mw_painter *painter, mw_scene *scene, mw_error *err) {
    mwi_job job = mwi_scene_job(scene);
    mw_scene *edited = mwi_scene_copy(&job, scene);
    for (size_t i = 0; i < painter->skins.count; i++) {
        if (painter->skins.items[i].brush != NULL) {
            mw_brush_end_stroke(painter->skins.items[i].brush);
        }
    }
    for (size_t i = 0; i < painter->parts.count && mwi_ok(&job); i++) {
        const skinned_part *part = &painter->parts.items[i];
        const size_t most =
            (size_t)INFLUENCES_PER_SET * mw_mesh_attribute_count(part->mesh, MW_JOINTS);
        if (part->is_in_stroke && mw_weights_limit(part->weights, most, &job.error) == MW_OK) {
            mw_scene_set_weights(edited, part->about.node, part->about.part, part->weights,
                                 &job.error);
        }
    }
    const mw_status status = mwi_scene_commit(&job, scene, edited, err);
    for (size_t i = 0; i < painter->parts.count && status == MW_OK; i++) {
        painter->parts.items[i].is_in_stroke = false;
    }
    return status;
}

const mw_painter_part *mw_painter_part_at(const mw_painter *painter, size_t index) {
    return index < painter->parts.count ? &painter->parts.items[index].about : NULL;
}

mw_index mw_painter_find_bone(const mw_painter *painter, size_t index, mw_index node) {
    const mw_painter_part *part = mw_painter_part_at(painter, index);
    const mw_scene *scene = painter->scene;
    return part != NULL
               ? find_joint(mw_scene_skin(scene, scene->nodes.items[part->node].skin), node)
               : MW_NONE;
}
