/* What a scene can be posed with: its morph targets and its bones. */
#include "view/routes.h"

#include <stdlib.h>
#include <string.h>

typedef struct target {
    const char *name; /* or NULL, and then it goes by its number */
    size_t number;
    size_t order;
    double weight;
} target;

static int compare_orders(const void *left, const void *right) {
    const target *a = left;
    const target *b = right;
    return (a->order > b->order) - (a->order < b->order);
}

static int compare_names(const target *a, const target *b) {
    if (a->name != NULL && b->name != NULL) {
        return strcmp(a->name, b->name);
    }
    if (a->name != NULL || b->name != NULL) {
        return a->name != NULL ? -1 : 1;
    }
    return (a->number > b->number) - (a->number < b->number);
}

static int compare_targets(const void *a, const void *b) {
    const int by_name = compare_names(a, b);
    return by_name != 0 ? by_name : compare_orders(a, b);
}

static bool add_targets(const mw_node *node, const mw_geometry *geometry, view_buffer *list) {
    const double *weights = node->weights != NULL ? node->weights : geometry->weights;
    for (size_t i = 0; i < geometry->target_count; i++) {
        target *added = view_buffer_extend(list, sizeof *added);
        if (added == NULL) {
            return false;
        }
        *added = (target){geometry->target_names != NULL ? geometry->target_names[i] : NULL, i,
                          list->size, weights != NULL ? weights[i] : 0};
    }
    return true;
}

/* Targets of one name move together, so each name comes once. */
void view_print_morphs(view_call *call, const mw_scene *scene) {
    view_buffer list = {0};
    for (mw_index i = 0; i < mw_scene_count(scene, MW_NODES); i++) {
        const mw_node *node = mw_scene_node(scene, i);
        const mw_geometry *geometry = mw_scene_geometry(scene, node->geometry);
        if (geometry != NULL && !add_targets(node, geometry, &list)) {
            view_fail_for_memory(call);
        }
    }
    target *targets = (target *)list.bytes;
    size_t count = 0;
    cli_sort(targets, list.size / sizeof *targets, sizeof *targets, compare_targets);
    for (size_t i = 0; i < list.size / sizeof *targets; i++) {
        if (count == 0 || compare_names(&targets[count - 1], &targets[i]) != 0) {
            targets[count++] = targets[i];
        }
    }
    cli_sort(targets, count, sizeof *targets, compare_orders);
    fputs(", \"morphs\": [", call->json);
    for (size_t i = 0; i < count; i++) {
        char number[24];
        snprintf(number, sizeof number, "%zu", targets[i].number);
        cli_print_string(call->json, i > 0 ? ", {\"name\": " : "{\"name\": ",
                         targets[i].name != NULL ? targets[i].name : number);
        cli_print_number(call->json, ", \"weight\": ", targets[i].weight);
        fputc('}', call->json);
    }
    fputc(']', call->json);
    free(targets);
}

typedef struct joint {
    bool is_joint;
    double tail[3];
} joint;

/* A skin whose bind pose is singular has no tails, and is shown all the same. */
static void add_joints(view_call *call, const mw_scene *scene, mw_index index, joint *joints) {
    const mw_skin *skin = mw_scene_skin(scene, index);
    bool has_new = false;
    for (size_t i = 0; i < skin->joint_count; i++) {
        has_new |= !joints[skin->joints[i]].is_joint;
    }
    double *tails = has_new ? view_alloc(call, skin->joint_count, sizeof joints->tail) : NULL;
    if (tails != NULL) {
        mw_scene_read_tails(scene, index, tails, NULL);
        for (size_t i = 0; i < skin->joint_count; i++) {
            joints[skin->joints[i]].is_joint = true;
            memcpy(joints[skin->joints[i]].tail, tails + 3 * i, sizeof joints->tail);
        }
    }
    free(tails);
}

static mw_index joint_above(const mw_scene *scene, const joint *joints, mw_index node) {
    do {
        node = mw_scene_node(scene, node)->parent;
    } while (node != MW_NONE && !joints[node].is_joint);
    return node;
}

void view_print_bones(view_call *call, const mw_scene *scene) {
    const size_t count = mw_scene_count(scene, MW_NODES);
    joint *joints = view_alloc(call, count, sizeof *joints);
    for (mw_index i = 0; joints != NULL && i < mw_scene_count(scene, MW_SKINS); i++) {
        add_joints(call, scene, i, joints);
    }
    const char *comma = "";
    fputs(", \"bones\": [", call->json);
    for (mw_index i = 0; joints != NULL && i < count; i++) {
        if (joints[i].is_joint) {
            fprintf(call->json, "%s{\"node\": %u", comma, i);
            cli_print_index(call->json, ", \"parent\": ", joint_above(scene, joints, i));
            cli_print_numbers(call->json, ", \"tail\": ", joints[i].tail, 3);
            fputc('}', call->json);
            comma = ", ";
        }
    }
    fputc(']', call->json);
    free(joints);
}
