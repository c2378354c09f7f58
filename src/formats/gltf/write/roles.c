#include "formats/gltf/write/roles.h"

#include "formats/gltf/write/mending.h"
#include "math/color.h"
#include "scene/curve.h"

#include <string.h>

/* A bit for each type, plain and normalised. */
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
    mwi_mend_kind mend;
} role_rule;

static const role_rule rules[MWI_ROLE_COUNT] = {
    [MWI_ROLE_POSITIONS] = {MWI_USAGE_VERTICES, F32, SMALL | FRACTION, MWI_MEND_NOTHING},
    [MWI_ROLE_NORMALS] = {MWI_USAGE_VERTICES, F32, SIGNED_FRACTION, MWI_MEND_NORMALS},
    [MWI_ROLE_TANGENTS] = {MWI_USAGE_VERTICES, F32, SIGNED_FRACTION, MWI_MEND_TANGENTS},
    [MWI_ROLE_UVS] = {MWI_USAGE_VERTICES, F32 | UNSIGNED_FRACTION, SMALL | SIGNED_FRACTION,
                      MWI_MEND_NOTHING},
    [MWI_ROLE_COLORS] = {MWI_USAGE_VERTICES, F32 | UNSIGNED_FRACTION, 0, MWI_MEND_COLORS},
    [MWI_ROLE_JOINTS] = {MWI_USAGE_VERTICES, U8 | U16, 0, MWI_MEND_NOTHING},
    [MWI_ROLE_WEIGHTS] = {MWI_USAGE_VERTICES, F32 | UNSIGNED_FRACTION, 0, MWI_MEND_NOTHING},
    [MWI_ROLE_CUSTOM] = {MWI_USAGE_VERTICES, F32 | SMALL | FRACTION, 0, MWI_MEND_NOTHING},
    [MWI_ROLE_MORPH_POSITIONS] = {MWI_USAGE_VERTICES, F32, I8 | I16 | SIGNED_FRACTION,
                                  MWI_MEND_NOTHING},
    [MWI_ROLE_MORPH_DIRECTIONS] = {MWI_USAGE_VERTICES, F32, SIGNED_FRACTION, MWI_MEND_NOTHING},
    [MWI_ROLE_MORPH_UVS] = {MWI_USAGE_VERTICES, F32 | FRACTION, I8 | I16, MWI_MEND_NOTHING},
    [MWI_ROLE_MORPH_COLORS] = {MWI_USAGE_VERTICES, F32 | FRACTION, 0, MWI_MEND_NOTHING},
    [MWI_ROLE_INDICES] = {MWI_USAGE_INDICES, U8 | U16 | U32, 0, MWI_MEND_NOTHING},
    [MWI_ROLE_TIMES] = {MWI_USAGE_KEYS, F32, 0, MWI_MEND_TIMES},
    [MWI_ROLE_VECTOR_KEYS] = {MWI_USAGE_KEYS, F32, 0, MWI_MEND_NOTHING},
    [MWI_ROLE_ROTATION_KEYS] = {MWI_USAGE_KEYS, F32 | FRACTION, 0, MWI_MEND_ROTATIONS},
    [MWI_ROLE_SPLINE_ROTATION_KEYS] = {MWI_USAGE_KEYS, F32 | FRACTION, 0,
                                       MWI_MEND_SPLINE_ROTATIONS},
    [MWI_ROLE_WEIGHT_KEYS] = {MWI_USAGE_KEYS, F32 | FRACTION, 0, MWI_MEND_NOTHING},
    [MWI_ROLE_FLAG_KEYS] = {MWI_USAGE_KEYS, F32 | U32 | SMALL | FRACTION, 0, MWI_MEND_NOTHING},
    [MWI_ROLE_OTHER_KEYS] = {MWI_USAGE_KEYS, F32 | U32 | SMALL | FRACTION, 0, MWI_MEND_NOTHING},
    [MWI_ROLE_INVERSE_BINDS] = {MWI_USAGE_INVERSE_BINDS, F32, 0, MWI_MEND_BIND_MATRICES},
    [MWI_ROLE_INSTANCE_VECTORS] = {MWI_USAGE_INSTANCES, F32, 0, MWI_MEND_NOTHING},
    [MWI_ROLE_INSTANCE_ROTATIONS] = {MWI_USAGE_INSTANCES, F32 | SIGNED_FRACTION, 0,
                                     MWI_MEND_ROTATIONS},
    [MWI_ROLE_INSTANCE_CUSTOM] = {MWI_USAGE_INSTANCES, F32 | U32 | SMALL | FRACTION, 0,
                                  MWI_MEND_NOTHING},
};

mwi_usage mwi_role_usage(mwi_role role) {
    return rules[role].usage;
}

bool mwi_role_needs_bounds(mwi_role role) {
    return role == MWI_ROLE_POSITIONS || role == MWI_ROLE_MORPH_POSITIONS || role == MWI_ROLE_TIMES;
}

unsigned mwi_role_family(mwi_role role) {
    return role == MWI_ROLE_JOINTS ? 0 : 8 * (unsigned)rules[role].usage + rules[role].mend;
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

/* The largest value of an index type restarts a strip on the GPU, and so is no index. */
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

/* Bytes are coarse in the dark, where a step of linear light is a dozen on the screen. */
static bool byte_looks_the_same(double value, double byte) {
    const double bright = 0.25; /* above this the curve is flatter than 1 */
    return value > bright ||
           fabs(mwi_linear_to_srgb(byte / 255) - mwi_linear_to_srgb(value)) < 0.5 / 255;
}

/* NULL if that could be seen, which is when a screen of 8 bits would move by over half a step. */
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
    mw_array *array = mwi_mend_values(job, request, rules[role].mend);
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
