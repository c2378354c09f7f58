/* Deduplication by hashing, with a full comparison of each match. */
#include "optimize/tidy/tidy.h"

#include "base/map.h"
#include "base/sizes.h"
#include "base/threads.h"

enum {
    SAMPLES = 8, /* elements that tell most arrays of one shape apart */
    RUN_BYTES = 4096,
    ARRAY_GRAIN = 8
};

void mwi_serialize_doubles(mwi_text *out, const double *values, size_t count) {
    mwi_serialize_number(out, values != NULL ? count : 0);
    if (values != NULL) {
        mwi_text_add(out, values, count * sizeof *values);
    }
}

void mwi_serialize_text(mwi_text *out, const char *text) {
    mwi_text_char(out, text != NULL ? '+' : '-');
    if (text != NULL) {
        mwi_text_add(out, text, strlen(text) + 1);
    }
}

typedef struct keys {
    mwi_text text;
    size_t *starts; /* of each thing's, and then the end */
    mwi_map by_hash;
} keys;

/* A key may hold addresses, so no result may depend on whether two hashes collide. */
static mw_index find_or_add(mwi_job *job, keys *all, mw_index index) {
    const char *bytes = all->text.bytes.items;
    const size_t start = all->starts[index];
    const size_t size = all->starts[index + 1] - start;
    for (uint64_t key = mwi_hash_bytes(bytes + start, size);; key++) {
        const mw_index other = mwi_map_get(&all->by_hash, key);
        if (other == MW_NONE) {
            mwi_map_set(job, &all->by_hash, key, index);
            return index;
        }
        if (all->starts[other + 1] - all->starts[other] == size &&
            memcmp(bytes + all->starts[other], bytes + start, size) == 0) {
            return other;
        }
    }
}

mw_index *mwi_find_originals(mwi_job *job, const void *things, size_t count,
                             mwi_serializer *serialize) {
    keys all = {mwi_text_begin(job), mwi_alloc_zeroed(job, count + 1, sizeof(size_t)), {0}};
    mw_index *originals = mwi_alloc(job, count, sizeof *originals);
    for (mw_index i = 0; i < count && mwi_ok(job); i++) {
        serialize(&all.text, things, i);
        all.starts[i + 1] = all.text.bytes.count;
        originals[i] = mwi_ok(job) ? find_or_add(job, &all, i) : i;
    }
    mwi_text_free(&all.text);
    mwi_free(job->ctx, all.starts);
    mwi_map_free(job->ctx, &all.by_hash);
    if (!mwi_ok(job)) {
        mwi_free(job->ctx, originals);
        return NULL;
    }
    return originals;
}

static void serialize_shape_and_samples(mwi_text *out, const void *arrays, size_t index) {
    const mw_array *array = ((mw_array *const *)arrays)[index];
    const mw_view *view = &array->view;
    const uint8_t form[] = {(uint8_t)view->type, (uint8_t)view->components, view->normalized,
                            (uint8_t)array->columns, (uint8_t)array->bits};
    mwi_text_add(out, form, sizeof form);
    mwi_serialize_number(out, view->count);
    const size_t samples = mwi_min(SAMPLES, view->count);
    for (size_t i = 0; i < samples; i++) {
        const size_t element = mwi_size_share(view->count, 2 * i + 1, 2 * samples);
        mwi_text_add(out, mwi_view_at(view, element), mwi_view_element_size(view));
    }
}

/* Packed elements from `first` on, as many as fit in `scratch`. Sets `*size` to their bytes. */
static const void *read_run(const mw_view *view, size_t first, char *scratch, size_t *size) {
    const size_t element_size = mwi_view_element_size(view);
    const size_t count = mwi_min(RUN_BYTES / element_size, view->count - first);
    *size = count * element_size;
    if (mwi_view_is_packed(view)) {
        return mwi_view_at(view, first);
    }
    mwi_view_gather(view, first, count, scratch, element_size);
    return scratch;
}

static bool same_contents(const mw_view *a, const mw_view *b) {
    char scratch[2][RUN_BYTES];
    size_t size = 0;
    for (size_t first = 0; first < a->count; first += size / mwi_view_element_size(a)) {
        const void *ours = read_run(a, first, scratch[0], &size);
        const void *theirs = read_run(b, first, scratch[1], &size);
        if (memcmp(ours, theirs, size) != 0) {
            return false;
        }
    }
    return true;
}

static uint64_t hash_contents(const mw_view *view, uint64_t hash) {
    char scratch[RUN_BYTES];
    size_t size = 0;
    for (size_t first = 0; first < view->count; first += size / mwi_view_element_size(view)) {
        const void *run = read_run(view, first, scratch, &size);
        hash = mwi_hash_mix(hash, mwi_hash_bytes(run, size));
    }
    return hash;
}

typedef struct doubt {
    uint64_t hash;  /* of an array that differs from its guess */
    mw_index guess; /* which has its shape */
    bool open;
} doubt;

typedef struct comparison {
    mw_array *const *arrays;
    mw_index *originals;
    doubt *doubts;
} comparison;

static void confirm_or_hash(void *data, size_t begin, size_t end) {
    const comparison *work = data;
    for (size_t i = begin; i < end; i++) {
        const mw_view *view = &work->arrays[i]->view;
        const mw_index guess = work->originals[i];
        if (guess != i && !same_contents(view, &work->arrays[guess]->view)) {
            work->doubts[i] = (doubt){hash_contents(view, guess), guess, true};
        }
    }
}

static void match_by_hash(mwi_job *job, const comparison *work, size_t count) {
    mwi_map by_hash = {0};
    for (mw_index i = 0; i < count && mwi_ok(job); i++) {
        const doubt *own = &work->doubts[i];
        if (!own->open) {
            continue;
        }
        const mw_index other = mwi_map_get(&by_hash, own->hash);
        if (other == MW_NONE) {
            mwi_map_set(job, &by_hash, own->hash, i);
        }
        const bool equal = other != MW_NONE && work->doubts[other].guess == own->guess &&
                           same_contents(&work->arrays[i]->view, &work->arrays[other]->view);
        work->originals[i] = equal ? other : i;
    }
    mwi_map_free(job->ctx, &by_hash);
}

/* The type, count and a few elements suggest a match. Only where that is wrong is a whole array
 * hashed. */
mw_index *mwi_find_original_arrays(mwi_job *job, mw_array *const *arrays, size_t count) {
    comparison work = {arrays, mwi_find_originals(job, arrays, count, serialize_shape_and_samples),
                       mwi_alloc_zeroed(job, count, sizeof(doubt))};
    if (work.originals != NULL && work.doubts != NULL) {
        mwi_parallel_for(job->ctx, count, ARRAY_GRAIN, confirm_or_hash, &work);
        match_by_hash(job, &work, count);
    }
    mwi_free(job->ctx, work.doubts);
    if (!mwi_ok(job)) {
        mwi_free(job->ctx, work.originals);
        return NULL;
    }
    return work.originals;
}
