/* The components are the eigenvectors of the Gram matrix, which holds the frames' dot products. A
 * Cholesky factor with pivoting takes only as many of its columns as the motion has dimensions.
 * Jacobi rotations then make the factor's columns orthogonal, which turns them into the
 * eigenvectors (Veselić and Hari, 1989). */
#include "optimize/motion/components.h"

#include "base/threads.h"

enum {
    FIRST_RANK = 32,
    MOST_RANK = 256,
    MOST_SWEEPS = 30,
    CHUNK = 8 * MWI_BLOCK /* vertices in a task */
};

/* Reads in units of the tolerance, with zeros where the target leaves the stream alone. */
static void read_block(const mwi_frame_stream *stream, size_t frame, size_t first, size_t count,
                       double *out) {
    const mw_array *array =
        mwi_streams_find(&stream->mesh->targets.items[frame], stream->attribute, stream->set);
    memset(out, 0, count * stream->components * sizeof *out);
    if (array != NULL) {
        mwi_view_add_scaled(array->ctx, &array->view, first, count, 1 / stream->tolerance, out,
                            stream->components);
    }
}

static double dot(const double *a, const double *b, size_t count) {
    double sums[4] = {0};
    size_t i = 0;
    for (; i + 4 <= count; i += 4) {
        for (size_t k = 0; k < 4; k++) {
            sums[k] += a[i + k] * b[i + k];
        }
    }
    for (; i < count; i++) {
        sums[0] += a[i] * b[i];
    }
    return sums[0] + sums[1] + sums[2] + sums[3];
}

static void add_scaled(double *restrict to, const double *restrict from, double factor,
                       size_t count) {
    for (size_t i = 0; i < count; i++) {
        to[i] += factor * from[i];
    }
}

typedef struct gram_column {
    const mwi_frames *frames;
    size_t pivot; /* SIZE_MAX for the diagonal */
    double *out;
} gram_column;

static void multiply_frames(void *data, size_t begin, size_t end) {
    const gram_column *work = data;
    double pivot[4 * MWI_BLOCK];
    double own[4 * MWI_BLOCK];
    memset(work->out + begin, 0, (end - begin) * sizeof *work->out);
    for (size_t i = 0; i < work->frames->streams.count; i++) {
        const mwi_frame_stream *stream = &work->frames->streams.items[i];
        for (size_t first = 0; first < stream->mesh->vertex_count; first += MWI_BLOCK) {
            const size_t count = mwi_min(MWI_BLOCK, stream->mesh->vertex_count - first);
            if (work->pivot != SIZE_MAX) {
                read_block(stream, work->pivot, first, count, pivot);
            }
            for (size_t frame = begin; frame < end; frame++) {
                read_block(stream, frame, first, count, own);
                work->out[frame] +=
                    dot(own, work->pivot != SIZE_MAX ? pivot : own, count * stream->components);
            }
        }
    }
}

/* It stops once what is left of every frame is far within the tolerance. Returns the rank. */
static size_t factorise(const mw_context *ctx, const mwi_frames *frames, size_t most, double *left,
                        double *columns) {
    const size_t count = frames->count;
    const size_t grain = 16;
    gram_column work = {frames, SIZE_MAX, left};
    mwi_parallel_for(ctx, count, grain, multiply_frames, &work);
    double negligible = 0.25;
    for (size_t i = 0; i < count; i++) {
        negligible = fmax(negligible, 1e-13 * left[i]); /* the noise of the subtractions */
    }
    for (size_t rank = 0; rank < most; rank++) {
        work = (gram_column){frames, 0, columns + rank * count};
        for (size_t i = 1; i < count; i++) {
            work.pivot = left[i] > left[work.pivot] ? i : work.pivot;
        }
        if (rank > 0 ? !(left[work.pivot] > negligible) : !(left[work.pivot] > 0)) {
            return rank;
        }
        mwi_parallel_for(ctx, count, grain, multiply_frames, &work);
        for (size_t k = 0; k < rank; k++) {
            add_scaled(work.out, columns + k * count, -columns[k * count + work.pivot], count);
        }
        const double length = sqrt(left[work.pivot]);
        for (size_t i = 0; i < count; i++) {
            work.out[i] /= length;
            left[i] -= work.out[i] * work.out[i];
        }
    }
    return most;
}

/* A Jacobi rotation that makes two columns orthogonal, with the longer one first. False if they
 * were. */
static bool rotate_pair(double *a, double *b, size_t count) {
    const double aa = dot(a, a, count);
    const double bb = dot(b, b, count);
    const double ab = dot(a, b, count);
    if (fabs(ab) <= 1e-13 * sqrt(aa * bb) && aa >= bb) {
        return false;
    }
    const double angle = atan2(2 * ab, aa - bb) / 2;
    const double cosine = cos(angle);
    const double sine = sin(angle);
    for (size_t i = 0; i < count; i++) {
        const double first = a[i];
        a[i] = cosine * first + sine * b[i];
        b[i] = cosine * b[i] - sine * first;
    }
    return true;
}

static void make_orthonormal(double *columns, size_t rank, size_t count) {
    bool turned = true;
    for (int sweep = 0; turned && sweep < MOST_SWEEPS; sweep++) {
        turned = false;
        for (size_t a = 0; a < rank; a++) {
            for (size_t b = a + 1; b < rank; b++) {
                turned |= rotate_pair(columns + a * count, columns + b * count, count);
            }
        }
    }
    for (double *column = columns; column < columns + rank * count; column += count) {
        const double length = sqrt(dot(column, column, count));
        for (size_t i = 0; length > 0 && i < count; i++) {
            column[i] /= length;
        }
    }
}

typedef struct residuals {
    const mwi_frames *frames;
    const mwi_frame_stream *stream;
    const double *basis;
    size_t rank;

    /* For each chunk and component: the largest squared error that is left after it. */
    double *worst;
} residuals;

static double longest_squared(const double *values, size_t count, size_t components) {
    double longest = 0;
    for (size_t i = 0; i < count; i++) {
        double squared = 0;
        for (size_t k = i * components; k < (i + 1) * components; k++) {
            squared += values[k] * values[k];
        }
        longest = squared <= longest ? longest : squared;
    }
    return longest;
}

/* Takes one component after another out of a block of vertices, in all frames. */
static void deflate_block(const residuals *work, double *rows, size_t count, double *worst) {
    const size_t frames = work->frames->count;
    const size_t size = count * work->stream->components;
    for (size_t k = 0; k < work->rank; k++) {
        const double *weights = work->basis + k * frames;
        double component[4 * MWI_BLOCK] = {0};
        for (size_t i = 0; i < frames; i++) {
            add_scaled(component, rows + i * size, weights[i], size);
        }
        for (size_t i = 0; i < frames; i++) {
            add_scaled(rows + i * size, component, -weights[i], size);
        }
        worst[k] = fmax(worst[k], longest_squared(rows, frames * count, work->stream->components));
    }
}

static bool measure_chunk(mwi_job *job, void *data, size_t chunk) {
    const residuals *work = data;
    const mwi_frame_stream *stream = work->stream;
    const size_t block = MWI_BLOCK / 4;
    const size_t end = mwi_min((chunk + 1) * CHUNK, stream->mesh->vertex_count);
    double *rows = mwi_alloc(job, work->frames->count, block * stream->components * sizeof *rows);
    for (size_t first = chunk * CHUNK; rows != NULL && first < end; first += block) {
        const size_t count = mwi_min(block, end - first);
        for (size_t i = 0; i < work->frames->count; i++) {
            read_block(stream, i, first, count, rows + i * count * stream->components);
        }
        deflate_block(work, rows, count, work->worst + chunk * work->rank);
    }
    mwi_free(job->ctx, rows);
    return mwi_ok(job);
}

/* Raises `worst`, which has a squared error for each component. */
static void measure_stream(mwi_job *job, residuals work, double *worst) {
    const size_t chunks = (work.stream->mesh->vertex_count + CHUNK - 1) / CHUNK;
    work.worst = mwi_alloc_zeroed(job, chunks * work.rank, sizeof *work.worst);
    if (work.worst != NULL && mwi_parallel_tasks(job, NULL, chunks, measure_chunk, &work)) {
        for (size_t i = 0; i < chunks * work.rank; i++) {
            worst[i % work.rank] = fmax(worst[i % work.rank], work.worst[i]);
        }
    }
    mwi_free(job->ctx, work.worst);
}

/* Returns the rank that was used. */
static size_t find_within_rank(mwi_job *job, const mwi_frames *frames, size_t most_rank,
                               size_t most, mwi_components *found) {
    *found = (mwi_components){.basis = mwi_alloc(job, most_rank, frames->count * sizeof(double))};
    double *left = mwi_alloc(job, frames->count, sizeof *left);
    size_t rank = 0;
    if (found->basis != NULL && left != NULL) {
        rank = factorise(job->ctx, frames, most_rank, left, found->basis);
        make_orthonormal(found->basis, rank, frames->count);
    }
    const size_t tried = mwi_min(rank, most);
    mwi_free(job->ctx, left);
    double positions[MOST_RANK] = {0};
    double others[MOST_RANK] = {0};
    for (size_t i = 0; i < frames->streams.count && tried > 0 && mwi_ok(job); i++) {
        const mwi_frame_stream *stream = &frames->streams.items[i];
        measure_stream(job, (residuals){frames, stream, found->basis, tried, NULL},
                       stream->attribute == MW_POSITION ? positions : others);
    }
    for (size_t k = tried; k-- > 0;) {
        if (positions[k] <= 1 && others[k] <= 1) {
            found->count = k + 1;
            found->position_error = sqrt(positions[k]);
        }
    }
    return rank;
}

/* Noise gives a cache full rank, but the leading components need only a few columns to spare. */
bool mwi_components_find(mwi_job *job, const mwi_frames *frames, size_t most,
                         mwi_components *found) {
    const size_t last = mwi_min(frames->count, MOST_RANK);
    for (size_t limit = FIRST_RANK;; limit *= 2) {
        const size_t rank = find_within_rank(job, frames, mwi_min(limit, last), most, found);
        if (!mwi_ok(job) || rank < limit || rank == last ||
            (found->count > 0 && found->count <= limit / 2)) {
            return mwi_ok(job);
        }
        mwi_free(job->ctx, found->basis);
    }
}

typedef struct summing {
    const mwi_frames *frames;
    const mwi_frame_stream *stream;
    const double *row;
    double factor;
    float *out;
} summing;

static void sum_frames(void *data, size_t begin, size_t end) {
    const summing *work = data;
    const mwi_frame_stream *stream = work->stream;
    for (size_t first = begin; first < end; first += MWI_BLOCK) {
        const size_t count = mwi_min(MWI_BLOCK, end - first);
        const size_t size = count * stream->components;
        double sum[4 * MWI_BLOCK] = {0};
        double frame[4 * MWI_BLOCK];
        for (size_t i = 0; i < work->frames->count; i++) {
            read_block(stream, i, first, count, frame);
            add_scaled(sum, frame, work->row[i], size);
        }
        for (size_t i = 0; i < size; i++) {
            work->out[first * stream->components + i] =
                (float)(sum[i] * stream->tolerance * work->factor);
        }
    }
}

mw_array *mwi_component_array(mwi_job *job, const mwi_frames *frames,
                              const mwi_frame_stream *stream, const double *row, double factor) {
    const size_t count = stream->mesh->vertex_count;
    mw_array *array = mwi_array_create(job, MW_F32, stream->components, count);
    if (array != NULL) {
        summing work = {frames, stream, row, factor, mwi_array_data(array)};
        mwi_parallel_for(job->ctx, count, CHUNK, sum_frames, &work);
    }
    return array;
}
