#include "formats/gltf/codecs/draco_pack.h"

#include "base/sizes.h"
#include "formats/gltf/codecs/draco.h"
#include "formats/gltf/codecs/draco_encode.h"
#include "math/vec3.h"
#include "mesh/equal.h"

#include <stdlib.h>

enum {
    MOST_BITS = 24,
    MOST_BITS_AT_FULL_EFFORT = 18, /* its tables double with each bit */
    MODEST_SPEED = 3,
    QUICK_SPEED = 4,
    FEW_SEAMS = 50 /* at most one vertex in so many repeats a position */
};

typedef struct packer {
    mwi_job *job;
    const mw_mesh *mesh;
    mwi_draco_attribute *attributes; /* with room for one more */
    mwi_draco_input input;
    mwi_draco_output encoded;
} packer;

static bool same_stream(const mwi_stream *stream, const void *data) {
    const mwi_stream *other = data;
    return stream->attribute == other->attribute && stream->set == other->set;
}

static uint32_t *find_remap(mwi_job *job, const mw_mesh *mesh, mwi_stream_test *test,
                            const void *data) {
    mwi_views views = {0};
    uint32_t *remap = mwi_views_add(job, &views, mesh, test, data)
                          ? mwi_views_find_equal(job, &views, mesh->vertex_count)
                          : NULL;
    mwi_free(job->ctx, views.items);
    return remap;
}

/* Draco's quantization grid is aligned with the array's own, so nothing is rounded twice. */
static void choose_quantization(mwi_draco_attribute *attribute, mw_array *array) {
    const double step = array->steps[0];
    attribute->bits = (int)array->bits;
    if (step == 0 || array->view.type != MW_F32) {
        return;
    }
    const mwi_range range = mwi_array_range(array);
    double levels = 1;
    for (size_t k = 0; k < array->view.components; k++) {
        attribute->origin[k] = (float)range.low[k];
        levels = fmax(levels, round((range.high[k] - range.low[k]) / step));
    }
    const int bits = ilogb(levels) + 1;
    attribute->bits = bits <= MOST_BITS ? bits : 0;
    attribute->range = (float)(step * (ldexp(1, bits) - 1));
}

static bool has_few_seams(const mwi_draco_attribute *positions) {
    size_t repeats = 0;
    for (size_t i = 0; i < positions->values.count; i++) {
        repeats += positions->remap[i] != i;
    }
    return repeats <= positions->values.count / FEW_SEAMS;
}

/* Equal values whose morph displacements differ must not be welded, so displacements are compared
 * too. */
static bool describe_attributes(packer *work) {
    const mw_mesh *mesh = work->mesh;
    for (size_t i = 0; i < mesh->streams.count && mwi_ok(work->job); i++) {
        const mwi_stream *stream = &mesh->streams.items[i];
        mwi_draco_attribute *attribute = &work->attributes[i];
        mwi_stream_test *test = stream->attribute == MW_POSITION ? mwi_placing_stream : same_stream;
        *attribute = (mwi_draco_attribute){.meaning = stream->attribute,
                                           .values = stream->array->view,
                                           .remap = find_remap(work->job, mesh, test, stream)};
        choose_quantization(attribute, stream->array);
        if (work->input.speed == QUICK_SPEED) {
            work->input.splits_seams |= stream->attribute == MW_POSITION &&
                                        attribute->remap != NULL && mesh->targets.count == 0 &&
                                        has_few_seams(attribute);
        } else if (attribute->bits > MOST_BITS_AT_FULL_EFFORT) {
            work->input.speed = MODEST_SPEED;
        }
    }
    return mwi_ok(work->job);
}

static bool encode(packer *work, mwi_draco_output *output) {
    const mw_status status = mwi_draco_encode(&work->input, output);
    if (status == MW_ERROR_MEMORY) {
        mwi_set_error(work->job, status, "out of memory for Draco" MWI_32_BIT_NOTE);
    }
    return status == MW_OK;
}

/* The triangles of an encoding, as a decoder gives them. With an `id`, each corner is replaced by
 * its value of that attribute. NULL if they are not as many as the file will have. */
static uint32_t *decode_corners(const packer *work, const mwi_draco_output *encoded, mw_index id) {
    char reason[MWI_DRACO_REASON_SIZE];
    mwi_draco_mesh *mesh = mwi_draco_decode(encoded->bytes, encoded->size, reason);
    if (mesh == NULL && strcmp(reason, MWI_DRACO_NO_MEMORY) == 0) {
        mwi_set_error(work->job, MW_ERROR_MEMORY, "out of memory for Draco" MWI_32_BIT_NOTE);
    }
    const size_t count = 3 * work->encoded.triangle_count;
    const bool alike = mesh != NULL && 3 * mwi_draco_triangle_count(mesh) == count &&
                       mwi_draco_vertex_count(mesh) == encoded->vertex_count;
    uint32_t *corners =
        alike ? mwi_alloc(work->job, count + encoded->vertex_count, sizeof *corners) : NULL;
    if (corners != NULL) {
        mwi_draco_read_triangles(mesh, corners);
    }
    if (corners != NULL && id != MW_NONE) {
        uint32_t *values = corners + count;
        mwi_draco_read_attribute(mesh, id, MW_U32, 1, values);
        for (size_t i = 0; i < count; i++) {
            corners[i] = values[corners[i]];
        }
    }
    mwi_draco_free(mesh);
    return corners;
}

static uint32_t *read_order(const packer *work, const mwi_draco_output *numbered, mw_index id) {
    uint32_t *decoded = decode_corners(work, &work->encoded, MW_NONE);
    uint32_t *sources = decode_corners(work, numbered, id);
    uint32_t *order = decoded != NULL && sources != NULL
                          ? mwi_alloc_zeroed(work->job, work->encoded.vertex_count, sizeof *order)
                          : NULL;
    for (size_t i = 0; order != NULL && i < 3 * work->encoded.triangle_count; i++) {
        order[decoded[i]] = sources[i];
    }
    mwi_free(work->job->ctx, decoded);
    mwi_free(work->job->ctx, sources);
    return order;
}

/* Draco does not report how it reorders vertices. So the mesh is encoded again with the vertex
 * indices as a last attribute. That adds no seam, so the triangles come out in the same order. */
static uint32_t *find_order(packer *work) {
    const size_t id = work->input.attribute_count++;
    uint32_t *numbers = find_remap(work->job, work->mesh, mwi_any_stream, NULL);
    work->attributes[id] =
        (mwi_draco_attribute){.meaning = MW_CUSTOM,
                              .values = mw_view_make(numbers, MW_U32, 1, work->mesh->vertex_count),
                              .remap = numbers,
                              .from_previous = true};
    mwi_draco_output numbered = {0};
    uint32_t *order = numbers != NULL && encode(work, &numbered)
                          ? read_order(work, &numbered, (uint32_t)id)
                          : NULL;
    free(numbered.bytes);
    return order;
}

static void take_result(packer *work, mwi_draco_packed *packed) {
    const bool morphs = work->mesh->targets.count > 0;
    packed->order = morphs ? find_order(work) : NULL;
    packed->vertex_count = work->encoded.vertex_count;
    packed->triangle_count = work->encoded.triangle_count;
    if (!morphs || packed->order != NULL) {
        packed->bytes = mwi_blob_create(work->job, work->encoded.size, 1);
    }
    if (packed->bytes != NULL) {
        memcpy(packed->bytes->data, work->encoded.bytes, work->encoded.size);
    }
}

bool mwi_draco_pack(mwi_job *job, const mw_mesh *mesh, bool quick, mwi_draco_packed *packed) {
    const size_t triangles = mw_mesh_triangle_count(mesh);
    uint32_t *corners = mwi_alloc(job, triangles, 3 * sizeof *corners);
    packer work = {job,
                   mesh,
                   mwi_alloc_zeroed(job, mesh->streams.count + 1, sizeof *work.attributes),
                   {0},
                   {0}};
    work.input =
        (mwi_draco_input){work.attributes, mesh->streams.count, mesh->vertex_count,
                          corners,         triangles,           .speed = quick ? QUICK_SPEED : 0};
    *packed = (mwi_draco_packed){0};
    if (corners != NULL && work.attributes != NULL && describe_attributes(&work)) {
        mwi_mesh_read_triangles(mesh, 0, triangles, corners);
        encode(&work, &work.encoded);
    }
    if (work.encoded.bytes != NULL) {
        take_result(&work, packed);
    }
    for (size_t i = 0; work.attributes != NULL && i <= mesh->streams.count; i++) {
        mwi_free(job->ctx, (void *)work.attributes[i].remap);
    }
    free(work.encoded.bytes);
    mwi_free(job->ctx, work.attributes);
    mwi_free(job->ctx, corners);
    return mwi_ok(job);
}
