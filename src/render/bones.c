#include "render/renderer.h"

#include "rig/scene/character.h"

#define WIDEST_AT 0.14        /* the fraction of a bone's length where it is widest */
#define RADIUS_RATIO 0.1      /* its radius there, as a fraction of its length */
#define MAX_LENGTH_RATIO 1.25 /* the length is clamped to this many mean lengths */

static const double solid_points[][3] = {{0, 0, 0},          {1, WIDEST_AT, 0},  {0, WIDEST_AT, 1},
                                         {-1, WIDEST_AT, 0}, {0, WIDEST_AT, -1}, {0, 1, 0}};
static const uint8_t solid_faces[] = {0, 1, 2, 0, 2, 3, 0, 3, 4, 0, 4, 1,
                                      5, 2, 1, 5, 3, 2, 5, 4, 3, 5, 1, 4};
static const uint8_t solid_edges[] = {0, 1, 0, 2, 0, 3, 0, 4, 1, 2, 2, 3,
                                      3, 4, 4, 1, 5, 1, 5, 2, 5, 3, 5, 4};

static mw_mesh *make_mesh(mwi_job *job, mw_topology topology, const uint8_t *corners,
                          size_t count) {
    mw_mesh *mesh = mw_mesh_create(job->ctx, topology,
                                   mw_view_make(solid_points, MW_F64, 3, MWI_COUNT(solid_points)),
                                   mw_view_make(corners, MW_U8, 1, count), NULL);
    if (mesh == NULL) {
        mwi_set_error(job, MW_ERROR_MEMORY, "out of memory for the shape of a bone");
    }
    return mesh;
}

static bool has_tails(const mwi_vec3 *tails, const mw_skin *skin) {
    bool all = true;
    for (size_t i = 0; i < skin->joint_count; i++) {
        all &= mwi_length(tails[skin->joints[i]]) > 0;
    }
    return all;
}

static void find_tails_of(mwi_job *job, const mwi_skin_graph *cast, mw_index skin,
                          mwi_vec3 *tails) {
    mwi_job trial = mwi_job_trial(job);
    mwi_character character = {0};
    if (mwi_character_gather(&trial, cast, skin, &character) &&
        mwi_character_build(&trial, cast, &character)) {
        for (size_t i = 0; i < character.joints.count; i++) {
            const mw_index joint = character.joints.items[i];
            tails[joint] = mwi_character_local_tail(&character, joint);
        }
    } else {
        mwi_warn(job, "feature-dropped",
                 "the bones of skin %u are not drawn, since its bind pose is not sound", skin);
    }
    mwi_character_free(job->ctx, &character);
    mwi_job_abandon(job, &trial);
}

static void find_tails(mwi_job *job, const mw_scene *scene, mwi_vec3 *tails) {
    mwi_skin_graph cast = {0};
    mwi_skin_graph_create(job, scene, &cast);
    for (mw_index i = 0; i < scene->skins.count && mwi_ok(job); i++) {
        if (!cast.taken[i] && !has_tails(tails, &scene->skins.items[i])) {
            find_tails_of(job, &cast, i, tails);
        }
    }
    mwi_skin_graph_free(job->ctx, &cast);
}

bool mwi_bone_overlay_create(mwi_job *job, const mw_scene *scene, mwi_bone_overlay *overlay) {
    overlay->shader = mwi_shader_plain((mwi_rgba){1, 0.62F, 0.1F, 1});
    overlay->chosen_shader = mwi_shader_plain(mwi_rgba_grey(1));
    overlay->wire_shader = mwi_shader_plain((mwi_rgba){0.3F, 0.1F, 0.005F, 1});
    overlay->solid = make_mesh(job, MW_TRIANGLES, solid_faces, sizeof solid_faces);
    overlay->wires = make_mesh(job, MW_LINES, solid_edges, sizeof solid_edges);
    overlay->tails = mwi_alloc_zeroed(job, scene->nodes.count, sizeof *overlay->tails);
    if (scene->skins.count == 0) {
        mwi_warn(job, "option-ignored", "there are no bones to draw, since nothing has a skin");
    } else if (mwi_ok(job)) {
        find_tails(job, scene, overlay->tails);
    }
    return mwi_ok(job);
}

void mwi_bone_overlay_free(const mw_context *ctx, mwi_bone_overlay *overlay) {
    mwi_free(ctx, overlay->tails);
    mw_mesh_release(overlay->solid);
    mw_mesh_release(overlay->wires);
}

/* From head to tail. It is zero for a node that has no bone to show. */
static mwi_vec3 span_of(const mwi_bone_overlay *overlay, const mw_pose *pose, mw_index node) {
    return mw_pose_is_visible(pose, node)
               ? mwi_matrix_vector(&pose->nodes[node].world, overlay->tails[node])
               : (mwi_vec3){0, 0, 0};
}

static double mean_length(const mwi_bone_overlay *overlay, const mw_pose *pose,
                          const mwi_indices *nodes) {
    double total = 0;
    size_t count = 0;
    for (size_t i = 0; i < nodes->count; i++) {
        const double length = mwi_length(span_of(overlay, pose, nodes->items[i]));
        total += length;
        count += length > 0;
    }
    return total / (double)mwi_max(count, 1);
}

/* The octahedron rolls with its joint, so that a twist is visible. */
static mwi_matrix place_bone(const mwi_matrix *world, mwi_vec3 tail, double longest) {
    const mwi_vec3 span = mwi_matrix_vector(world, tail);
    const double radius = RADIUS_RATIO * fmin(mwi_length(span), longest);
    const mwi_vec3 aside = mwi_matrix_vector(world, mwi_perpendicular(tail));
    const mwi_vec3 z = mwi_unit_or(mwi_cross(aside, span), mwi_perpendicular(span));
    const mwi_vec3 x = mwi_unit(mwi_cross(span, z));
    return mwi_matrix_from_columns(mwi_scale(x, radius), span, mwi_scale(z, radius),
                                   mwi_matrix_column(world, 3));
}

bool mwi_bone_overlay_draw(mwi_job *job, const mwi_bone_overlay *overlay, const mw_pose *pose,
                           const mwi_indices *nodes, mw_index chosen, mwi_draw_list *draw_list) {
    mwi_vertex_buffer *buffer = mwi_draw_list_add_buffer(job, draw_list, overlay->solid, MW_NONE);
    if (buffer == NULL || !mwi_vertex_buffer_prepare(job, buffer, &overlay->shader)) {
        return false;
    }
    const double longest = MAX_LENGTH_RATIO * mean_length(overlay, pose, nodes);
    for (size_t i = 0; i < nodes->count && mwi_ok(job); i++) {
        const mw_index node = nodes->items[i];
        if (mwi_length(span_of(overlay, pose, node)) > 0) {
            mwi_draw draw = {
                .mesh = overlay->solid,
                .buffer = buffer,
                .shader = node == chosen ? &overlay->chosen_shader : &overlay->shader,
                .placement = place_bone(&pose->nodes[node].world, overlay->tails[node], longest),
                .on_top = true};
            mwi_draw_list_add(job, draw_list, &draw);
            draw.mesh = overlay->wires;
            draw.shader = &overlay->wire_shader;
            mwi_draw_list_add(job, draw_list, &draw);
        }
    }
    return mwi_ok(job);
}
