/* The document's long lists, written in pieces on all threads. */
#include "base/threads.h"
#include "formats/gltf/write/writer.h"

enum {
    ELEMENTS_IN_PIECE = 512
};

typedef struct piece {
    mwi_text text;
    size_t count;
    mwi_gltf_names opened;
} piece;

typedef struct list {
    const mwi_gltf_writer *whole;
    mwi_gltf_element_writer *write;
    size_t count;
    piece *pieces;
} list;

static bool write_piece(mwi_job *job, void *data, size_t index) {
    const list *work = data;
    const mwi_gltf_writer *whole = work->whole;
    mwi_gltf_writer w = {.scene = whole->scene, .plan = whole->plan};
    mwi_json_writer_init(&w.json, job, whole->json.indented);
    w.json.depth = whole->json.depth;
    const size_t end = mwi_min((index + 1) * ELEMENTS_IN_PIECE, work->count);
    for (size_t i = index * ELEMENTS_IN_PIECE; i < end; i++) {
        work->write(&w, i);
    }
    work->pieces[index] = (piece){w.json.text, w.json.levels[w.json.depth].count, w.opened};
    w.json.text = mwi_text_begin(job);
    mwi_json_writer_free(&w.json);
    return mwi_ok(job);
}

static void join_piece(mwi_gltf_writer *w, piece *part) {
    mwi_json_put_elements(&w->json, &part->text, part->count);
    for (size_t i = 0; i < part->opened.count; i++) {
        mwi_gltf_note_extension(w, part->opened.items[i]);
    }

    /* The job that the piece was written with has ended. */
    part->text.job = w->json.text.job;
    mwi_text_free(&part->text);
    mwi_free(w->scene->ctx, part->opened.items);
}

void mwi_gltf_write_list(mwi_gltf_writer *w, const char *key, size_t count,
                         mwi_gltf_element_writer *write) {
    mwi_job *job = w->json.text.job;
    const size_t piece_count = (count + ELEMENTS_IN_PIECE - 1) / ELEMENTS_IN_PIECE;
    list work = {w, write, count, mwi_alloc_zeroed(job, piece_count, sizeof(piece))};
    mwi_json_maybe_array(&w->json, key);
    mwi_parallel_tasks(job, NULL, piece_count, write_piece, &work);
    for (size_t i = 0; work.pieces != NULL && i < piece_count; i++) {
        join_piece(w, &work.pieces[i]);
    }
    mwi_json_close(&w->json);
    mwi_free(job->ctx, work.pieces);
}
