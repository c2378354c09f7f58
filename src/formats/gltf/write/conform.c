/* The order of the passes that make a scene valid glTF, and those for geometries, matrices and
 * clips. */
#include "formats/gltf/write/conform.h"

#include "base/number.h"
#include "base/text.h"
#include "scene/curve.h"

#include <float.h>

mw_mesh *mwi_gltf_edit_part(mwi_job *job, mw_part *part) {
    mw_mesh *copy = mwi_mesh_copy(job, part->mesh);
    if (copy != NULL) {
        mwi_mesh_replace(&part->mesh, copy);
    }
    return copy;
}

static const char *pointer_into(mwi_job *job, mw_scene *scene, mw_index node, const char *rest) {
    mwi_text text = mwi_text_begin(job);
    mwi_text_format(&text, "/nodes/%u%s", node, rest);
    const char *pointer = mwi_arena_string(job, scene->arena, mwi_text_string(&text));
    mwi_text_free(&text);
    return pointer;
}

static bool copy_weight_channels(mwi_job *job, mw_scene *scene, mw_clip *clip, mw_index from,
                                 mw_index to) {
    for (size_t i = clip->channel_count; i-- > 0;) {
        mw_channel channel = clip->channels[i];
        const char *rest = NULL;
        if (mwi_channel_morphed_node(&channel, &rest) != from) {
            continue;
        }
        if (channel.property == MW_POINTER) {
            channel.pointer = pointer_into(job, scene, to, rest);
        } else {
            channel.node = to;
        }
        mw_channel *added = MWI_APPEND(job, scene->arena, clip->channels, clip->channel_count);
        if (added == NULL) {
            return false;
        }
        *added = channel;
    }
    return mwi_ok(job);
}

mw_index mwi_gltf_add_mesh_child(mwi_job *job, mw_scene *scene, mw_index node, mw_index geometry) {
    const mw_index child = mwi_node_add(job, scene);
    if (child == MW_NONE) {
        return MW_NONE;
    }
    mwi_node_link(scene, node, child);
    scene->nodes.items[child].geometry = geometry;
    scene->nodes.items[child].weights = scene->nodes.items[node].weights;
    for (size_t i = 0; i < scene->clips.count && scene->geometries.items[geometry].target_count > 0;
         i++) {
        copy_weight_channels(job, scene, &scene->clips.items[i], node, child);
    }
    return mwi_ok(job) ? child : MW_NONE;
}

static void drop_empty_parts(mwi_job *job, mw_geometry *geometry, size_t index) {
    size_t kept = 0;
    for (size_t i = 0; i < geometry->part_count; i++) {
        const mw_part part = geometry->parts[i];
        if (part.mesh->vertex_count > 0 && mwi_mesh_corner_count(part.mesh) > 0) {
            geometry->parts[kept++] = part;
        } else {
            mwi_warn(job, "empty-dropped", "primitive %zu of mesh %zu is empty, and was dropped", i,
                     index);
            mw_mesh_release(part.mesh);
        }
    }
    geometry->part_count = kept;
}

static bool drop_empty_geometries(mwi_job *job, mw_scene *scene) {
    mw_index *remap = mwi_remap_identity(job, scene, MW_GEOMETRIES);
    for (size_t i = 0; remap != NULL && i < scene->geometries.count; i++) {
        if (scene->geometries.items[i].part_count == 0) {
            mwi_warn(job, "empty-dropped", "mesh %zu has nothing in it, and was dropped", i);
            remap[i] = MW_NONE;
        }
    }
    return mwi_scene_remove(job, scene, MW_GEOMETRIES, remap);
}

/* glTF allows no empty morph target, so such a target gets displacements of zero. */
static bool fill_empty_targets(mwi_job *job, mw_part *part) {
    mw_array *zeros = NULL;
    for (size_t i = 0; i < part->mesh->targets.count && mwi_ok(job); i++) {
        if (part->mesh->targets.items[i].count > 0) {
            continue;
        }
        const mw_mesh *mesh = part->mesh;
        const bool placed = mwi_mesh_array(mesh, MW_POSITION, 0) != NULL;
        const mwi_stream base =
            placed ? (mwi_stream){MW_POSITION, 0, NULL} : mesh->streams.items[0];
        if (zeros == NULL && mwi_gltf_edit_part(job, part) != NULL) {
            const bool spatial = base.attribute <= MW_TANGENT;
            zeros = mwi_array_zeros(job, MW_F32, spatial ? 3 : base.array->view.components,
                                    part->mesh->vertex_count);
        }
        if (zeros != NULL) {
            mwi_streams_put(job, &part->mesh->targets.items[i], base.attribute, base.set,
                            mwi_array_retain(zeros));
        }
    }
    mwi_array_release(zeros);
    return mwi_ok(job);
}

static bool conform_geometries(mwi_job *job, mw_scene *scene) {
    bool any_empty = false;
    for (size_t i = 0; i < scene->geometries.count; i++) {
        mw_geometry *geometry = &scene->geometries.items[i];
        drop_empty_parts(job, geometry, i);
        any_empty |= geometry->part_count == 0;
        for (size_t k = 0; k < geometry->part_count; k++) {
            fill_empty_targets(job, &geometry->parts[k]);
        }
    }
    return mwi_ok(job) && (!any_empty || drop_empty_geometries(job, scene));
}

static bool is_diagonal(const mwi_matrix *matrix) {
    const double *m = matrix->m;
    return m[1] == 0 && m[2] == 0 && m[4] == 0 && m[6] == 0 && m[8] == 0 && m[9] == 0;
}

/* The Khronos validator decomposes a matrix in float, recomposes it, and allows an error of 5e-5
 * whatever its scale. So a large, valid matrix can fail on rounding alone. */
static bool passes_as_matrix(const mwi_matrix *matrix, const mw_transform *nearest, double shear) {
    const mwi_vec3 scale = mwi_vec3_load(nearest->scale);
    const double largest = fmax(fabs(scale.x), fmax(fabs(scale.y), fabs(scale.z)));
    const double smallest = fmin(fabs(scale.x), fmin(fabs(scale.y), fabs(scale.z)));
    const double error = is_diagonal(matrix) ? 0 : largest * (2 * shear + 3e-7);
    const bool fits = mwi_length(mwi_matrix_column(matrix, 3)) < (double)FLT_MAX;
    return fits && smallest > 1e-12 && largest < 1e12 && shear < 1e-5 && error < 4.5e-5;
}

static bool conform_matrix(mwi_job *job, mw_scene *scene, mw_index index) {
    mw_node *node = &scene->nodes.items[index];
    const mwi_matrix matrix = mwi_matrix_load(node->matrix);
    const mw_transform nearest = mwi_matrix_decompose(&matrix);
    const double shear = mwi_matrix_shear(&matrix, &nearest);
    if (passes_as_matrix(&matrix, &nearest, shear)) {
        return true;
    }
    node->matrix = NULL;
    node->transform = nearest;
    if (shear <= 2e-6) {
        return true;
    }
    mwi_warn(job, "node-added", "node %u \"%s\" has shear, which takes two nodes in glTF", index,
             mwi_name_or_empty(node->name));
    mw_transform outer;
    mwi_matrix_split(&matrix, &outer, &node->transform);
    const mw_index parent = mwi_node_insert_parent(job, scene, index);
    if (parent != MW_NONE) {
        scene->nodes.items[parent].transform = outer;
    }
    return parent != MW_NONE;
}

static bool conform_matrices(mwi_job *job, mw_scene *scene) {
    for (mw_index i = 0; i < scene->nodes.count; i++) {
        if (scene->nodes.items[i].matrix != NULL && !conform_matrix(job, scene, i)) {
            return false;
        }
    }
    return true;
}

/* A channel of morph weights has no target once its node's geometry has been dropped or moved. */
static void drop_idle_channels(const mw_scene *scene, mw_clip *clip) {
    size_t kept = 0;
    for (size_t i = 0; i < clip->channel_count; i++) {
        const char *rest = NULL;
        const mw_node *node =
            mw_scene_node(scene, mwi_channel_morphed_node(&clip->channels[i], &rest));
        const bool idle = node != NULL && mwi_node_target_count(scene, node) == 0;
        if (!idle) {
            clip->channels[kept++] = clip->channels[i];
        }
    }
    clip->channel_count = kept;
}

/* A cubic spline needs two keys. A curve with one key is constant, so its tangents are dropped. */
static bool flatten_lone_key(mwi_job *job, mw_curve *curve) {
    if (curve->interpolation != MW_CUBIC || curve->times->view.count > 1) {
        return true;
    }
    mw_view value = curve->values->view;
    value.count /= 3;
    value.data = mwi_view_at(&value, value.count);
    mw_array *values = mwi_array_wrap(job, curve->values->blob, value);
    if (values != NULL) {
        mwi_array_replace(&curve->values, values);
        curve->interpolation = MW_STEP;
    }
    return values != NULL;
}

static bool delay_times(mwi_job *job, mw_curve *curve, double delay) {
    mw_array *times = mwi_array_convert(job, curve->times, MW_F64);
    if (times == NULL) {
        return false;
    }
    double *values = mwi_array_data(times);
    for (size_t i = 0; i < times->view.count; i++) {
        values[i] += delay;
    }
    mwi_array_replace(&curve->times, times);
    return true;
}

static bool conform_curves(mwi_job *job, mw_clip *clip) {
    double start = 0;
    for (size_t i = 0; i < clip->curve_count; i++) {
        mw_array *times = clip->curves[i].times;
        start = fmin(start, mwi_array_range(times).low[0] / mwi_view_divisor(&times->view));
    }
    if (start < 0) {
        mwi_warn(job, "value-mended", "clip \"%s\" began at %s s, and was moved to begin at 0",
                 mwi_name_or_empty(clip->name), mwi_show(start).text);
    }
    for (size_t i = 0; i < clip->curve_count; i++) {
        if (!flatten_lone_key(job, &clip->curves[i]) ||
            (start < 0 && !delay_times(job, &clip->curves[i], -start))) {
            return false;
        }
    }
    return true;
}

static bool conform_clips(mwi_job *job, mw_scene *scene) {
    size_t kept = 0;
    for (size_t i = 0; i < scene->clips.count; i++) {
        mw_clip clip = scene->clips.items[i];
        drop_idle_channels(scene, &clip);
        if (clip.channel_count > 0) {
            conform_curves(job, &clip);
            scene->clips.items[kept++] = clip;
        } else {
            mwi_warn(job, "empty-dropped", "clip %zu \"%s\" drives nothing, and was dropped", i,
                     mwi_name_or_empty(clip.name));
            mwi_scene_warn_of_renumbering(job, scene, MW_CLIPS);
            mwi_clip_clear(&clip);
        }
    }
    scene->clips.count = kept;
    return mwi_ok(job);
}

bool mwi_gltf_conform(mwi_job *job, mw_scene *scene) {
    return conform_geometries(job, scene) && mwi_gltf_conform_textures(job, scene) &&
           mwi_gltf_conform_skins(job, scene) && mwi_gltf_recentre(job, scene) &&
           mwi_gltf_anchor(job, scene) && conform_clips(job, scene) && conform_matrices(job, scene);
}
