#include "scene/document_json.h"

#include "base/json.h"

typedef struct merging {
    mwi_json ours;
    mwi_json theirs;
    mwi_arena *arena;
    mwi_text out;
} merging;

static bool same_value(const merging *work, const mwi_json_value *a, const mwi_json_value *b) {
    bool same = a->span == b->span;
    for (size_t i = 0; same && i < a->span; i++) {
        same = a[i].type == b[i].type && a[i].size == b[i].size &&
               (a[i].type >= MWI_JSON_ARRAY ||
                memcmp(work->ours.text + a[i].offset, work->theirs.text + b[i].offset, a[i].size) ==
                    0);
    }
    return same;
}

/* Every member is followed by a comma, and the last comma is taken back. */
static void put_unread(merging *work, const mwi_json *json, mwi_json_value *object) {
    const size_t before = work->out.bytes.count;
    mwi_json_copy_unread(json, object, &work->out);
    mwi_text_put(&work->out, work->out.bytes.count > before ? "," : "");
}

static void put_key(merging *work, const mwi_json_value *key) {
    mwi_text_add(&work->out, work->ours.text + key->offset - 1, key->size + 2);
    mwi_text_char(&work->out, ':');
}

static void join_strings(merging *work, const mwi_json_value *a, const mwi_json_value *b) {
    mwi_text_add(&work->out, work->ours.text + a->offset - 1, a->size + 1);
    mwi_text_put(&work->out, "; ");
    mwi_text_add(&work->out, work->theirs.text + b->offset, b->size + 1);
}

/* The parser's nesting limit bounds the recursion. */
static void merge_objects(merging *work, mwi_json_value *ours, mwi_json_value *theirs) {
    mwi_job *job = work->out.job;
    mwi_text_char(&work->out, '{');
    const size_t start = work->out.bytes.count;
    MWI_JSON_EACH_KEY (key, ours) {
        const char *name = mwi_json_string(&work->ours, key, work->arena);
        mwi_json_value *a = key + 1;
        mwi_json_value *b = name != NULL ? mwi_json_take(&work->theirs, theirs, name) : NULL;
        if (b == NULL || same_value(work, a, b)) {
            continue;
        }
        const bool objects = a->type == MWI_JSON_OBJECT && b->type == MWI_JSON_OBJECT;
        const bool notices = a->type == MWI_JSON_STRING && b->type == MWI_JSON_STRING &&
                             strcmp(name, "copyright") == 0;
        if (!objects && !notices) {
            mwi_warn(job, "data-dropped",
                     "both documents have a member \"%.80s\", and this one's was left out", name);
            continue;
        }
        put_key(work, key);
        if (objects) {
            merge_objects(work, a, b);
        } else {
            join_strings(work, a, b);
        }
        mwi_text_char(&work->out, ',');
        a->use = MWI_JSON_TAKEN;
    }
    put_unread(work, &work->ours, ours);
    put_unread(work, &work->theirs, theirs);
    work->out.bytes.count -= work->out.bytes.count > start;
    mwi_text_char(&work->out, '}');
}

const char *mwi_merge_document_json(mwi_job *job, mwi_arena *arena, const char *ours,
                                    const char *theirs) {
    if (ours == NULL || theirs == NULL) {
        return ours != NULL ? ours : theirs;
    }
    merging work = {.arena = arena, .out = mwi_text_begin(job)};
    mwi_json_value *a = mwi_json_parse(job, &work.ours, ours, strlen(ours), 0);
    mwi_json_value *b = mwi_json_parse(job, &work.theirs, theirs, strlen(theirs), 0);
    if (a != NULL && b != NULL) {
        merge_objects(&work, a, b);
    }
    const char *merged = mwi_arena_string(job, arena, mwi_text_string(&work.out));
    mwi_text_free(&work.out);
    mwi_json_free(&work.ours);
    mwi_json_free(&work.theirs);
    return merged;
}
