/* New weights for a scene's own skins, which stay as they are. A mesh can name only the joints that
 * its skin lists, so weight on any other bone of its character moves to one of those. */
#include "rig/scene/rigging.h"

#define SEAM_SHARE 1e-6 /* of the figure's size, within which two vertices are one point */

typedef struct reweighting {
    mwi_rigging *rigging;
    mwi_cast cast;
    bool *done;           /* for each geometry */
    size_t *joint_limits; /* for each geometry, the length of the shortest skin that moves it */

    mwi_character character;
    mwi_weight_table table;
    mw_index *joints;    /* for each bone, its place in the skin in hand, or MW_NONE */
    mw_index *stand_ins; /* for each bone, the one in that skin that takes its weight */
} reweighting;

static const mw_node *node_of(const reweighting *work, const mwi_figure_node *piece) {
    return &work->cast.scene->nodes.items[piece->node];
}

/* Fills in `joints`, and returns whether the piece can name every bone. */
static bool find_joints(const reweighting *work, const mwi_figure_node *piece) {
    const mw_node *node = node_of(work, piece);
    const mw_skin *skin = &work->cast.scene->skins.items[node->skin];
    const size_t bone_count = work->character.joints.count;
    memset(work->joints, 0xff, bone_count * sizeof *work->joints);
    size_t found = 0;
    for (mw_index i = 0; i < work->joint_limits[node->geometry]; i++) {
        mw_index *joint = &work->joints[mwi_map_get(&work->character.bones, skin->joints[i])];
        if (*joint == MW_NONE) {
            *joint = i;
            found++;
        }
    }
    return found == bone_count;
}

static mw_index nearest_listed(const reweighting *work, const mwi_figure_node *piece,
                               mw_index bone) {
    const mw_node *node = node_of(work, piece);
    const mw_skin *skin = &work->cast.scene->skins.items[node->skin];
    const mw_bone *bones = work->character.skeleton->bones;
    mw_index nearest = MW_NONE;
    double least = HUGE_VAL;
    for (size_t i = 0; i < work->joint_limits[node->geometry]; i++) {
        const mw_index other = mwi_map_get(&work->character.bones, skin->joints[i]);
        const double distance =
            mwi_length(mwi_sub(mwi_vec3_load(bones[other].head), mwi_vec3_load(bones[bone].head)));

        /* Rounding must not decide between a left and a right. */
        if (nearest == MW_NONE || distance < least * (1 - 1e-5)) {
            nearest = other;
            least = distance;
        }
    }
    return nearest;
}

/* A bone moves with its ancestors, so the nearest of those is the best stand-in. */
static void find_stand_ins(const reweighting *work) {
    const mw_skeleton *skeleton = work->character.skeleton;
    for (size_t i = 0; i < skeleton->count; i++) {
        const mw_index bone = skeleton->order[i];
        const mw_index parent = skeleton->bones[bone].parent;
        const mw_index inherited = parent != MW_NONE ? work->stand_ins[parent] : MW_NONE;
        work->stand_ins[bone] = work->joints[bone] != MW_NONE ? bone : inherited;
    }
}

static void restrict_piece(const reweighting *work, const mwi_figure_node *piece) {
    find_stand_ins(work);
    for (size_t vertex = piece->first_vertex; vertex < piece->end_vertex; vertex++) {
        mwi_influence *row = mwi_weight_row(&work->table, vertex);
        bool moved = false;
        for (size_t k = 0; k < work->table.slots && row[k].weight > 0; k++) {
            mw_index *stand_in = &work->stand_ins[row[k].joint];
            if (*stand_in == MW_NONE) {
                *stand_in = nearest_listed(work, piece, row[k].joint);
            }
            moved |= *stand_in != row[k].joint;
            row[k].joint = *stand_in;
        }
        work->rigging->report.restricted_vertices += moved;
    }
}

static void keep_common(mwi_influence *row, const mwi_influence *other, size_t slots) {
    for (size_t k = 0; k < slots; k++) {
        row[k].weight = mwi_influences_have(other, slots, row[k].joint) ? row[k].weight : 0;
    }
}

/* Where meshes with different skins meet, only the bones that all of them follow keep their weight,
 * so that the seam does not open. Writing rescales what is left. */
static bool close_seams(const reweighting *work) {
    mwi_job *job = work->rigging->job;
    const mwi_surface *surface = &work->character.figure.surface;
    const mwi_weight_table *table = &work->table;
    const size_t row_size = table->slots * sizeof(mwi_influence);
    uint32_t *leaders = mwi_surface_weld(job, surface, mwi_surface_step(surface, SEAM_SHARE));
    mwi_weight_table common = *table;
    common.entries = leaders != NULL ? mwi_alloc(job, table->vertex_count, row_size) : NULL;
    if (common.entries != NULL) {
        memcpy(common.entries, table->entries, table->vertex_count * row_size);
        for (size_t i = 0; i < table->vertex_count; i++) {
            keep_common(mwi_weight_row(&common, leaders[i]), mwi_weight_row(table, i),
                        table->slots);
        }
        for (size_t i = 0; i < table->vertex_count; i++) {
            if (mwi_influences_total(mwi_weight_row(&common, leaders[i]), table->slots) != 0) {
                memcpy(mwi_weight_row(table, i), mwi_weight_row(&common, leaders[i]), row_size);
            }
        }
    }
    mwi_free(job->ctx, common.entries);
    mwi_free(job->ctx, leaders);
    return mwi_ok(job);
}

static bool write_character(const reweighting *work) {
    const mwi_figure *figure = &work->character.figure;
    const uint64_t restricted = work->rigging->report.restricted_vertices;
    for (size_t i = 0; i < figure->pieces.count; i++) {
        if (!find_joints(work, &figure->pieces.items[i])) {
            restrict_piece(work, &figure->pieces.items[i]);
        }
    }
    bool sound = work->rigging->report.restricted_vertices == restricted || close_seams(work);
    for (size_t i = 0; sound && i < figure->pieces.count; i++) {
        const mwi_figure_node *piece = &figure->pieces.items[i];
        bool *done = &work->done[node_of(work, piece)->geometry];
        if (!*done) {
            *done = true;
            find_joints(work, piece);
            sound = mwi_rigging_write(work->rigging, figure, piece, &work->table, work->joints);
        }
    }
    return sound;
}

/* The copies in a crowd have skins of their own, and the first has done their geometries. */
static bool has_work(const reweighting *work) {
    const mwi_figure *figure = &work->character.figure;
    bool found = false;
    for (size_t i = 0; i < figure->pieces.count; i++) {
        found |= !work->done[node_of(work, &figure->pieces.items[i])->geometry];
    }
    return found;
}

static void reweight_character(reweighting *work, mw_index skin) {
    mwi_rigging *rigging = work->rigging;
    mwi_job *job = rigging->job;
    mwi_character *character = &work->character;
    if (mwi_character_gather(job, &work->cast, skin, character) && has_work(work) &&
        mwi_character_build(job, &work->cast, character) &&
        character->figure.surface.vertex_count > 0 &&
        mwi_rigging_add_bones(rigging, character->skeleton) &&
        mwi_compute_weights(job, &character->figure.surface, character->skeleton, &rigging->opts,
                            &work->table, &rigging->report.weights)) {
        work->joints = mwi_alloc(job, character->joints.count, 2 * sizeof(mw_index));
        if (work->joints != NULL) {
            work->stand_ins = work->joints + character->joints.count;
            write_character(work);
        }
        mwi_free(job->ctx, work->joints);
    }
    mwi_free(job->ctx, work->table.entries);
    work->table = (mwi_weight_table){0};
    mwi_character_free(job->ctx, character);
}

static void find_joint_limits(const reweighting *work) {
    const mw_scene *scene = work->cast.scene;
    for (size_t i = 0; i < scene->geometries.count; i++) {
        work->joint_limits[i] = UINT16_MAX + 1;
    }
    for (size_t i = 0; i < scene->nodes.count; i++) {
        const mw_node *node = &scene->nodes.items[i];
        if (mwi_node_is_skinned(scene, node)) {
            size_t *limit = &work->joint_limits[node->geometry];
            *limit = mwi_min(*limit, scene->skins.items[node->skin].joint_count);
        }
    }
}

bool mwi_reweight(mwi_rigging *rigging) {
    mwi_job *job = rigging->job;
    const mw_scene *scene = rigging->source;
    reweighting work = {.rigging = rigging,
                        .done = mwi_alloc_zeroed(job, scene->geometries.count, sizeof(bool)),
                        .joint_limits = mwi_alloc(job, scene->geometries.count, sizeof(size_t))};
    if (work.done != NULL && work.joint_limits != NULL && mwi_cast_create(job, scene, &work.cast)) {
        find_joint_limits(&work);
        for (mw_index skin = 0; skin < scene->skins.count && mwi_ok(job); skin++) {
            if (!work.cast.taken[skin] && work.cast.users.first[skin] != MW_NONE) {
                reweight_character(&work, skin);
            }
        }
    }
    mwi_cast_free(job->ctx, &work.cast);
    mwi_free(job->ctx, work.joint_limits);
    mwi_free(job->ctx, work.done);
    return rigging->report.characters > 0
               ? mwi_ok(job)
               : mwi_fail(job, MW_ERROR_ARGUMENT,
                          "it has no skinned mesh, so give it a skeleton with --skeleton");
}
