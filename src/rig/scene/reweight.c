/* New weights for a scene's own skins, which stay as they are. A mesh can name only the joints that
 * its skin lists, so weight on any other bone of its character moves to one of those. */
#include "rig/scene/rigging.h"

#define SEAM_TOLERANCE 1e-6 /* of the mesh's size, within which vertices are welded */

typedef struct reweight_context {
    mwi_rigging *rigging;
    mwi_skin_graph graph;
    bool *done;           /* for each geometry */
    size_t *joint_limits; /* for each geometry, the length of the shortest skin that moves it */

    mwi_character character;
    mwi_weight_table table;
    mw_index *joints;      /* for each bone, its index in the current skin, or MW_NONE */
    mw_index *substitutes; /* for each bone, the one in that skin that takes its weight */
} reweight_context;

static const mw_node *node_of(const reweight_context *work, const mwi_submesh *submesh) {
    return &work->graph.scene->nodes.items[submesh->node];
}

/* Fills in `joints`, and returns whether the submesh's skin lists every bone. */
static bool find_joints(const reweight_context *work, const mwi_submesh *submesh) {
    const mw_node *node = node_of(work, submesh);
    const mw_skin *skin = &work->graph.scene->skins.items[node->skin];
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

static mw_index nearest_listed(const reweight_context *work, const mwi_submesh *submesh,
                               mw_index bone) {
    const mw_node *node = node_of(work, submesh);
    const mw_skin *skin = &work->graph.scene->skins.items[node->skin];
    const mw_bone *bones = work->character.skeleton->bones;
    mw_index nearest = MW_NONE;
    double least = HUGE_VAL;
    for (size_t i = 0; i < work->joint_limits[node->geometry]; i++) {
        const mw_index other = mwi_map_get(&work->character.bones, skin->joints[i]);
        const double distance =
            mwi_length(mwi_sub(mwi_vec3_load(bones[other].head), mwi_vec3_load(bones[bone].head)));

        /* Rounding must not decide between a left bone and its right counterpart. */
        if (nearest == MW_NONE || distance < least * (1 - 1e-5)) {
            nearest = other;
            least = distance;
        }
    }
    return nearest;
}

/* A bone moves with its ancestors, so the nearest ancestor is the best substitute. */
static void find_substitutes(const reweight_context *work) {
    const mw_skeleton *skeleton = work->character.skeleton;
    for (size_t i = 0; i < skeleton->count; i++) {
        const mw_index bone = skeleton->order[i];
        const mw_index parent = skeleton->bones[bone].parent;
        const mw_index inherited = parent != MW_NONE ? work->substitutes[parent] : MW_NONE;
        work->substitutes[bone] = work->joints[bone] != MW_NONE ? bone : inherited;
    }
}

static void restrict_submesh(const reweight_context *work, const mwi_submesh *submesh) {
    find_substitutes(work);
    for (size_t vertex = submesh->first_vertex; vertex < submesh->end_vertex; vertex++) {
        mwi_influence *row = mwi_table_row(&work->table, vertex);
        bool moved = false;
        for (size_t k = 0; k < work->table.slots && row[k].weight > 0; k++) {
            mw_index *substitute = &work->substitutes[row[k].joint];
            if (*substitute == MW_NONE) {
                *substitute = nearest_listed(work, submesh, row[k].joint);
            }
            moved |= *substitute != row[k].joint;
            row[k].joint = *substitute;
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
static bool close_seams(const reweight_context *work) {
    mwi_job *job = work->rigging->job;
    const mwi_surface *surface = &work->character.merged.surface;
    const mwi_weight_table *table = &work->table;
    const size_t row_size = table->slots * sizeof(mwi_influence);
    uint32_t *welded = mwi_surface_weld(job, surface, mwi_surface_step(surface, SEAM_TOLERANCE));
    mwi_weight_table common = *table;
    common.entries = welded != NULL ? mwi_alloc(job, table->vertex_count, row_size) : NULL;
    if (common.entries != NULL) {
        memcpy(common.entries, table->entries, table->vertex_count * row_size);
        for (size_t i = 0; i < table->vertex_count; i++) {
            keep_common(mwi_table_row(&common, welded[i]), mwi_table_row(table, i), table->slots);
        }
        for (size_t i = 0; i < table->vertex_count; i++) {
            if (mwi_influences_total(mwi_table_row(&common, welded[i]), table->slots) != 0) {
                memcpy(mwi_table_row(table, i), mwi_table_row(&common, welded[i]), row_size);
            }
        }
    }
    mwi_free(job->ctx, common.entries);
    mwi_free(job->ctx, welded);
    return mwi_ok(job);
}

static bool write_character(const reweight_context *work) {
    const mwi_merged_mesh *merged = &work->character.merged;
    const uint64_t restricted = work->rigging->report.restricted_vertices;
    for (size_t i = 0; i < merged->submeshes.count; i++) {
        if (!find_joints(work, &merged->submeshes.items[i])) {
            restrict_submesh(work, &merged->submeshes.items[i]);
        }
    }
    bool ok = work->rigging->report.restricted_vertices == restricted || close_seams(work);
    for (size_t i = 0; ok && i < merged->submeshes.count; i++) {
        const mwi_submesh *submesh = &merged->submeshes.items[i];
        bool *done = &work->done[node_of(work, submesh)->geometry];
        if (!*done) {
            *done = true;
            find_joints(work, submesh);
            ok = mwi_rigging_write(work->rigging, merged, submesh, &work->table, work->joints);
        }
    }
    return ok;
}

/* False if every geometry is done, as for copies of a character that have their own skins. */
static bool has_work(const reweight_context *work) {
    const mwi_merged_mesh *merged = &work->character.merged;
    bool found = false;
    for (size_t i = 0; i < merged->submeshes.count; i++) {
        found |= !work->done[node_of(work, &merged->submeshes.items[i])->geometry];
    }
    return found;
}

static void reweight_character(reweight_context *work, mw_index skin) {
    mwi_rigging *rigging = work->rigging;
    mwi_job *job = rigging->job;
    mwi_character *character = &work->character;
    if (mwi_character_gather(job, &work->graph, skin, character) && has_work(work) &&
        mwi_character_build(job, &work->graph, character) &&
        character->merged.surface.vertex_count > 0 &&
        mwi_rigging_add_bones(rigging, character->skeleton) &&
        mwi_compute_weights(job, &character->merged.surface, character->skeleton, &rigging->opts,
                            &work->table, &rigging->report.weights)) {
        work->joints = mwi_alloc(job, character->joints.count, 2 * sizeof(mw_index));
        if (work->joints != NULL) {
            work->substitutes = work->joints + character->joints.count;
            write_character(work);
        }
        mwi_free(job->ctx, work->joints);
    }
    mwi_free(job->ctx, work->table.entries);
    work->table = (mwi_weight_table){0};
    mwi_character_free(job->ctx, character);
}

static void find_joint_limits(const reweight_context *work) {
    const mw_scene *scene = work->graph.scene;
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
    reweight_context work = {.rigging = rigging,
                             .done = mwi_alloc_zeroed(job, scene->geometries.count, sizeof(bool)),
                             .joint_limits =
                                 mwi_alloc(job, scene->geometries.count, sizeof(size_t))};
    if (work.done != NULL && work.joint_limits != NULL &&
        mwi_skin_graph_create(job, scene, &work.graph)) {
        find_joint_limits(&work);
        for (mw_index skin = 0; skin < scene->skins.count && mwi_ok(job); skin++) {
            if (!work.graph.taken[skin] && work.graph.users.first[skin] != MW_NONE) {
                reweight_character(&work, skin);
            }
        }
    }
    mwi_skin_graph_free(job->ctx, &work.graph);
    mwi_free(job->ctx, work.joint_limits);
    mwi_free(job->ctx, work.done);
    return rigging->report.characters > 0
               ? mwi_ok(job)
               : mwi_fail(job, MW_ERROR_ARGUMENT,
                          "it has no skinned mesh, so give it a skeleton with --skeleton");
}
