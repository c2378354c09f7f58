/* Systematic sampling of meshes and keys. The codecs and gzip predict data from their neighbours,
 * so a sample is a few runs of consecutive objects, or a few compact patches of a surface. */
#include "optimize/sample.h"

#include "base/map.h"
#include "base/sort.h"
#include "math/vec3.h"

#define MOST_EXTRA_VERTICES 1.15 /* as a factor: those on the borders of runs */
#define CLOUD_SHARE 0.95         /* of a sample that counts as a cloud: its points */

enum {
    SAMPLED_PART = 32, /* one in so many, within the limits below */
    FEWEST_ELEMENTS = 8000,
    MOST_ELEMENTS = 48000,
    FEWEST_KEY_NUMBERS = 16000,
    MOST_KEY_NUMBERS = 64000,
    RUNS = 4,
    SMALLEST_PATCH = 2000, /* elements; the borders of smaller ones would count for too much */
    MOST_PATCHES = 6,
    PROBES = 2048
};

typedef struct sampler {
    double share; /* of the whole that is wanted */
    double run;   /* the length of a run */
    double owed;
    bool in_run;
    double whole;
    double taken;
    bool cut;
} sampler;

static sampler sampler_for(double whole, double fewest, double most) {
    const double wanted = mwi_clamp(whole / SAMPLED_PART, fewest, most);
    return (sampler){whole > wanted ? wanted / whole : 1, wanted / RUNS, .in_run = true,
                     .whole = whole};
}

static bool takes_next(sampler *from, double size) {
    from->owed += from->share * size;
    if (from->share < 1 && !from->in_run && from->owed < fmax(from->run, size / 2)) {
        return false;
    }
    from->owed -= size;
    from->taken += size;
    from->in_run = from->owed > 0 || from->taken == 0;
    return true;
}

static double weight_of(const sampler *from) {
    return from->taken > 0 ? from->whole / from->taken : 1;
}

static bool is_new(mwi_job *job, mwi_map *seen, const void *object) {
    return mwi_map_get(seen, mwi_pointer_key(object)) == MW_NONE &&
           mwi_map_set(job, seen, mwi_pointer_key(object), 0);
}

/* The elements of a mesh are its triangles, or else its vertices. */
static size_t element_count(const mw_mesh *mesh) {
    const size_t triangles = mw_mesh_triangle_count(mesh);
    return triangles > 0 ? triangles : mesh->vertex_count;
}

static double size_of(const mw_mesh *mesh) {
    return (double)element_count(mesh) * (double)(1 + mesh->targets.count);
}

/* Patches are the balls of one radius round their centres. */
typedef struct patches {
    const mw_mesh *mesh;
    const mw_array *positions;
    mwi_vec3 centers[MOST_PATCHES];
    size_t count;
    double squared_radius;
} patches;

/* A point of the element that is so far through the mesh, from 0 to under 1. */
static mwi_vec3 point_at(const patches *cut, double place) {
    const size_t element = (size_t)(place * (double)element_count(cut->mesh));
    uint32_t corners[3] = {(uint32_t)element};
    if (mw_mesh_triangle_count(cut->mesh) > 0) {
        mwi_mesh_read_triangles(cut->mesh, element, 1, corners);
    }
    double point[3];
    mwi_view_read(cut->positions->ctx, &cut->positions->view, corners[0], 1, point);
    return mwi_vec3_load(point);
}

static double squared_distance(const patches *cut, mwi_vec3 point) {
    double nearest = HUGE_VAL;
    for (size_t i = 0; i < cut->count; i++) {
        const mwi_vec3 offset = mwi_sub(point, cut->centers[i]);
        const double squared = mwi_dot(offset, offset);
        nearest = squared < nearest ? squared : nearest;
    }
    return nearest;
}

/* Multiples of the golden ratio spread evenly, and do not fall in step with the rows of a grid. */
static double spread(size_t index) {
    return fmod(0.3 + 0.6180339887498949 * (double)index, 1);
}

static patches place_patches(const mw_mesh *mesh, double share) {
    const double wanted = share * (double)element_count(mesh);
    patches cut = {mesh, mwi_mesh_array(mesh, MW_POSITION, 0),
                   .count = (size_t)mwi_clamp(wanted / SMALLEST_PATCH, 1, MOST_PATCHES)};
    for (size_t i = 0; i < cut.count; i++) {
        cut.centers[i] = point_at(&cut, spread(i));
    }
    double distances[PROBES];
    for (size_t i = 0; i < PROBES; i++) {
        distances[i] = squared_distance(&cut, point_at(&cut, spread(cut.count + i)));
    }
    mwi_sort_doubles(distances, PROBES);
    cut.squared_radius = distances[(size_t)(share * (PROBES - 1))];
    return cut;
}

static bool *mark_vertices(mwi_job *job, const patches *cut) {
    const size_t count = cut->mesh->vertex_count;
    bool *inside = mwi_alloc(job, count, sizeof *inside);
    double values[3 * MWI_BLOCK];
    for (size_t first = 0; inside != NULL && first < count; first += MWI_BLOCK) {
        const size_t block = mwi_min(MWI_BLOCK, count - first);
        mwi_view_read(job->ctx, &cut->positions->view, first, block, values);
        for (size_t i = 0; i < block; i++) {
            inside[first + i] =
                squared_distance(cut, mwi_vec3_at(values, i)) <= cut->squared_radius;
        }
    }
    return inside;
}

typedef MWI_LIST(uint32_t) numbers;

static void add_number(mwi_job *job, numbers *list, size_t number) {
    uint32_t *added = MWI_PUSH(job, list);
    if (added != NULL) {
        *added = (uint32_t)number;
    }
}

/* The triangles whose first corner is inside. */
static mw_mesh *cut_triangles(mwi_job *job, const mw_mesh *mesh, const bool *inside) {
    const size_t count = mw_mesh_triangle_count(mesh);
    numbers kept = {0};
    uint32_t corners[3 * MWI_BLOCK];
    for (size_t first = 0; first < count; first += MWI_BLOCK) {
        const size_t block = mwi_min(MWI_BLOCK, count - first);
        mwi_mesh_read_triangles(mesh, first, block, corners);
        for (size_t i = 0; i < 3 * block; i += 3) {
            for (size_t k = 0; k < 3 && inside[corners[i]]; k++) {
                add_number(job, &kept, corners[i + k]);
            }
        }
    }
    mw_array *indices = kept.items != NULL ? mwi_array_create(job, MW_U32, 1, kept.count) : NULL;
    if (indices != NULL) {
        memcpy(mwi_array_data(indices), kept.items, kept.count * sizeof *kept.items);
    }
    mwi_free(job->ctx, kept.items);
    return mwi_mesh_reindex(job, mesh, MW_TRIANGLES, indices);
}

/* Lines are sampled as the cloud of their vertices. */
static mw_mesh *cut_points(mwi_job *job, const mw_mesh *mesh, const bool *inside) {
    numbers kept = {0};
    for (size_t i = 0; i < mesh->vertex_count; i++) {
        if (inside[i]) {
            add_number(job, &kept, i);
        }
    }
    mw_mesh *cloud = mwi_ok(job) ? mwi_mesh_select(job, mesh, kept.items, kept.count) : NULL;
    if (cloud != NULL) {
        cloud->topology = MW_POINTS;
    }
    mwi_free(job->ctx, kept.items);
    return cloud;
}

static mw_mesh *cut_to_patches(mwi_job *job, const mw_mesh *mesh, double share) {
    const patches cut = place_patches(mesh, share);
    bool *inside = mark_vertices(job, &cut);
    const bool surface = mw_mesh_triangle_count(mesh) > 0;
    mw_mesh *made =
        inside != NULL ? (surface ? cut_triangles : cut_points)(job, mesh, inside) : NULL;
    mwi_free(job->ctx, inside);
    return made;
}

/* Runs of triangles keep the rows and rings of a generated mesh whole, and gzip gains much from
 * their repeats. NULL, with no error, if the runs are too scattered or thin to be like the mesh. */
static mw_mesh *cut_to_runs(mwi_job *job, const mw_mesh *mesh, double share) {
    const size_t count = mw_mesh_triangle_count(mesh);
    const size_t runs = 2;
    const size_t length = (size_t)(share * (double)count) / runs;
    mw_array *indices = length > 0 ? mwi_array_create(job, MW_U32, 1, 3 * runs * length) : NULL;
    if (indices == NULL) {
        return NULL;
    }
    for (size_t i = 0; i < runs; i++) {
        uint32_t *corners = (uint32_t *)mwi_array_data(indices) + 3 * i * length;
        mwi_mesh_read_triangles(mesh, i * (count / runs) + (count / runs - length) / 3, length,
                                corners);
    }
    mw_mesh *made = mwi_mesh_reindex(job, mesh, MW_TRIANGLES, indices);
    if (made != NULL &&
        (double)made->vertex_count > MOST_EXTRA_VERTICES * share * (double)mesh->vertex_count) {
        mwi_mesh_replace(&made, NULL);
    }
    return made;
}

static void cut_down(mwi_job *job, mw_mesh **mesh, double share) {
    if (mwi_mesh_array(*mesh, MW_POSITION, 0) == NULL || (*mesh)->vertex_count == 0) {
        return;
    }
    /* Without shared vertices, nothing tells whether runs are scattered. */
    const bool shares_vertices = (*mesh)->vertex_count < mw_mesh_triangle_count(*mesh);
    mw_mesh *made = shares_vertices ? cut_to_runs(job, *mesh, share) : NULL;
    if (made == NULL && mwi_ok(job)) {
        made = cut_to_patches(job, *mesh, share);
    }
    if (made != NULL) {
        mwi_mesh_replace(mesh, made);
    }
}

/* A mesh that is shared is stored once, so it is counted and sampled once. */
static double drop_repeated_meshes(mwi_job *job, mw_scene *scene) {
    mwi_map seen = {0};
    double size = 0;
    for (size_t i = 0; i < scene->geometries.count; i++) {
        mw_geometry *geometry = &scene->geometries.items[i];
        size_t kept = 0;
        for (size_t k = 0; k < geometry->part_count; k++) {
            if (is_new(job, &seen, geometry->parts[k].mesh)) {
                size += size_of(geometry->parts[k].mesh);
                geometry->parts[kept++] = geometry->parts[k];
            } else {
                mw_mesh_release(geometry->parts[k].mesh);
            }
        }
        geometry->part_count = kept;
    }
    mwi_map_free(job->ctx, &seen);
    return size;
}

static void sample_parts(mwi_job *job, sampler *from, mw_geometry *geometry) {
    size_t kept = 0;
    for (size_t k = 0; k < geometry->part_count; k++) {
        mw_part part = geometry->parts[k];
        const double size = size_of(part.mesh);
        if (from->share < 1 && size > from->run) {
            cut_down(job, &part.mesh, from->share);
            from->taken += size_of(part.mesh);
            from->cut = true;
        } else if (!takes_next(from, size)) {
            mw_mesh_release(part.mesh);
            continue;
        }
        geometry->parts[kept++] = part;
    }
    geometry->part_count = kept;
}

static bool is_cloud(const mw_scene *scene) {
    double points = 0;
    double whole = 0;
    for (size_t i = 0; i < scene->geometries.count; i++) {
        const mw_geometry *geometry = &scene->geometries.items[i];
        for (size_t k = 0; k < geometry->part_count; k++) {
            const mw_mesh *mesh = geometry->parts[k].mesh;
            points += mesh->topology == MW_POINTS && mesh->indices == NULL ? size_of(mesh) : 0;
            whole += size_of(mesh);
        }
    }
    return points > CLOUD_SHARE * whole;
}

mwi_scene_sample mwi_sample_geometry(mwi_job *job, const mw_scene *scene) {
    mw_scene still = *scene;
    still.clips.count = 0;
    mw_scene *copy = mwi_scene_copy(job, &still);
    if (copy == NULL) {
        return (mwi_scene_sample){0};
    }
    sampler from = sampler_for(drop_repeated_meshes(job, copy), FEWEST_ELEMENTS, MOST_ELEMENTS);
    const bool cloud = is_cloud(copy);
    for (size_t i = 0; i < copy->geometries.count && mwi_ok(job); i++) {
        sample_parts(job, &from, &copy->geometries.items[i]);
    }
    return (mwi_scene_sample){copy, weight_of(&from), from.cut, cloud};
}

/* Leaves out repeated arrays, and with a sampler those that it does not take. Returns how many
 * numbers are left. */
static double thin_keys(mwi_job *job, mw_scene *scene, sampler *from) {
    mwi_map seen = {0};
    double left = 0;
    for (size_t i = 0; i < scene->clips.count; i++) {
        const mw_clip *clip = &scene->clips.items[i];
        for (size_t k = 0; k < 2 * clip->curve_count; k++) {
            mw_array **array =
                k % 2 == 0 ? &clip->curves[k / 2].times : &clip->curves[k / 2].values;
            if (*array == NULL) {
                continue;
            }
            const double size = (double)(*array)->view.count * (*array)->view.components;
            if (from != NULL ? takes_next(from, size) : is_new(job, &seen, *array)) {
                left += size;
            } else {
                mwi_array_replace(array, NULL);
            }
        }
    }
    mwi_map_free(job->ctx, &seen);
    return left;
}

mwi_scene_sample mwi_sample_keys(mwi_job *job, const mw_scene *scene) {
    mw_scene *copy = mwi_scene_copy(job, scene);
    if (copy == NULL) {
        return (mwi_scene_sample){0};
    }
    for (size_t i = 0; i < copy->nodes.count; i++) {
        const mw_node *node = &copy->nodes.items[i];
        for (size_t k = 0; k < node->instance_attribute_count; k++) {
            mwi_array_replace(&node->instance_attributes[k].values, NULL);
        }
    }
    sampler from = sampler_for(thin_keys(job, copy, NULL), FEWEST_KEY_NUMBERS, MOST_KEY_NUMBERS);
    thin_keys(job, copy, &from);
    return (mwi_scene_sample){copy, weight_of(&from), from.cut, false};
}
