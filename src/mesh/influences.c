#include "mesh/influences.h"

#include "base/threads.h"

#include <stdatomic.h>
#include <string.h>

enum {
    VERTICES_IN_TASK = 4096
};

size_t mwi_influence_slots(const mw_mesh *mesh) {
    return (size_t)4 * mw_mesh_attribute_count(mesh, MW_JOINTS);
}

size_t mwi_influences_insert(mwi_influence *list, size_t count, mwi_influence added) {
    size_t at = 0;
    while (at < count && list[at].joint < added.joint) {
        at++;
    }
    if (at < count && list[at].joint == added.joint) {
        list[at].weight += added.weight;
        return count;
    }
    memmove(list + at + 1, list + at, (count - at) * sizeof *list);
    list[at] = added;
    return count + 1;
}

size_t mwi_influences_read(const mw_mesh *mesh, size_t vertex, mwi_influence *out) {
    size_t count = 0;
    const mw_array *joint_set = NULL;
    for (uint32_t set = 0; (joint_set = mwi_mesh_array(mesh, MW_JOINTS, set)) != NULL; set++) {
        uint32_t joints[4];
        double weights[4];
        mwi_view_read_whole(&joint_set->view, vertex, 1, UINT32_MAX, joints);
        mwi_view_read(mesh->ctx, &mwi_mesh_array(mesh, MW_WEIGHTS, set)->view, vertex, 1, weights);
        for (size_t k = 0; k < 4; k++) {
            if (weights[k] != 0) {
                count = mwi_influences_insert(out, count, (mwi_influence){joints[k], weights[k]});
            }
        }
    }
    return count;
}

/* Keeps the valid influences, largest weight first. Ties go to the lower joint index. */
static size_t sort_by_weight(mwi_influence *list, size_t count, uint32_t joint_count) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        const mwi_influence next = list[i];
        if (next.weight <= 0 || next.joint >= joint_count) {
            continue;
        }
        size_t at = kept++;
        for (; at > 0 && list[at - 1].weight < next.weight; at--) {
            list[at] = list[at - 1];
        }
        list[at] = next;
    }
    return kept;
}

size_t mwi_influences_apply_rules(mwi_influence *list, size_t count,
                                  const mwi_influence_rules *rules,
                                  mwi_influence_changes *changes) {
    count = sort_by_weight(list, count, rules->joint_count);
    changes->shortened += count > rules->most;
    count = mwi_min(count, rules->most);
    double total = 0;
    for (size_t i = 0; i < count; i++) {
        total += list[i].weight;
    }
    if (total <= MWI_NO_WEIGHT) {
        changes->weightless++;
        list[0] = (mwi_influence){rules->neutral_joint, 1};
        return rules->neutral_joint != MW_NONE;
    }
    for (size_t i = 0; i < count; i++) {
        list[i].weight /= total;
    }
    return count;
}

static bool put_new_sets(mwi_job *job, mw_mesh *mesh, uint32_t set_count) {
    for (uint32_t set = 0; set < set_count; set++) {
        for (mw_attribute attribute = MW_JOINTS; attribute <= MW_WEIGHTS; attribute++) {
            const mw_type type = attribute == MW_JOINTS ? MW_U16 : MW_F64;
            mw_array *array = mwi_array_create(job, type, 4, mesh->vertex_count);
            if (!mwi_streams_put(job, &mesh->streams, attribute, set, array)) {
                return false;
            }
        }
    }
    return true;
}

static void store_vertex(const mw_mesh *mesh, size_t vertex, const mwi_influence *list,
                         size_t count) {
    for (size_t i = 0; i < mesh->streams.count; i++) {
        const mwi_stream *stream = &mesh->streams.items[i];
        const size_t first = (size_t)4 * stream->set;
        if (stream->attribute == MW_JOINTS) {
            uint16_t *joints = (uint16_t *)mwi_array_data(stream->array) + 4 * vertex;
            for (size_t k = 0; k < 4; k++) {
                joints[k] = (uint16_t)(first + k < count ? list[first + k].joint : 0);
            }
        } else if (stream->attribute == MW_WEIGHTS) {
            double *weights = (double *)mwi_array_data(stream->array) + 4 * vertex;
            for (size_t k = 0; k < 4; k++) {
                weights[k] = first + k < count ? list[first + k].weight : 0;
            }
        }
    }
}

typedef struct influence_writer {
    const mw_mesh *mesh;
    const mwi_influence_source *source;
    const mwi_influence_rules *rules;
    atomic_size_t shortened;
    atomic_size_t weightless;
} influence_writer;

static bool write_vertices(mwi_job *job, void *data, size_t task) {
    influence_writer *work = data;
    const mwi_influence_source *source = work->source;
    mwi_influence *list = mwi_alloc(job, source->slots, sizeof *list);
    if (list == NULL) {
        return false;
    }
    mwi_influence_changes changes = {0};
    const size_t end = mwi_min((task + 1) * VERTICES_IN_TASK, work->mesh->vertex_count);
    for (size_t vertex = task * VERTICES_IN_TASK; vertex < end; vertex++) {
        const size_t count = source->read(source->data, vertex, list);
        store_vertex(work->mesh, vertex, list,
                     mwi_influences_apply_rules(list, count, work->rules, &changes));
    }
    atomic_fetch_add_explicit(&work->shortened, changes.shortened, memory_order_relaxed);
    atomic_fetch_add_explicit(&work->weightless, changes.weightless, memory_order_relaxed);
    mwi_free(job->ctx, list);
    return true;
}

static bool narrow_joints(mwi_job *job, mw_mesh *mesh) {
    mw_array *joints = NULL;
    for (uint32_t set = 0; (joints = mwi_mesh_array(mesh, MW_JOINTS, set)) != NULL; set++) {
        if (mwi_array_highest(joints) <= UINT8_MAX &&
            !mwi_streams_put(job, &mesh->streams, MW_JOINTS, set,
                             mwi_array_convert(job, joints, MW_U8))) {
            return false;
        }
    }
    return true;
}

bool mwi_influences_write(mwi_job *job, mw_mesh *mesh, const mwi_influence_source *source,
                          const mwi_influence_rules *rules, mwi_influence_changes *changes) {
    const uint32_t set_count = (uint32_t)((mwi_min(source->slots, rules->most) + 3) / 4);
    if (!put_new_sets(job, mesh, set_count)) {
        return false;
    }
    mwi_mesh_remove(mesh, MW_JOINTS, set_count);
    mwi_mesh_remove(mesh, MW_WEIGHTS, set_count);
    influence_writer work = {mesh, source, rules, 0, 0};
    const size_t tasks = (mesh->vertex_count + VERTICES_IN_TASK - 1) / VERTICES_IN_TASK;
    const bool written =
        mwi_parallel_tasks(job, NULL, set_count > 0 ? tasks : 0, write_vertices, &work);
    changes->shortened += work.shortened;
    changes->weightless += work.weightless;
    return written && narrow_joints(job, mesh);
}

static size_t read_from_mesh(const void *mesh, size_t vertex, mwi_influence *out) {
    return mwi_influences_read(mesh, vertex, out);
}

mwi_influence_source mwi_influences_of(const mw_mesh *mesh) {
    return (mwi_influence_source){read_from_mesh, mesh, mwi_influence_slots(mesh)};
}

bool mwi_influences_rewrite(mwi_job *job, mw_mesh *mesh, const mwi_influence_rules *rules,
                            mwi_influence_changes *changes) {
    mw_mesh *before = mwi_mesh_copy(job, mesh);
    if (before == NULL) {
        return false;
    }
    const mwi_influence_source source = mwi_influences_of(before);
    const bool written = mwi_influences_write(job, mesh, &source, rules, changes);
    mw_mesh_release(before);
    return written;
}

static bool find_bad_joint_in_set(const mw_mesh *mesh, size_t joint_count, mwi_bad_joint *bad) {
    mw_array *joint_set = mwi_mesh_array(mesh, MW_JOINTS, bad->set);
    const mw_array *weight_set = mwi_mesh_array(mesh, MW_WEIGHTS, bad->set);
    if (mwi_array_highest(joint_set) < (double)joint_count) {
        return false;
    }
    for (bad->vertex = 0; bad->vertex < mesh->vertex_count; bad->vertex++) {
        uint32_t joints[4];
        double weights[4];
        mwi_view_read_whole(&joint_set->view, bad->vertex, 1, UINT32_MAX, joints);
        mwi_view_read(mesh->ctx, &weight_set->view, bad->vertex, 1, weights);
        for (size_t k = 0; k < 4; k++) {
            if (joints[k] >= joint_count && weights[k] != 0) {
                bad->joint = joints[k];
                return true;
            }
        }
    }
    return false;
}

bool mwi_influences_find_bad_joint(const mw_mesh *mesh, size_t joint_count, mwi_bad_joint *bad) {
    const uint32_t sets = mw_mesh_attribute_count(mesh, MW_JOINTS);
    for (bad->set = 0; bad->set < sets; bad->set++) {
        if (find_bad_joint_in_set(mesh, joint_count, bad)) {
            return true;
        }
    }
    return false;
}
