/* The attribute vector of a vertex: a few features, scaled to lengths so that their errors are
 * comparable with those of positions.
 *
 * Skins and morphs may have hundreds of numbers for each vertex. A random projection reduces them,
 * and keeps distances on average: each joint and each target gets a direction from a hash. */
#include "base/map.h"
#include "math/bounds.h"
#include "math/matrix.h"
#include "mesh/influences.h"
#include "mesh/simplify/simplifier.h"

/* The distance, as a fraction of the mesh's size, that an error of 1 in each attribute counts
 * as. */
#define NORMAL_WEIGHT 0.0005
#define COLOR_WEIGHT 0.02
#define SKIN_WEIGHT 0.02

/* The weight of a texture sliding along the surface, relative to the surface moving as far. */
#define UV_WEIGHT 0.25

enum {
    RUN = 512, /* wedges, whose features fit in the cache */
    PREFETCH_DISTANCE = 32
};

typedef struct reading {
    const mwi_simplifier *s;
    const mwi_patch *patch;
    double weight; /* from the patch's lengths to features */
    double size;   /* in features */
} reading;

static void claim(mwi_feature_layout *layout, mw_index *place, bool present, size_t width) {
    if (present && *place == MW_NONE) {
        *place = (mw_index)layout->count;
        layout->count += width;
    }
}

mwi_feature_layout mwi_features_lay_out(const mwi_simplifier *s) {
    mwi_feature_layout layout = {MW_NONE, MW_NONE, MW_NONE, MW_NONE, MW_NONE, MW_NONE, 0};
    for (size_t i = 0; i < s->patch_count && s->opts->attribute_weight > 0; i++) {
        for (size_t k = 0; k < s->patches[i].group.count; k++) {
            const mw_mesh *mesh = s->patches[i].meshes[k];
            claim(&layout, &layout.normal, mw_mesh_attribute_count(mesh, MW_NORMAL) > 0, 3);
            claim(&layout, &layout.uv, mw_mesh_attribute_count(mesh, MW_UV) > 0, 2);
            claim(&layout, &layout.other_uvs, mw_mesh_attribute_count(mesh, MW_UV) > 1, 2);
            claim(&layout, &layout.color, mw_mesh_attribute_count(mesh, MW_COLOR) > 0, 4);
            claim(&layout, &layout.skin, mw_mesh_attribute_count(mesh, MW_JOINTS) > 0, 4);
            claim(&layout, &layout.morph, mesh->targets.count > 0, 3);
        }
    }
    return layout;
}

static mwi_quat hashed_direction(uint64_t number) {
    const uint64_t bits = mwi_hash_mix(number, 1);
    double parts[4];
    for (size_t k = 0; k < 4; k++) {
        parts[k] = (double)(bits >> 16 * k & 0xffff) - 32767.5;
    }
    return mwi_quat_unit(mwi_quat_load(parts));
}

/* The length of surface for a unit of UV, from a sample of the triangles. */
static double texel_size(const mwi_patch *patch, size_t index, uint32_t set) {
    const mwi_surface *surface = &patch->surface;
    const mw_array *uvs = mwi_mesh_array(surface->meshes[index], MW_UV, set);
    const size_t first = surface->first_triangles[index];
    const size_t end = uvs != NULL ? surface->first_triangles[index + 1] : first;
    double area = 0;
    double uv_area = 0;
    for (size_t triangle = first; triangle < end; triangle += 1 + (end - first) / 4096) {
        mwi_vec3 corners[3];
        double uv[3][3] = {{0}};
        for (size_t k = 0; k < 3; k++) {
            const uint32_t vertex = surface->corners[3 * triangle + k];
            corners[k] = mwi_vec3_at(surface->positions, vertex);
            mwi_view_read(uvs->ctx, &uvs->view, vertex - surface->first_vertices[index], 1, uv[k]);
        }
        area += mwi_length(mwi_triangle_cross(corners[0], corners[1], corners[2]));
        uv_area += mwi_length(
            mwi_triangle_cross(mwi_vec3_load(uv[0]), mwi_vec3_load(uv[1]), mwi_vec3_load(uv[2])));
    }

    /* A mesh that takes its colours from a palette has next to no UV area. */
    const double largest = 4 * mwi_length(mwi_bounds_size(&surface->bounds));
    return uv_area > 0 ? fmin(sqrt(area / uv_area), largest) : largest;
}

/* Adds a stream to the features of a run of its mesh's vertices. */
static void add_stream(const reading *r, const mwi_stream *stream, size_t mesh,
                       const uint32_t *vertices, size_t count, double *out) {
    const mwi_feature_layout *layout = &r->s->layout;
    double weight = 0;
    if (stream->attribute == MW_NORMAL) {
        out += layout->normal;
        weight = NORMAL_WEIGHT * r->size;
    } else if (stream->attribute == MW_UV) {
        out += stream->set == 0 ? layout->uv : layout->other_uvs;
        weight = r->patch->uv_scales[2 * mesh + (stream->set > 0)];
    } else if (stream->attribute == MW_COLOR) {
        out += layout->color;
        weight = COLOR_WEIGHT * r->size;
    } else {
        return;
    }
    const mw_view view = stream->array->view;
    const uint32_t first = r->patch->surface.first_vertices[mesh];
    for (size_t i = 0; i < count; i++, out += layout->count) {
        __builtin_prefetch(
            mwi_view_at(&view, vertices[mwi_min(i + PREFETCH_DISTANCE, count - 1)] - first));
        if (view.type != MW_F32) {
            mwi_view_add_scaled(stream->array->ctx, &view, vertices[i] - first, 1, weight, out,
                                view.components);
            continue;
        }
        const char *stored = mwi_view_at(&view, vertices[i] - first);
        for (size_t k = 0; k < view.components; k++) {
            float value = 0;
            memcpy(&value, stored + k * sizeof value, sizeof value);
            out[k] += weight * (double)value;
        }
    }
}

static void add_skin(const reading *r, const mw_mesh *mesh, size_t vertex, mwi_influence *list,
                     double *out) {
    const size_t count = r->patch->slots > 0 ? mwi_influences_read(mesh, vertex, list) : 0;
    for (size_t i = 0; i < count; i++) {
        double direction[4];
        mwi_quat_store(direction, hashed_direction(list[i].joint));
        for (size_t k = 0; k < 4; k++) {
            out[r->s->layout.skin + k] += SKIN_WEIGHT * r->size * list[i].weight * direction[k];
        }
    }
}

static void add_morphs(const reading *r, const mw_mesh *mesh, size_t vertex, double *out) {
    for (size_t i = 0; i < mesh->targets.count; i++) {
        const mw_array *moves = mwi_streams_find(&mesh->targets.items[i], MW_POSITION, 0);
        if (moves != NULL) {
            double move[3];
            mwi_view_read(mesh->ctx, &moves->view, vertex, 1, move);
            const mwi_vec3 turned = mwi_matrix_vector(&r->patch->turns[i], mwi_vec3_load(move));
            double *sum = out + r->s->layout.morph;
            mwi_vec3_store(sum, mwi_add(mwi_vec3_load(sum), mwi_scale(turned, r->weight)));
        }
    }
}

void mwi_features_read(const mwi_simplifier *s, const mwi_patch *patch, uint32_t first,
                       size_t count, mwi_influence *list, double *out) {
    const mwi_surface *surface = &patch->surface;
    const double weight = s->opts->attribute_weight * patch->scale;
    const reading r = {s, patch, weight, weight * patch->size};
    const size_t width = s->layout.count;
    const uint32_t *vertices = s->original.vertices + first;
    for (size_t begin = 0, end = 0; width > 0 && begin < count; begin = end) {
        const size_t index = mwi_surface_mesh_of(surface, vertices[begin]);
        const mw_mesh *mesh = surface->meshes[index];
        const uint32_t offset = surface->first_vertices[index];
        const size_t most = mwi_min(begin + RUN, count);
        for (end++; end < most && vertices[end] - offset < mesh->vertex_count;) {
            end++;
        }
        memset(out + begin * width, 0, (end - begin) * width * sizeof *out);
        for (size_t i = 0; i < mesh->streams.count; i++) {
            add_stream(&r, &mesh->streams.items[i], index, vertices + begin, end - begin,
                       out + begin * width);
        }
        for (size_t i = begin; patch->slots + mesh->targets.count > 0 && i < end; i++) {
            add_skin(&r, mesh, vertices[i] - offset, list, out + i * width);
            add_morphs(&r, mesh, vertices[i] - offset, out + i * width);
        }
    }
}

bool mwi_patch_scale_features(mwi_job *job, void *simplifier, size_t index) {
    const mwi_simplifier *s = simplifier;
    mwi_patch *patch = &s->patches[index];
    const mwi_surface *surface = &patch->surface;
    const double uv_weight = UV_WEIGHT * s->opts->attribute_weight * patch->scale;
    size_t targets = 0;
    patch->uv_scales = mwi_alloc(job, surface->mesh_count, 2 * sizeof(double));
    for (size_t i = 0; patch->uv_scales != NULL && i < surface->mesh_count; i++) {
        patch->uv_scales[2 * i] = uv_weight * texel_size(patch, i, 0);
        patch->uv_scales[2 * i + 1] = uv_weight * texel_size(patch, i, 1);
        patch->slots = mwi_max(patch->slots, mwi_influence_slots(surface->meshes[i]));
        targets = mwi_max(targets, surface->meshes[i]->targets.count);
    }
    patch->turns = mwi_alloc(job, targets, sizeof *patch->turns);
    for (size_t i = 0; patch->turns != NULL && i < targets; i++) {
        mw_transform turn = mwi_transform_identity();
        mwi_quat_store(turn.rotation, hashed_direction(i));
        patch->turns[i] = mwi_matrix_compose(&turn);
    }
    mwi_free(job->ctx, patch->surface.corners); /* the simplifier has its own from here on */
    patch->surface.corners = NULL;
    return mwi_ok(job);
}
