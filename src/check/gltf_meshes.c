/* Primitives: their attributes, indices, morph targets, materials and skin weights. */
#include "base/number.h"
#include "check/gltf_checker.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum {
    SIGNED_FORMATS = MWI_FORMAT_SIGNED | MWI_FORMAT_SNORM,
    SMALL_FORMATS = SIGNED_FORMATS | MWI_FORMAT_UNSIGNED | MWI_FORMAT_UNORM,
    FLOAT_OR_UNORM = MWI_FORMAT_FLOAT | MWI_FORMAT_UNORM,
    JOINT_LIMIT = UINT16_MAX + 1
};

typedef struct attribute_rule {
    unsigned shapes;
    unsigned formats;
    unsigned quantized; /* the formats that KHR_mesh_quantization adds */
} attribute_rule;

/* Both are in the order of mwi_gltf_attribute_names. Joints and weights cannot be morphed. */
static const attribute_rule base_rules[MW_CUSTOM] = {
    {MWI_SHAPE_VEC3, MWI_FORMAT_FLOAT, SMALL_FORMATS},
    {MWI_SHAPE_VEC3, MWI_FORMAT_FLOAT, MWI_FORMAT_SNORM},
    {MWI_SHAPE_VEC4, MWI_FORMAT_FLOAT, MWI_FORMAT_SNORM},
    {MWI_SHAPE_VEC2, FLOAT_OR_UNORM, SMALL_FORMATS},
    {MWI_SHAPE_VEC3 | MWI_SHAPE_VEC4, FLOAT_OR_UNORM, 0},
    {MWI_SHAPE_VEC4, MWI_FORMAT_UNSIGNED, 0},
    {MWI_SHAPE_VEC4, FLOAT_OR_UNORM, 0}};
static const attribute_rule morph_rules[MW_CUSTOM] = {
    {MWI_SHAPE_VEC3, MWI_FORMAT_FLOAT, SIGNED_FORMATS},
    {MWI_SHAPE_VEC3, MWI_FORMAT_FLOAT, MWI_FORMAT_SNORM},
    {MWI_SHAPE_VEC3, MWI_FORMAT_FLOAT, MWI_FORMAT_SNORM},
    {MWI_SHAPE_VEC2, FLOAT_OR_UNORM | MWI_FORMAT_SNORM, MWI_FORMAT_SIGNED},
    {MWI_SHAPE_VEC3 | MWI_SHAPE_VEC4, FLOAT_OR_UNORM | MWI_FORMAT_SNORM, 0}};

typedef struct mesh_checker {
    mwi_gltf_checker *c;
    bool quantized;
    mwi_map checked;      /* the hashes of the sets of influences that have been checked */
    uint64_t *joint_seen; /* for each joint, the serial number of the last vertex that used it */
    uint64_t vertex_serial;
    mwi_json_value **variant_seen; /* for each variant, the last primitive that mapped it */
    MWI_LIST(mw_index) influences; /* accessors of joints and of weights, in turn */
} mesh_checker;

typedef struct primitive {
    mwi_json_value *object;
    mwi_json_value *attributes;
    uint64_t vertex_count; /* 0 when it is unknown */
    uint64_t sets[MW_CUSTOM];
    uint64_t last_set[MW_CUSTOM];
} primitive;

typedef struct attribute {
    const char *name;
    const mwi_json_value *place;
    size_t semantic; /* MW_CUSTOM for any other name */
    uint64_t set;
    mwi_checked_accessor *accessor;
} attribute;

static size_t find_semantic(const char *name, uint64_t *set) {
    const char *end = name + strlen(name);
    for (size_t i = 0; i < MW_CUSTOM; i++) {
        if (mwi_starts_with(name, mwi_gltf_attribute_names[i])) {
            const char *rest = name + strlen(mwi_gltf_attribute_names[i]);
            const bool numbered = rest[-1] == '_' && mwi_read_unsigned(rest, end, set) == end &&
                                  (rest[0] != '0' || rest + 1 == end);
            return numbered || (rest[-1] != '_' && rest == end) ? i : MW_CUSTOM;
        }
    }
    return MW_CUSTOM;
}

static void check_alignment(mwi_gltf_checker *c, const attribute *a) {
    mwi_checked_view *view = a->accessor->view;
    const bool packed = view != NULL && view->stride == 0;
    if (a->accessor->offset % 4 != 0 || (packed && a->accessor->element_size % 4 != 0)) {
        mwi_rule_broken(c, a->place, "MESH_PRIMITIVE_ACCESSOR_UNALIGNED",
                        "each element of an attribute must start at a multiple of 4 bytes");
    }
    if (packed && view->first_attribute == NULL) {
        view->first_attribute = a->accessor;
    } else if (packed && view->first_attribute != a->accessor) {
        mwi_rule_broken(c, a->place, "MESH_PRIMITIVE_ACCESSOR_WITHOUT_BYTESTRIDE",
                        "buffer view %zu holds several attributes, so it needs a byteStride",
                        (size_t)(view - c->views));
    }
}

/* What holds for base and morph attributes alike. False if the format is not a standard one. */
static bool read_attribute(mesh_checker *m, const mwi_json_value *key, const attribute_rule *rules,
                           attribute *a) {
    mwi_gltf_checker *c = m->c;
    *a = (attribute){mwi_rule_string(c, key), .place = key + 1};
    a->semantic = find_semantic(a->name, &a->set);
    a->accessor = mwi_rule_use_accessor(c, a->place, MWI_USE_VERTICES);
    const bool standard = a->semantic != MW_CUSTOM && rules[a->semantic].shapes != 0;
    if (!standard && a->name[0] != '_') {
        mwi_rule_broken(c, a->place, "MESH_PRIMITIVE_INVALID_ATTRIBUTE",
                        "\"%.60s\" is no attribute of glTF here: a custom name starts with _",
                        a->name);
    }
    if (a->accessor == NULL) {
        return false;
    }
    check_alignment(c, a);
    if (a->semantic == MW_POSITION && !a->accessor->has_bounds) {
        mwi_rule_broken(c, a->place, "MESH_PRIMITIVE_POSITION_ACCESSOR_WITHOUT_BOUNDS",
                        "an accessor of positions needs \"min\" and \"max\"");
    }
    if (!standard) {
        return false;
    }
    const attribute_rule *rule = &rules[a->semantic];
    return mwi_rule_expect_format(c, a->place, "MESH_PRIMITIVE_ATTRIBUTES_ACCESSOR_INVALID_FORMAT",
                                  a->accessor, rule->shapes,
                                  rule->formats | (m->quantized ? rule->quantized : 0));
}

static void check_attribute_values(mwi_gltf_checker *c, const attribute *a) {
    if (a->semantic == MW_NORMAL || a->semantic == MW_TANGENT) {
        mwi_rule_check_values(c, a->place, a->accessor, MWI_UNIT_VECTORS);
    }
    if (a->semantic == MW_TANGENT) {
        mwi_rule_check_values(c, a->place, a->accessor, MWI_TANGENT_SIGNS);
    }
    if (a->semantic == MW_COLOR && a->set == 0 && a->accessor->type == MW_F32) {
        mwi_rule_check_values(c, a->place, a->accessor, MWI_UNIT_RANGE);
    }
}

static void check_base_attribute(mesh_checker *m, primitive *p, const mwi_json_value *key) {
    mwi_gltf_checker *c = m->c;
    attribute a;
    if (read_attribute(m, key, base_rules, &a)) {
        check_attribute_values(c, &a);
    }
    if (a.semantic != MW_CUSTOM) {
        p->sets[a.semantic]++;
        p->last_set[a.semantic] = a.set > p->last_set[a.semantic] ? a.set : p->last_set[a.semantic];
    }
    if (a.accessor == NULL || a.accessor->count == 0) {
        return;
    }
    if (a.semantic == MW_CUSTOM && a.accessor->format == MWI_FORMAT_U32) {
        mwi_rule_broken(c, a.place, "MESH_PRIMITIVE_ATTRIBUTES_ACCESSOR_UNSIGNED_INT",
                        "an attribute cannot be of unsigned ints");
    }
    if (p->vertex_count == 0) {
        p->vertex_count = a.accessor->count;
    } else if (p->vertex_count != a.accessor->count) {
        mwi_rule_broken(c, a.place, "MESH_PRIMITIVE_UNEQUAL_ACCESSOR_COUNT",
                        "has %" PRIu64 " elements, but the first attribute has %" PRIu64,
                        a.accessor->count, p->vertex_count);
    }
}

static void check_sets(mwi_gltf_checker *c, const primitive *p) {
    for (size_t i = 0; i < MW_CUSTOM; i++) {
        if (p->sets[i] > 0 && p->last_set[i] >= p->sets[i]) {
            mwi_rule_broken(c, p->attributes, "MESH_PRIMITIVE_INDEXED_SEMANTIC_CONTINUITY",
                            "the sets of %sn must be numbered from 0, with no gap",
                            mwi_gltf_attribute_names[i]);
        }
    }
    if (p->sets[MW_JOINTS] != p->sets[MW_WEIGHTS]) {
        mwi_rule_broken(c, p->attributes, "MESH_PRIMITIVE_JOINTS_WEIGHTS_MISMATCH",
                        "has %" PRIu64 " sets of joints, but %" PRIu64 " of weights",
                        p->sets[MW_JOINTS], p->sets[MW_WEIGHTS]);
    }
}

static void check_morph_attribute(mesh_checker *m, const primitive *p, const mwi_json_value *key) {
    mwi_gltf_checker *c = m->c;
    attribute a;
    read_attribute(m, key, morph_rules, &a);
    if (a.accessor == NULL) {
        return;
    }
    if (mwi_rule_member(c, p->attributes, a.name) == NULL) {
        mwi_rule_broken(c, a.place, "MESH_PRIMITIVE_MORPH_TARGET_NO_BASE_ACCESSOR",
                        "the primitive has no %.60s to morph", a.name);
    } else if (a.accessor->count != p->vertex_count) {
        mwi_rule_broken(c, a.place, "MESH_PRIMITIVE_MORPH_TARGET_INVALID_ATTRIBUTE_COUNT",
                        "has %" PRIu64 " elements, but the primitive has %" PRIu64 " vertices",
                        a.accessor->count, p->vertex_count);
    }
}

static void check_indices(mwi_gltf_checker *c, const primitive *p) {
    const mwi_json_value *place = mwi_rule_member(c, p->object, "indices");
    const mwi_checked_accessor *a = mwi_rule_use_accessor(c, place, MWI_USE_INDICES);
    if (a == NULL) {
        return;
    }
    if (a->view != NULL && a->view->stride > 0) {
        mwi_rule_broken(c, place, "MESH_PRIMITIVE_INDICES_ACCESSOR_WITH_BYTESTRIDE",
                        "a view of indices cannot have a stride");
    }
    if (!mwi_rule_expect_format(c, place, "MESH_PRIMITIVE_INDICES_ACCESSOR_INVALID_FORMAT", a,
                                MWI_SHAPE_SCALAR, MWI_FORMAT_UNSIGNED | MWI_FORMAT_U32) ||
        a->data == NULL) {
        return;
    }
    const uint64_t largest = (uint64_t)a->largest;
    if (p->vertex_count > 0 && largest >= p->vertex_count) {
        mwi_rule_broken(c, place, "ACCESSOR_INDEX_OOB",
                        "has the index %" PRIu64 ", but there are %" PRIu64 " vertices", largest,
                        p->vertex_count);
    }
    if (largest + 1 == UINT64_C(1) << 8 * a->component_size) {
        mwi_rule_broken(c, place, "ACCESSOR_INDEX_PRIMITIVE_RESTART",
                        "has the index %" PRIu64 ", which a GPU takes as a primitive restart",
                        largest);
    }
}

/* `owner` is the primitive, or one of its variants' mappings. */
static void check_material(mwi_gltf_checker *c, const primitive *p, mwi_json_value *owner) {
    const mwi_json_value *place = mwi_rule_member(c, owner, "material");
    if (place == NULL) {
        return;
    }
    const mwi_material_needs *needs = &c->materials[mwi_rule_index(c, place)];
    if (needs->uv_sets > p->sets[MW_UV]) {
        mwi_rule_broken(c, place, "MESH_PRIMITIVE_TOO_FEW_TEXCOORDS",
                        "the material reads TEXCOORD_%" PRIu64 ", which the primitive lacks",
                        needs->uv_sets - 1);
    }
    if (needs->tangents && !needs->has_normal_map &&
        (p->sets[MW_NORMAL] == 0 || p->sets[MW_TANGENT] == 0)) {
        mwi_rule_broken(c, place, "MESH_PRIMITIVE_NO_TANGENT_SPACE",
                        "the material needs normals and tangents, or a normal map to make them by");
    }
}

static void check_variants(mesh_checker *m, const primitive *p) {
    mwi_gltf_checker *c = m->c;
    mwi_json_value *mappings =
        mwi_rule_member(c, mwi_rule_extension(c, p->object, MWI_VARIANTS), "mappings");
    MWI_JSON_EACH (mapping, mappings) {
        check_material(c, p, mapping);
        mwi_json_value *variants = mwi_rule_member(c, mapping, "variants");
        MWI_JSON_EACH (item, variants) {
            const mw_index variant = mwi_rule_index(c, item);
            if (variant != MW_NONE && m->variant_seen[variant] == p->object) {
                mwi_rule_broken(c, item, "KHR_MATERIALS_VARIANTS_NON_UNIQUE_VARIANT",
                                "the primitive maps variant %u twice", variant);
            } else if (variant != MW_NONE) {
                m->variant_seen[variant] = p->object;
            }
        }
    }
}

/* The sum is kept in single precision, and each weight may add that much rounding. */
static void check_vertex_weights(mesh_checker *m, const mwi_json_value *place, uint64_t vertex,
                                 size_t joint_count) {
    mwi_gltf_checker *c = m->c;
    float sum = 0;
    double tolerance = 0;
    m->vertex_serial++;
    for (size_t set = 0; set < m->influences.count; set += 2) {
        double joints[4] = {0};
        double weights[4] = {0};
        mwi_rule_read(&c->accessors[m->influences.items[set]], vertex, joints);
        mwi_rule_read(&c->accessors[m->influences.items[set + 1]], vertex, weights);
        for (size_t k = 0; k < 4; k++) {
            const size_t joint = (size_t)joints[k];
            if (joint >= joint_count) {
                mwi_rule_broken(c, place, "ACCESSOR_JOINTS_INDEX_OOB",
                                "vertex %" PRIu64 " has joint %zu, but its skin has %zu joints",
                                vertex, joint, joint_count);
            } else if (weights[k] < 0) {
                mwi_rule_broken(c, place, "ACCESSOR_WEIGHTS_NEGATIVE",
                                "vertex %" PRIu64 " has a negative weight", vertex);
            } else if (weights[k] != 0 && m->joint_seen[joint] == m->vertex_serial) {
                mwi_rule_broken(c, place, "ACCESSOR_JOINTS_INDEX_DUPLICATE",
                                "vertex %" PRIu64 " has two weights for joint %zu", vertex, joint);
            } else if (weights[k] != 0) {
                m->joint_seen[joint] = m->vertex_serial;
                sum = (float)((double)sum + weights[k]);
                tolerance += 2e-7;
            }
        }
    }
    if (fabs((double)sum - 1) > tolerance) {
        mwi_rule_broken(c, place, "ACCESSOR_WEIGHTS_NON_NORMALIZED",
                        "the weights of vertex %" PRIu64 " add up to %s, not to 1", vertex,
                        mwi_rule_spell((double)sum).text);
    }
}

/* Primitives that share their influences, as those of one mesh often do, are checked once. */
static void check_weights(mesh_checker *m, const primitive *p, size_t joint_count) {
    mwi_gltf_checker *c = m->c;
    uint64_t hash = joint_count;
    m->influences.count = 0;
    for (uint64_t i = 0; i < 2 * p->sets[MW_JOINTS]; i++) {
        const size_t semantic = i % 2 == 0 ? MW_JOINTS : MW_WEIGHTS;
        char name[40];
        snprintf(name, sizeof name, "%s%" PRIu64, mwi_gltf_attribute_names[semantic], i / 2);
        const mw_index index = mwi_rule_index(c, mwi_rule_member(c, p->attributes, name));
        const mwi_checked_accessor *a = index != MW_NONE ? &c->accessors[index] : NULL;
        if (a == NULL || a->data == NULL || a->count != p->vertex_count ||
            a->shape != MWI_SHAPE_VEC4 || (a->format & base_rules[semantic].formats) == 0 ||
            !MWI_ADD(c->job, &m->influences, index)) {
            return;
        }
        hash = mwi_hash_mix(mwi_hash_mix(hash, 0), index);
    }
    if (mwi_map_get(&m->checked, hash) == MW_NONE && mwi_map_set(c->job, &m->checked, hash, 0)) {
        for (uint64_t vertex = 0; vertex < p->vertex_count; vertex++) {
            check_vertex_weights(m, p->attributes, vertex, joint_count);
        }
    }
}

/* `joint_count` is 0 if no skin is used with the mesh. */
static void check_primitive(mesh_checker *m, mwi_json_value *object, size_t joint_count) {
    mwi_gltf_checker *c = m->c;
    primitive p = {object, .attributes = mwi_rule_member(c, object, "attributes")};
    if (p.attributes == NULL) {
        return;
    }
    MWI_JSON_EACH_KEY (key, p.attributes) {
        check_base_attribute(m, &p, key);
    }
    check_sets(c, &p);
    check_indices(c, &p);
    check_material(c, &p, object);
    check_variants(m, &p);
    mwi_json_value *targets = mwi_rule_member(c, object, "targets");
    MWI_JSON_EACH (target, targets) {
        MWI_JSON_EACH_KEY (key, target->type == MWI_JSON_OBJECT ? target : NULL) {
            check_morph_attribute(m, &p, key);
        }
    }
    if (joint_count > 0 && p.sets[MW_JOINTS] > 0) {
        check_weights(m, &p, joint_count);
    }
}

size_t mwi_rule_morph_count(const mwi_gltf_checker *c, mwi_json_value *mesh) {
    mwi_json_value *first = mwi_json_first(mwi_rule_member(c, mesh, "primitives"));
    return mwi_json_count(mwi_rule_member(c, first, "targets"));
}

/* The node with the smallest skin among those that show a mesh. */
typedef struct skin_user {
    const mwi_json_value *node;
    size_t joint_count;
} skin_user;

static void check_mesh(mesh_checker *m, mwi_json_value *mesh, skin_user user) {
    mwi_gltf_checker *c = m->c;
    mwi_json_value *primitives = mwi_rule_member(c, mesh, "primitives");
    const mwi_json_value *weights = mwi_rule_member(c, mesh, "weights");
    const size_t morphs = mwi_rule_morph_count(c, mesh);
    bool has_joints = false;
    MWI_JSON_EACH (object, primitives) {
        check_primitive(m, object, user.joint_count);
        has_joints |=
            mwi_rule_member(c, mwi_rule_member(c, object, "attributes"), "JOINTS_0") != NULL;
        const size_t own = mwi_json_count(mwi_rule_member(c, object, "targets"));
        if (own != morphs) {
            mwi_rule_broken(c, object, "MESH_PRIMITIVES_UNEQUAL_TARGETS_COUNT",
                            "has %zu morph targets, but the first primitive has %zu", own, morphs);
        }
    }
    if (primitives != NULL && weights != NULL && weights->size != morphs) {
        mwi_rule_broken(c, weights, "MESH_INVALID_WEIGHTS_COUNT",
                        "has %u weights for %zu morph targets", weights->size, morphs);
    }
    if (primitives != NULL && user.node != NULL && !has_joints) {
        mwi_rule_broken(c, user.node, "NODE_SKIN_WITH_NON_SKINNED_MESH",
                        "has a skin, but its mesh has no joints");
    }
}

static void find_skin_users(mwi_gltf_checker *c, skin_user *users) {
    for (size_t i = 0; i < c->lists[MWI_NODES].count; i++) {
        mwi_json_value *node = c->lists[MWI_NODES].items[i];
        const mw_index mesh = mwi_rule_index(c, mwi_rule_member(c, node, "mesh"));
        const size_t joints = mwi_json_count(
            mwi_rule_member(c, mwi_rule_follow(c, node, "skin", MWI_SKINS), "joints"));
        if (mesh != MW_NONE && joints > 0 &&
            (users[mesh].node == NULL || joints < users[mesh].joint_count)) {
            users[mesh] = (skin_user){node, joints};
        }
    }
}

void mwi_check_gltf_meshes(mwi_gltf_checker *c) {
    const size_t count = c->lists[MWI_MESHES].count;
    const size_t most_joints = c->lists[MWI_SKINS].count > 0 ? JOINT_LIMIT : 0;
    mesh_checker m = {c, .quantized = mwi_rule_declares(c, MWI_QUANTIZATION)};
    skin_user *users = mwi_arena_alloc(c->job, c->arena, count, sizeof *users);
    m.joint_seen = mwi_arena_alloc(c->job, c->arena, most_joints, sizeof *m.joint_seen);
    m.variant_seen = mwi_arena_alloc(c->job, c->arena, c->lists[MWI_VARIANT_LIST].count,
                                     sizeof(mwi_json_value *));
    if (!mwi_ok(c->job)) {
        return;
    }
    find_skin_users(c, users);
    for (size_t i = 0; i < count && mwi_progress(c->job, "checking meshes", i, count); i++) {
        check_mesh(&m, c->lists[MWI_MESHES].items[i], users[i]);
    }
    mwi_map_free(c->job->ctx, &m.checked);
    mwi_free(c->job->ctx, m.influences.items);
}
