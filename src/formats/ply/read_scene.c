/* From elements to one node. Faces, strips and edges each give parts; a file with none of them is
 * a point cloud. */
#include "base/unicode.h"
#include "formats/bitmaps.h"
#include "formats/formats.h"
#include "formats/ply/document.h"

enum {
    MAX_LAYERS = 3
};

typedef struct scene_builder {
    mwi_job *job;
    mwi_ply_document *ply;
    mw_scene *scene;
    mw_geometry *geometry;
    mwi_bitmaps bitmaps;
    mwi_layer vertex_colors;
    bool *non_finite; /* for each vertex, whether its position was not finite */
} scene_builder;

/* Scanners write NaN where a ray hit nothing. The polygon builder needs finite points. */
static bool find_non_finite(scene_builder *work) {
    const mwi_ply_element *vertices = work->ply->vertices;
    work->non_finite = mwi_alloc_zeroed(work->job, vertices->count, sizeof *work->non_finite);
    for (size_t i = 0; work->non_finite != NULL && i < vertices->count; i++) {
        double *point = vertices->columns[MWI_PLY_POSITION].values + 3 * i;
        if (!mwi_all_finite(point, 3)) {
            mwi_warn(work->job, "data-dropped",
                     "vertex %zu is not finite, and was left out with its faces", i);
            work->non_finite[i] = true;
            mwi_vec3_store(point, (mwi_vec3){0, 0, 0});
        }
    }
    return work->non_finite != NULL;
}

static bool all_are(const double *values, size_t count, double value) {
    for (size_t i = 0; i < count; i++) {
        if (values[i] != value) {
            return false;
        }
    }
    return true;
}

static bool is_white(const mwi_layer *colors) {
    return colors->values == NULL ||
           all_are(colors->values, colors->value_count * colors->components, 1);
}

static mwi_layer make_layer(mw_attribute attribute, mwi_scope scope, const double *values,
                            size_t count) {
    return (mwi_layer){.attribute = attribute,
                       .scope = scope,
                       .components = attribute == MW_UV ? 2 : 3,
                       .values = values,
                       .value_count = count};
}

/* Normals that are zero throughout were never computed. */
static mwi_layer choose_normals(const mwi_ply_element *vertices, const mwi_ply_element *faces) {
    const double *values = vertices->columns[MWI_PLY_NORMAL].values;
    if (values != NULL && !all_are(values, 3 * vertices->count, 0)) {
        return make_layer(MW_NORMAL, MWI_PER_POINT, values, vertices->count);
    }
    const size_t count = mwi_ply_face_count(faces);
    values = faces->columns[MWI_PLY_NORMAL].values;
    if (values != NULL && !all_are(values, 3 * count, 0)) {
        return make_layer(MW_NORMAL, MWI_PER_FACE, values, count);
    }
    return (mwi_layer){0};
}

static mwi_layer choose_uvs(const mwi_ply_element *vertices, const mwi_ply_element *faces) {
    if (!all_are(faces->corner_uvs.items, faces->corner_uvs.count, 0)) {
        return make_layer(MW_UV, MWI_PER_CORNER, faces->corner_uvs.items, faces->corners.count);
    }
    return make_layer(MW_UV, MWI_PER_POINT, vertices->columns[MWI_PLY_UV].values, vertices->count);
}

static mwi_layer choose_colors(const scene_builder *work, const mwi_layer *face_colors,
                               bool textured) {
    const mwi_layer *vertex_colors = &work->vertex_colors;
    if (textured && is_white(vertex_colors) && is_white(face_colors)) {
        return (mwi_layer){0};
    }
    if (face_colors->values != NULL && is_white(vertex_colors)) {
        return *face_colors;
    }
    if (!is_white(face_colors)) {
        mwi_warn(work->job, "attribute-dropped", "face colours were left out for the vertices'");
    }
    return *vertex_colors;
}

static mw_index find_texture(scene_builder *work, mwi_word file) {
    char *path = mwi_alloc_zeroed(work->job, file.length + 1, 2);
    if (path == NULL) {
        return MW_NONE;
    }
    mwi_utf8_sanitize(file.text, file.length, path);
    const mw_index bitmap = mwi_bitmaps_find(&work->bitmaps, (mwi_slice){0}, path, NULL);
    mwi_free(work->job->ctx, path);
    const mw_index image = bitmap != MW_NONE ? mwi_bitmaps_image(&work->bitmaps, bitmap) : MW_NONE;
    const mw_sampler repeating = {.wrap_s = MW_WRAP_REPEAT, .wrap_t = MW_WRAP_REPEAT};
    return mwi_bitmaps_texture(&work->bitmaps, image, &repeating);
}

/* A face's group is its texture's index. Two more groups hold untextured and dropped faces. */
static uint32_t *group_faces(const scene_builder *work, const mwi_ply_element *faces,
                             size_t texture_count) {
    const double *numbers = faces->columns[MWI_PLY_TEXTURE_NUMBER].values;
    const size_t count = mwi_ply_face_count(faces);
    uint32_t *groups = mwi_alloc(work->job, count, sizeof *groups);
    for (size_t face = 0; groups != NULL && face < count; face++) {
        const double number = numbers != NULL ? numbers[face] : 0;
        const bool known = number >= 0 && number < (double)texture_count;
        groups[face] = known ? (uint32_t)number : (uint32_t)texture_count;
        if (texture_count > 0 && number >= (double)texture_count) {
            mwi_warn(work->job, "image-missing", "face %zu: its texnumber has no TextureFile",
                     face);
        }
        const uint32_t *starts = faces->face_starts.items + face;
        for (size_t corner = starts[0]; corner < starts[1]; corner++) {
            if (work->non_finite[faces->corners.items[corner]]) {
                groups[face] = (uint32_t)texture_count + 1;
            }
        }
    }
    return groups;
}

/* Fills in a material for each texture, and MW_NONE after them. True if any texture was found. */
static bool add_textured_materials(scene_builder *work, mw_index *materials, size_t texture_count) {
    bool any_found = false;
    for (size_t i = 0; i < texture_count; i++) {
        const mw_index texture = find_texture(work, work->ply->texture_files.items[i]);
        any_found |= texture != MW_NONE;
        materials[i] = texture != MW_NONE
                           ? mwi_plain_add_material(work->job, work->scene, texture, false)
                           : MW_NONE;
    }
    materials[texture_count] = MW_NONE;
    return any_found;
}

static void build_parts(scene_builder *work, const mwi_ply_element *faces,
                        const mwi_layer candidates[MAX_LAYERS], const mw_index *materials,
                        size_t texture_count) {
    mwi_layer layers[MAX_LAYERS];
    size_t layer_count = 0;
    for (size_t i = 0; i < MAX_LAYERS; i++) {
        if (candidates[i].values != NULL) {
            layers[layer_count++] = candidates[i];
        }
    }
    uint32_t *groups = group_faces(work, faces, texture_count);
    const mwi_polygons polygons = {
        .points = work->ply->vertices->columns[MWI_PLY_POSITION].values,
        .point_count = work->ply->vertices->count,
        .corners = faces->corners.items,
        .face_starts = faces->face_starts.items,
        .face_count = mwi_ply_face_count(faces),
        .face_groups = groups,
        .group_count = texture_count + 2,
        .layers = layers,
        .layer_count = layer_count,
        .matrix = mwi_matrix_identity(),
        .v_up = true,
    };
    if (mwi_ok(work->job)) {
        mwi_plain_add_parts(work->job, work->scene, work->geometry, &polygons, materials,
                            texture_count + 1);
    }
    mwi_free(work->job->ctx, groups);
}

static void add_faces(scene_builder *work, const mwi_ply_element *faces) {
    mwi_job *job = work->job;
    const mwi_layer uvs = choose_uvs(work->ply->vertices, faces);
    const size_t texture_count = uvs.values != NULL ? work->ply->texture_files.count : 0;
    if (texture_count < work->ply->texture_files.count && faces->kind != MWI_PLY_EDGES) {
        mwi_warn(job, "image-dropped", "the texture \"%s\" was left out, since there are no UVs",
                 mwi_word_show(work->ply->texture_files.items[0]).text);
    }
    mw_index *materials = mwi_alloc(job, texture_count + 1, sizeof *materials);
    if (materials == NULL) {
        return;
    }
    const bool textured = add_textured_materials(work, materials, texture_count);
    const mwi_layer face_colors = mwi_ply_color_layer(job, faces, mwi_ply_face_count(faces));
    const mwi_layer colors = choose_colors(work, &face_colors, textured);
    if (colors.values != NULL && !textured) {
        const mw_index matte =
            mwi_plain_add_material(job, work->scene, MW_NONE, colors.components == 4);
        for (size_t i = 0; i <= texture_count; i++) {
            materials[i] = matte;
        }
    }
    const mwi_layer layers[MAX_LAYERS] = {choose_normals(work->ply->vertices, faces), uvs, colors};
    build_parts(work, faces, layers, materials, texture_count);
    mwi_free(job->ctx, (void *)face_colors.values);
    mwi_free(job->ctx, materials);
}

/* Each vertex is a face of one corner, so 0, 1, 2… are both the corners and the face starts. */
static void add_point_cloud(scene_builder *work) {
    const size_t count = work->ply->vertices->count;
    uint32_t *numbers = mwi_alloc(work->job, count + 1, sizeof *numbers);
    if (numbers == NULL) {
        return;
    }
    for (size_t i = 0; i <= count; i++) {
        numbers[i] = (uint32_t)i;
    }
    const mwi_ply_element points = {.kind = MWI_PLY_FACES,
                                    .corners = {.items = numbers, .count = count},
                                    .face_starts = {.items = numbers, .count = count + 1}};
    add_faces(work, &points);
    mwi_free(work->job->ctx, numbers);
}

static void report_unused_vertices(const mwi_ply_document *ply) {
    bool *used = mwi_alloc_zeroed(ply->job, ply->vertices->count, sizeof *used);
    size_t unused = ply->vertices->count;
    for (size_t i = 0; used != NULL && i < ply->elements.count; i++) {
        const mwi_ply_element *element = &ply->elements.items[i];
        for (size_t corner = 0; corner < element->corners.count; corner++) {
            const uint32_t vertex = element->corners.items[corner];
            unused -= !used[vertex];
            used[vertex] = true;
        }
    }
    if (used != NULL && unused > 0) {
        mwi_warn(ply->job, "feature-dropped", "vertices that no face uses were left out: %zu",
                 unused);
    }
    mwi_free(ply->job->ctx, used);
}

static void add_elements(scene_builder *work) {
    bool any_faces = false;
    for (size_t i = 0; i < work->ply->elements.count && mwi_ok(work->job); i++) {
        const mwi_ply_element *element = &work->ply->elements.items[i];
        if (mwi_ply_face_count(element) > 0) {
            any_faces = true;
            add_faces(work, element);
        }
    }
    if (any_faces) {
        report_unused_vertices(work->ply);
    } else {
        add_point_cloud(work);
    }
}

bool mwi_ply_build_scene(mwi_ply_document *ply, mwi_source *source, mw_scene *scene) {
    mwi_job *job = ply->job;
    if (ply->vertices->count == 0) {
        mwi_warn(job, "empty-dropped", "the file has no vertices");
        return true;
    }
    scene_builder work = {
        .job = job,
        .ply = ply,
        .scene = scene,
        .geometry = mwi_plain_add_object(job, scene, NULL),
        .bitmaps = {.source = source, .scene = scene},
        .vertex_colors = mwi_ply_color_layer(job, ply->vertices, ply->vertices->count),
    };
    if (mwi_ok(job) && find_non_finite(&work)) {
        add_elements(&work);
    }
    mwi_bitmaps_free(&work.bitmaps);
    mwi_free(job->ctx, (void *)work.vertex_colors.values);
    mwi_free(job->ctx, work.non_finite);
    return mwi_ok(job);
}

bool mwi_ply_recognize(mwi_slice bytes) {
    mwi_word_reader reader = mwi_word_reader_begin(NULL, bytes);
    if (!mwi_word_is(mwi_word_next(&reader), "ply")) {
        return false;
    }
    /* A binary STL's header may be any text, such as "PLY to STL". */
    const mwi_word second = mwi_word_next(&reader);
    return mwi_word_is(second, "format") || mwi_word_is(second, "comment");
}

static void free_document(mwi_ply_document *ply) {
    const mw_context *ctx = ply->job->ctx;
    for (size_t i = 0; i < ply->elements.count; i++) {
        mwi_ply_element *element = &ply->elements.items[i];
        for (size_t column = 0; column < MWI_PLY_COLUMN_COUNT; column++) {
            mwi_free(ctx, element->columns[column].values);
        }
        mwi_free(ctx, element->properties.items);
        mwi_free(ctx, element->corners.items);
        mwi_free(ctx, element->face_starts.items);
        mwi_free(ctx, element->corner_uvs.items);
    }
    mwi_free(ctx, ply->elements.items);
    mwi_free(ctx, ply->texture_files.items);
}

bool mwi_ply_read(mwi_source *source, mw_scene *scene) {
    mwi_slice bytes;
    if (!mwi_text_decode(source->job, source->bytes, &bytes)) {
        return false;
    }
    mwi_ply_document ply = {.job = source->job,
                            .reader = mwi_word_reader_begin(source->job, bytes)};
    const bool ok = mwi_ply_read_header(&ply) && mwi_ply_read_body(&ply) &&
                    mwi_ply_build_scene(&ply, source, scene);
    free_document(&ply);
    mwi_blob_release(bytes.blob);
    return ok;
}
