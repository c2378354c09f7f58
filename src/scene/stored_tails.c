/* Reads and writes the tail in a joint's extras. */
#include "scene/stored_tails.h"

#include "base/json_writer.h"

#define TAIL_KEY "boneTail"

static mwi_json_value *member_of(const mwi_json *json, mwi_json_value *object, const char *key) {
    return object != NULL && object->type == MWI_JSON_OBJECT ? mwi_json_peek(json, object, key)
                                                             : NULL;
}

static bool is_point(mwi_json_value *value) {
    bool valid = value != NULL && value->type == MWI_JSON_ARRAY && value->size == 3;
    for (size_t i = 1; valid && i <= 3; i++) {
        valid = value[i].type == MWI_JSON_NUMBER;
    }
    return valid;
}

bool mwi_node_read_tail(mwi_job *job, const mw_node *node, mwi_vec3 *tail) {
    if (node->json == NULL || strstr(node->json, TAIL_KEY) == NULL) {
        return false;
    }
    mwi_job trial = mwi_job_trial(job);
    mwi_json json = {0};
    mwi_json_value *root = mwi_json_parse(&trial, &json, node->json, strlen(node->json), 0);
    mwi_json_value *value = member_of(&json, member_of(&json, root, "extras"), TAIL_KEY);
    double point[3] = {0, 0, 0};
    const bool found =
        is_point(value) && mwi_json_doubles(&json, value, point, 3) && mwi_ok(&trial);
    *tail = mwi_vec3_load(point);
    mwi_json_free(&json);
    mwi_job_abandon(job, &trial);
    return found;
}

bool mwi_node_store_tail(mwi_job *job, mw_scene *scene, mw_index node, mwi_vec3 tail) {
    double point[3];
    mwi_vec3_store(point, tail);
    for (size_t i = 0; i < 3; i++) {
        point[i] = fabs(point[i]) > 1e-12 * mwi_length(tail) ? point[i] : 0; /* rounding noise */
    }
    mwi_json_writer writer;
    mwi_json_writer_init(&writer, job, false);
    mwi_json_open_merged(&writer, NULL, scene->nodes.items[node].json);
    mwi_json_open_object(&writer, "extras");
    mwi_json_put_doubles(&writer, TAIL_KEY, point, 3);
    mwi_json_close_many(&writer, 2);
    scene->nodes.items[node].json =
        mwi_arena_string(job, scene->arena, mwi_text_string(&writer.text));
    mwi_json_writer_free(&writer);
    return mwi_ok(job);
}
