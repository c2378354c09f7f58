/* The component types that glTF allows for each role of an array, and the repair of invalid
 * values. */
#include "formats/gltf/write/roles.h"

#include "base/threads.h"
#include "math/color.h"
#include "scene/curve.h"

#include <string.h>

typedef enum repair_kind {
    REPAIR_NOTHING,
    REPAIR_NORMALS,
    REPAIR_TANGENTS,
    REPAIR_COLORS,
    REPAIR_ROTATIONS,
    REPAIR_SPLINE_ROTATIONS,
    REPAIR_BIND_MATRICES,
    REPAIR_TIMES
} repair_kind;

/* Consecutive elements of an array. Each repair_ function repairs them in place, and returns how
 * many it changed. */
typedef struct element_block {
    double *values;
    size_t count;
    size_t components;
    size_t first; /* the index in the array of the first element */
} element_block;

static bool is_unit(double squared_length, double tolerance) {
    return squared_length >= (1 - tolerance) * (1 - tolerance) &&
           squared_length <= (1 + tolerance) * (1 + tolerance);
}

static size_t repair_directions(element_block part) {
    size_t repaired = 0;
    for (double *v = part.values; v < part.values + part.count * part.components;
         v += part.components) {
        const mwi_vec3 direction = mwi_vec3_load(v);
        const bool handed = part.components == 3 || fabs(v[3]) == 1;
        if (handed && is_unit(mwi_dot(direction, direction), MWI_GLTF_VECTOR_TOLERANCE)) {
            continue;
        }
        const mwi_vec3 fallback = part.components == 3 ? (mwi_vec3){0, 1, 0} : (mwi_vec3){1, 0, 0};
        mwi_vec3_store(v, mwi_unit_or(direction, fallback));
        if (!handed) {
            v[3] = v[3] < 0 ? -1 : 1;
        }
        repaired++;
    }
    return repaired;
}

static size_t repair_colors(element_block part) {
    size_t repaired = 0;
    for (size_t i = 0; i < part.count; i++) {
        bool outside = false;
        for (double *v = part.values + i * part.components;
             v < part.values + (i + 1) * part.components; v++) {
            outside |= (float)*v < 0 || (float)*v > 1;
            *v = mwi_clamp(*v, 0, 1);
        }
        repaired += outside;
    }
    return repaired;
}

static size_t repair_every(element_block part, size_t period) {
    size_t repaired = 0;
    for (size_t i = 0; i < part.count; i++) {
        const mwi_quat q = mwi_quat_load(part.values + 4 * i);
        const bool is_value = period == 1 || (part.first + i) % 3 == 1;
        if (is_value && !is_unit(mwi_quat_dot(q, q), MWI_GLTF_QUATERNION_TOLERANCE)) {
            mwi_quat_store(part.values + 4 * i, mwi_quat_unit(q));
            repaired++;
        }
    }
    return repaired;
}

static size_t repair_rotations(element_block part) {
    return repair_every(part, 1);
}

static size_t repair_spline_rotations(element_block part) {
    return repair_every(part, 3);
}

static size_t repair_bind_matrices(element_block part) {
    size_t repaired = 0;
    for (size_t i = 0; i < part.count; i++) {
        const mwi_matrix affine = mwi_matrix_load(part.values + 16 * i);
        repaired += !mwi_all_equal(affine.m, part.values + 16 * i, 16);
        memcpy(part.values + 16 * i, affine.m, sizeof affine.m);
    }
    return repaired;
}

/* Two keys at one time make a jump. Moving the second to the next float keeps the jump sharp. */
static size_t repair_times(element_block part) {
    size_t repaired = 0;
    for (size_t i = 1; i < part.count; i++) {
        const float previous = (float)part.values[i - 1];
        if ((float)part.values[i] <= previous) {
            part.values[i] = (double)nextafterf(previous, INFINITY);
            repaired++;
        }
    }
    return repaired;
}

typedef struct repairer {
    size_t (*repair)(element_block part);
    const char *fault;
} repairer;

static const repairer repairers[] = {
    [REPAIR_NORMALS] = {repair_directions, "normals were not of unit length"},
    [REPAIR_TANGENTS] = {repair_directions, "tangents were not of unit length and handedness"},
    [REPAIR_COLORS] = {repair_colors, "colours were outside 0 to 1"},
    [REPAIR_ROTATIONS] = {repair_rotations, "rotations were not of unit length"},
    [REPAIR_SPLINE_ROTATIONS] = {repair_spline_rotations, "rotations were not of unit length"},
    [REPAIR_BIND_MATRICES] = {repair_bind_matrices, "bind matrices did not end in 0, 0, 0, 1"},
    [REPAIR_TIMES] = {repair_times, "keys were no later than the one before"},
};

typedef struct dry_run {
    const mw_array *array;
    const repairer *repairer;
    atomic_bool needed;
} dry_run;

/* Repairs a scratch copy, only to find whether the array needs it. Blocks overlap by one element,
 * so that every key time is compared with the one before. */
static void check_range(void *data, size_t begin, size_t end) {
    dry_run *work = data;
    const mw_view *view = &work->array->view;
    double scratch[(MWI_BLOCK + 1) * MWI_MAX_COMPONENTS];
    for (size_t first = begin; first < end; first += MWI_BLOCK) {
        const size_t count = mwi_min(MWI_BLOCK + 1, view->count - first);
        mwi_view_read(work->array->ctx, view, first, count, scratch);
        if (work->repairer->repair((element_block){scratch, count, view->components, first}) > 0) {
            atomic_store(&work->needed, true);
            return;
        }
    }
}

/* Returns a repaired copy in double, and warns. NULL if the values were valid. */
static mw_array *repair_values(mwi_job *job, const mwi_role_request *request, repair_kind kind) {
    const mw_view *view = &request->array->view;
    dry_run work = {request->array, &repairers[kind], false};
    const bool fractions = view->normalized && (view->type == MW_U8 || view->type == MW_U16);
    if (kind != REPAIR_NOTHING && !(kind == REPAIR_COLORS && fractions)) {
        mwi_parallel_for(job->ctx, view->count, (size_t)4 * MWI_VERTEX_GRAIN, check_range, &work);
    }
    mw_array *repaired =
        atomic_load(&work.needed) ? mwi_array_convert(job, request->array, MW_F64) : NULL;
    if (repaired != NULL) {
        const element_block whole = {mwi_array_data(repaired), view->count, view->components, 0};
        mwi_warn_as(job, "value-mended", work.repairer->fault, "%s %u: %zu %s, and were mended",
                    mwi_kind_noun(request->owner_kind), request->owner,
                    work.repairer->repair(whole), work.repairer->fault);
    }
    return repaired;
}

/* A bit for each component type, with and without normalization. */
enum {
    I8 = 1 << (2 * MW_I8),
    U8 = 1 << (2 * MW_U8),
    I16 = 1 << (2 * MW_I16),
    U16 = 1 << (2 * MW_U16),
    U32 = 1 << (2 * MW_U32),
    F32 = 1 << (2 * MW_F32),
    SMALL = I8 | U8 | I16 | U16,
    SIGNED_FRACTION = (I8 | I16) << 1,
    UNSIGNED_FRACTION = (U8 | U16) << 1,
    FRACTION = SIGNED_FRACTION | UNSIGNED_FRACTION
};

typedef struct role_rule {
    mwi_usage usage;
    unsigned formats;
    unsigned quantized_formats;
    repair_kind repair;
} role_rule;

static const role_rule rules[MWI_ROLE_COUNT] = {
    [MWI_ROLE_POSITIONS] = {MWI_USAGE_VERTICES, F32, SMALL | FRACTION, REPAIR_NOTHING},
    [MWI_ROLE_NORMALS] = {MWI_USAGE_VERTICES, F32, SIGNED_FRACTION, REPAIR_NORMALS},
    [MWI_ROLE_TANGENTS] = {MWI_USAGE_VERTICES, F32, SIGNED_FRACTION, REPAIR_TANGENTS},
    [MWI_ROLE_UVS] = {MWI_USAGE_VERTICES, F32 | UNSIGNED_FRACTION, SMALL | SIGNED_FRACTION,
                      REPAIR_NOTHING},
    [MWI_ROLE_COLORS] = {MWI_USAGE_VERTICES, F32 | UNSIGNED_FRACTION, 0, REPAIR_COLORS},
    [MWI_ROLE_JOINTS] = {MWI_USAGE_VERTICES, U8 | U16, 0, REPAIR_NOTHING},
    [MWI_ROLE_WEIGHTS] = {MWI_USAGE_VERTICES, F32 | UNSIGNED_FRACTION, 0, REPAIR_NOTHING},
    [MWI_ROLE_CUSTOM] = {MWI_USAGE_VERTICES, F32 | SMALL | FRACTION, 0, REPAIR_NOTHING},
    [MWI_ROLE_MORPH_POSITIONS] = {MWI_USAGE_VERTICES, F32, I8 | I16 | SIGNED_FRACTION,
                                  REPAIR_NOTHING},
    [MWI_ROLE_MORPH_DIRECTIONS] = {MWI_USAGE_VERTICES, F32, SIGNED_FRACTION, REPAIR_NOTHING},
    [MWI_ROLE_MORPH_UVS] = {MWI_USAGE_VERTICES, F32 | FRACTION, I8 | I16, REPAIR_NOTHING},
    [MWI_ROLE_MORPH_COLORS] = {MWI_USAGE_VERTICES, F32 | FRACTION, 0, REPAIR_NOTHING},
    [MWI_ROLE_INDICES] = {MWI_USAGE_INDICES, U8 | U16 | U32, 0, REPAIR_NOTHING},
    [MWI_ROLE_TIMES] = {MWI_USAGE_KEYS, F32, 0, REPAIR_TIMES},
    [MWI_ROLE_VECTOR_KEYS] = {MWI_USAGE_KEYS, F32, 0, REPAIR_NOTHING},
    [MWI_ROLE_ROTATION_KEYS] = {MWI_USAGE_KEYS, F32 | FRACTION, 0, REPAIR_ROTATIONS},
    [MWI_ROLE_SPLINE_ROTATION_KEYS] = {MWI_USAGE_KEYS, F32 | FRACTION, 0, REPAIR_SPLINE_ROTATIONS},
    [MWI_ROLE_WEIGHT_KEYS] = {MWI_USAGE_KEYS, F32 | FRACTION, 0, REPAIR_NOTHING},
    [MWI_ROLE_FLAG_KEYS] = {MWI_USAGE_KEYS, F32 | U32 | SMALL | FRACTION, 0, REPAIR_NOTHING},
    [MWI_ROLE_OTHER_KEYS] = {MWI_USAGE_KEYS, F32 | U32 | SMALL | FRACTION, 0, REPAIR_NOTHING},
    [MWI_ROLE_INVERSE_BINDS] = {MWI_USAGE_INVERSE_BINDS, F32, 0, REPAIR_BIND_MATRICES},
    [MWI_ROLE_INSTANCE_VECTORS] = {MWI_USAGE_INSTANCES, F32, 0, REPAIR_NOTHING},
    [MWI_ROLE_INSTANCE_ROTATIONS] = {MWI_USAGE_INSTANCES, F32 | SIGNED_FRACTION, 0,
                                     REPAIR_ROTATIONS},
    [MWI_ROLE_INSTANCE_CUSTOM] = {MWI_USAGE_INSTANCES, F32 | U32 | SMALL | FRACTION, 0,
                                  REPAIR_NOTHING},
};

mwi_usage mwi_role_usage(mwi_role role) {
    return rules[role].usage;
}

bool mwi_role_needs_bounds(mwi_role role) {
    return role == MWI_ROLE_POSITIONS || role == MWI_ROLE_MORPH_POSITIONS || role == MWI_ROLE_TIMES;
}

unsigned mwi_role_family(mwi_role role) {
    return role == MWI_ROLE_JOINTS ? 0 : 8 * (unsigned)rules[role].usage + rules[role].repair;
}

mwi_role mwi_role_of_displacement(mw_attribute attribute) {
    static const mwi_role roles[] = {MWI_ROLE_MORPH_POSITIONS, MWI_ROLE_MORPH_DIRECTIONS,
                                     MWI_ROLE_MORPH_DIRECTIONS, MWI_ROLE_MORPH_UVS,
                                     MWI_ROLE_MORPH_COLORS};
    return attribute <= MW_COLOR ? roles[attribute] : MWI_ROLE_CUSTOM;
}

mwi_role mwi_role_of_instance_attribute(const char *name) {
    if (strcmp(name, "TRANSLATION") == 0 || strcmp(name, "SCALE") == 0) {
        return MWI_ROLE_INSTANCE_VECTORS;
    }
    return strcmp(name, "ROTATION") == 0 ? MWI_ROLE_INSTANCE_ROTATIONS : MWI_ROLE_INSTANCE_CUSTOM;
}

const mwi_role *mwi_roles_of_curves(mwi_job *job, mw_scene *scene, const mw_clip *clip) {
    mwi_role *roles = mwi_arena_alloc(job, scene->arena, clip->curve_count, sizeof *roles);
    for (size_t i = 0; roles != NULL && i < clip->curve_count; i++) {
        roles[i] = MWI_ROLE_OTHER_KEYS;
    }
    for (size_t i = 0; roles != NULL && i < clip->channel_count; i++) {
        const mwi_node_target target = mwi_channel_target(scene, &clip->channels[i]);
        const mw_index curve = clip->channels[i].curve;
        if (target.node == MW_NONE) {
            continue;
        }
        if (target.visibility) {
            roles[curve] = MWI_ROLE_FLAG_KEYS;
        } else if (target.property == MW_ROTATION) {
            const bool spline = clip->curves[curve].interpolation == MW_CUBIC;
            roles[curve] = spline ? MWI_ROLE_SPLINE_ROTATION_KEYS : MWI_ROLE_ROTATION_KEYS;
        } else {
            const bool weights = target.property == MW_MORPH_WEIGHTS;
            roles[curve] = weights ? MWI_ROLE_WEIGHT_KEYS : MWI_ROLE_VECTOR_KEYS;
        }
    }
    return roles;
}

static unsigned format_of(const mw_view *view) {
    return 1U << (2 * view->type + view->normalized);
}

static unsigned formats_for(uint32_t roles, bool quantized) {
    unsigned formats = ~0U;
    for (; roles != 0; roles &= roles - 1) {
        const role_rule *rule = &rules[__builtin_ctz(roles)];
        formats &= rule->formats | (quantized ? rule->quantized_formats : 0);
    }
    return formats;
}

bool mwi_role_needs_quantization(uint32_t roles, const mw_view *view) {
    return (format_of(view) & formats_for(roles, false)) == 0;
}

/* The largest value of an index type means primitive restart, so glTF forbids it as an index. */
static mw_type index_type(const mwi_role_request *request) {
    const mw_type type = request->array->view.type;
    const double highest = mwi_array_highest(request->array);
    if (type == MW_U8 && highest < UINT8_MAX) {
        return MW_U8;
    }
    return highest < UINT16_MAX && (type != MW_U32 || !request->from_file) ? MW_U16 : MW_U32;
}

static mw_array *convert(mwi_job *job, const mwi_role_request *request, mw_array *array,
                         mw_type type) {
    const char *noun = mwi_kind_noun(request->owner_kind);
    if (array->view.type == MW_U32 && type == MW_F32 && mwi_array_highest(array) > 1 << 24) {
        mwi_warn(job, "precision-lost", "%s %u: whole numbers over 2^24 were rounded to floats",
                 noun, request->owner);
    }
    mw_array *converted = mwi_array_convert(job, array, type);
    if (converted != NULL && !mwi_array_range(converted).finite) {
        mwi_set_error(job, MW_ERROR_LIMIT, "%s %u has numbers that are too large for glTF's floats",
                      noun, request->owner);
    }
    return converted;
}

static mw_type usual_type(mwi_role role) {
    if (role == MWI_ROLE_FLAG_KEYS) {
        return MW_U8;
    }
    return role == MWI_ROLE_JOINTS ? MW_U16 : MW_F32;
}

/* 8-bit linear colour is coarse near black, where one step spans a dozen sRGB levels. */
static bool byte_looks_the_same(double value, double byte) {
    const double bright = 0.25; /* above this the sRGB curve's slope is under 1 */
    return value > bright ||
           fabs(mwi_linear_to_srgb(byte / 255) - mwi_linear_to_srgb(value)) < 0.5 / 255;
}

/* NULL if rounding to bytes would move any colour by over half an 8-bit sRGB level. */
static mw_array *colors_as_bytes(mwi_job *job, const mw_array *colors) {
    const mw_view *view = &colors->view;
    mw_array *bytes = mwi_array_create(job, MW_U8, view->components, view->count);
    for (size_t i = 0; bytes != NULL && i < view->count; i++) {
        double color[4];
        uint8_t *out = (uint8_t *)mwi_array_data(bytes) + i * view->components;
        bool same = true;
        mwi_view_read(job->ctx, view, i, 1, color);
        for (size_t k = 0; k < view->components; k++) {
            out[k] = (uint8_t)lround(255 * color[k]);
            same &= k == 3 || byte_looks_the_same(color[k], out[k]);
        }
        bytes->view.normalized = true;
        if (!same) {
            mwi_array_replace(&bytes, NULL);
        }
    }
    return bytes;
}

mw_array *mwi_role_comply(mwi_job *job, const mwi_role_request *request) {
    const mwi_role role = (mwi_role)__builtin_ctz(request->roles);
    mw_array *array = repair_values(job, request, rules[role].repair);
    array = array != NULL ? array : mwi_array_retain(request->array);
    const bool computed_colors = request->roles == 1U << MWI_ROLE_COLORS && !request->from_file &&
                                 mwi_type_is_float(array->view.type);
    mw_array *bytes = computed_colors ? colors_as_bytes(job, array) : NULL;
    if (bytes != NULL) {
        mwi_array_replace(&array, bytes);
    } else if (role == MWI_ROLE_INDICES) {
        if (index_type(request) != array->view.type) {
            mwi_array_replace(&array, convert(job, request, array, index_type(request)));
        }
    } else if ((format_of(&array->view) & formats_for(request->roles, true)) == 0) {
        mwi_array_replace(&array, convert(job, request, array, usual_type(role)));
    }
    return array;
}
