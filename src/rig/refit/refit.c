/* Decides whether a model's skeleton needs fitting, and gives its character the result. */
#include "rig/refit/refit.h"

#include "math/bounds.h"
#include "rig/skeleton.h"
#include "scene/stored_tails.h"

enum {
    ENCLOSING_RAYS = 5, /* of six, so that a surface may be open on one side */
    MOST_STRAY_JOINTS = 1
};

#define SAME_SIZE 0.05    /* of the model's size */
#define FAR_FROM_FIT 0.08 /* of the height, on average: over twice what a fit is off by */
#define WHOLE_BODY 0.6    /* of the skeleton's height; hats, shirts and boots are less */

static const mwi_human_bone telling[] = {MWI_LEFT_HAND,      MWI_RIGHT_HAND,
                                         MWI_LEFT_LOWER_ARM, MWI_RIGHT_LOWER_ARM,
                                         MWI_LEFT_UPPER_ARM, MWI_RIGHT_UPPER_ARM,
                                         MWI_LEFT_FOOT,      MWI_RIGHT_FOOT,
                                         MWI_LEFT_LOWER_LEG, MWI_RIGHT_LOWER_LEG,
                                         MWI_LEFT_UPPER_LEG, MWI_RIGHT_UPPER_LEG,
                                         MWI_HIPS,           MWI_HEAD};

/* A bit for each of the six rays along the axes from the origin that meets the triangle. */
static unsigned rays_that_hit(const mwi_vec3 corners[3]) {
    double weights[3][3];
    double places[3][3];
    for (size_t i = 0; i < 3; i++) {
        mwi_vec3_store(weights[i], mwi_cross(corners[(i + 1) % 3], corners[(i + 2) % 3]));
        mwi_vec3_store(places[i], corners[i]);
    }
    unsigned rays = 0;
    for (unsigned axis = 0; axis < 3; axis++) {
        const double a = weights[0][axis];
        const double b = weights[1][axis];
        const double c = weights[2][axis];
        if (a + b + c != 0 && ((a >= 0 && b >= 0 && c >= 0) || (a <= 0 && b <= 0 && c <= 0))) {
            const double hit =
                (a * places[0][axis] + b * places[1][axis] + c * places[2][axis]) / (a + b + c);
            rays |= 1U << (2 * axis + (hit < 0));
        }
    }
    return rays;
}

static bool encloses(const mwi_surface *surface, mwi_vec3 point) {
    unsigned rays = 0;
    unsigned count = 0;
    for (size_t i = 0; i < surface->triangle_count; i++) {
        mwi_vec3 corners[3];
        for (size_t k = 0; k < 3; k++) {
            corners[k] =
                mwi_sub(mwi_vec3_at(surface->positions, surface->corners[3 * i + k]), point);
        }
        rays |= rays_that_hit(corners);
    }
    for (; rays != 0; rays >>= 1) {
        count += rays & 1;
    }
    return count >= ENCLOSING_RAYS;
}

/* A joint that lies outside the model's own meshes too does not count against the body. */
static bool lies_in(const mwi_refit *work, const mwi_surface *body) {
    const mwi_surface *own = &work->character->merged.surface;
    size_t strays = 0;
    for (size_t i = 0; i < MWI_COUNT(telling) && strays <= MOST_STRAY_JOINTS; i++) {
        if (work->rig.nodes[telling[i]] != MW_NONE) {
            const mwi_vec3 head = mwi_refit_old_head(work, telling[i]);
            strays += !encloses(body, head) && (own->triangle_count == 0 || encloses(own, head));
        }
    }
    return strays <= MOST_STRAY_JOINTS;
}

static bool has_same_bounds(const mwi_surface *own, const mwi_surface *body) {
    const mw_bounds a = mwi_bounds_of_points(own->positions, own->vertex_count);
    const mw_bounds b = mwi_bounds_of_points(body->positions, body->vertex_count);
    const double slack =
        SAME_SIZE * mwi_length(mwi_sub(mwi_vec3_load(a.high), mwi_vec3_load(a.low)));
    bool same = own->vertex_count > 0;
    for (size_t i = 0; i < 3; i++) {
        same &= fabs(a.low[i] - b.low[i]) <= slack && fabs(a.high[i] - b.high[i]) <= slack;
    }
    return same;
}

static bool is_far_from_fit(const mwi_refit *work) {
    double sum = 0;
    double count = 0;
    for (size_t i = 0; i < MWI_COUNT(telling); i++) {
        if (work->rig.nodes[telling[i]] != MW_NONE) {
            sum += mwi_length(
                mwi_sub(mwi_refit_old_head(work, telling[i]), work->person.heads[telling[i]]));
            count++;
        }
    }
    return sum > FAR_FROM_FIT * work->person.height * count;
}

static bool is_as_tall_as_rig(const mwi_refit *work, const mwi_surface *body) {
    const mw_bounds meshes = mwi_bounds_of_points(body->positions, body->vertex_count);
    mw_bounds joints = mwi_bounds_empty();
    for (mwi_human_bone bone = MWI_HIPS; bone < MWI_HUMAN_BONES; bone++) {
        if (work->rig.nodes[bone] != MW_NONE) {
            mwi_bounds_add(&joints, mwi_refit_old_head(work, bone));
        }
    }
    return meshes.high[1] - meshes.low[1] > WHOLE_BODY * (joints.high[1] - joints.low[1]);
}

/* Being inside is not enough: a whole skeleton can lie in the belly of a larger body. */
static bool must_move(mwi_refit *work, const mwi_surface *body) {
    const bool is_inside = lies_in(work, body);
    if ((is_inside && has_same_bounds(&work->character->merged.surface, body)) ||
        !mwi_fit_person(work->job, body, &work->person)) {
        return false;
    }
    if (!work->person.found && !is_inside && is_as_tall_as_rig(work, body)) {
        mwi_warn(work->job, "bone-outside",
                 "the model's joints were not moved into the meshes, which must be an upright "
                 "person who faces +Z for that: %s",
                 work->person.problem);
    }
    return work->person.found && (!is_inside || is_far_from_fit(work));
}

/* A tail that the model has stored moves with its bone. */
static void move_stored_tail(mwi_job *job, mw_scene *copy, mw_index node, const mw_bone *bone,
                             const mwi_matrix *frame) {
    mwi_vec3 tail;
    mwi_matrix inverse;
    if (mwi_node_read_tail(job, &copy->nodes.items[node], &tail) &&
        mwi_matrix_invert(frame, &inverse)) {
        mwi_node_store_tail(job, copy, node, mwi_matrix_point(&inverse, mwi_vec3_load(bone->tail)));
    }
}

static bool move_character(const mwi_refit *work, const mwi_matrix *worlds, mw_scene *copy,
                           mwi_character *character) {
    const size_t count = character->joints.count;
    mw_bone *bones = mwi_alloc(work->job, count, sizeof *bones);
    for (size_t i = 0; bones != NULL && i < count; i++) {
        const mw_index node = character->joints.items[i];
        const mwi_bone_warp *warp = &work->warps[work->owners[node]];
        bones[i] = character->skeleton->bones[i];
        const mwi_vec3 span = mwi_sub(mwi_warp_point(warp, mwi_vec3_load(bones[i].tail)),
                                      mwi_warp_point(warp, mwi_vec3_load(bones[i].head)));
        const mwi_vec3 head = mwi_matrix_column(&worlds[node], 3);
        mwi_vec3_store(bones[i].head, head);
        mwi_vec3_store(bones[i].tail, mwi_add(head, span));
        bones[i].roll_degrees =
            mwi_bone_roll_towards(&bones[i], mwi_matrix_column(&worlds[node], 2));
        character->binds.items[i] = worlds[node];
        move_stored_tail(work->job, copy, node, &bones[i], &worlds[node]);
    }
    mw_skeleton *moved = bones != NULL ? mwi_skeleton_create(work->job, bones, count) : NULL;
    if (moved != NULL) {
        mw_skeleton_free(character->skeleton);
        character->skeleton = moved;
    }
    mwi_free(work->job->ctx, bones);
    return mwi_ok(work->job);
}

static mw_scene *refit(mwi_refit *work, mwi_character *character) {
    mwi_job *job = work->job;
    mw_scene *copy = mwi_scene_copy(job, work->pose->scene);
    mwi_matrix *worlds = mwi_alloc(job, work->pose->scene->nodes.count, sizeof *worlds);
    if (copy == NULL || worlds == NULL || !mwi_refit_find_warps(work) ||
        !mwi_refit_nodes(work, copy, worlds) || !move_character(work, worlds, copy, character)) {
        mw_scene_free(copy);
        copy = NULL;
    }
    mwi_free(job->ctx, worlds);
    mwi_free(job->ctx, work->owners);
    mwi_free(job->ctx, work->order.items);
    return copy;
}

mw_scene *mwi_refit_model(mwi_job *job, const mw_scene *model, const mwi_surface *body,
                          mwi_character *character) {
    mwi_skin_graph graph;
    mwi_refit work = {.job = job, .character = character};
    mw_scene *copy = NULL;
    if (mwi_skin_graph_create(job, model, &graph) && mwi_skin_graph_to_bind_pose(job, &graph) &&
        mwi_humanoid_find(job, graph.pose, &work.rig) && work.rig.found) {
        work.pose = graph.pose;
        if (must_move(&work, body)) {
            copy = refit(&work, character);
        }
    }
    mwi_skin_graph_free(job->ctx, &graph);
    return copy;
}
