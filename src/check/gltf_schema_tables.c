/* The members of each kind of object, and the rules that need only that object. A value that is not
 * in an enumeration is no error, since an extension may add to it. */
#include "check/gltf_schema.h"

#include <float.h>
#include <math.h>

#define QUARTER_TURN 1.5707963267948966
#define LARGEST_INTEGER 9007199254740992.0

#define MEMBERS(...) .members = ((const mwi_member_schema[]){__VA_ARGS__, {0}})
#define BOOLEAN .type = MWI_MEMBER_BOOLEAN
#define STRING .type = MWI_MEMBER_STRING
#define NUMBER(from, to) .type = MWI_MEMBER_NUMBER, .low = (from), .high = (to)
#define ANY_NUMBER NUMBER(-HUGE_VAL, HUGE_VAL)
#define POSITIVE NUMBER(DBL_TRUE_MIN, HUGE_VAL)
#define INTEGER(from, to) .type = MWI_MEMBER_INTEGER, .low = (from), .high = (to)
#define AT_LEAST(from) INTEGER(from, LARGEST_INTEGER)
#define ENUMERATION INTEGER(-LARGEST_INTEGER, LARGEST_INTEGER)
#define INDEX(of) .type = MWI_MEMBER_INDEX, .list = (of)
#define ATTRIBUTES .type = MWI_MEMBER_INDEX_MAP, .list = MWI_ACCESSORS
#define OBJECT(schema) .type = MWI_MEMBER_OBJECT, .object = &(schema)
#define SLOT(strength) OBJECT(mwi_schema_slots[strength])
#define ARRAY .array = true
#define ARRAY_OF(count) .array = true, .length = (count)
#define TOP_LEVEL .array = true, .top_level = true
#define REQUIRED .required = true
#define NAME "name", STRING

typedef const mwi_object_schema schema;

static schema sparse_indices = {MEMBERS({"bufferView", INDEX(MWI_VIEWS), REQUIRED},
                                        {"byteOffset", AT_LEAST(0)},
                                        {"componentType", ENUMERATION, REQUIRED})};
static schema sparse_values = {
    MEMBERS({"bufferView", INDEX(MWI_VIEWS), REQUIRED}, {"byteOffset", AT_LEAST(0)})};
static schema sparse = {MEMBERS({"count", AT_LEAST(1), REQUIRED},
                                {"indices", OBJECT(sparse_indices), REQUIRED},
                                {"values", OBJECT(sparse_values), REQUIRED})};
static schema accessor = {
    MEMBERS({"bufferView", INDEX(MWI_VIEWS)}, {"byteOffset", AT_LEAST(0), .needs = "bufferView"},
            {"componentType", ENUMERATION, REQUIRED}, {"count", AT_LEAST(1), REQUIRED},
            {"type", STRING, REQUIRED}, {"normalized", BOOLEAN}, {"min", ANY_NUMBER, ARRAY},
            {"max", ANY_NUMBER, ARRAY}, {"sparse", OBJECT(sparse)}, {NAME})};
static schema buffer = {MEMBERS({"byteLength", AT_LEAST(1), REQUIRED}, {"uri", STRING}, {NAME})};
static schema view = {MEMBERS({"buffer", INDEX(MWI_BUFFERS), REQUIRED}, {"byteOffset", AT_LEAST(0)},
                              {"byteLength", AT_LEAST(1), REQUIRED},
                              {"byteStride", INTEGER(4, 252)}, {"target", ENUMERATION}, {NAME})};

static void check_pointer(mwi_gltf_checker *c, mwi_json_value *object) {
    const mwi_json_value *value = mwi_rule_member(c, object, "pointer");
    const char *text = mwi_rule_string(c, value);
    bool valid = text[0] == '\0' || text[0] == '/';
    for (const char *at = strchr(text, '~'); at != NULL; at = strchr(at + 1, '~')) {
        valid &= at[1] == '0' || at[1] == '1';
    }
    if (!valid) {
        mwi_rule_broken(c, value, "PATTERN_MISMATCH", "\"%.100s\" is not a JSON pointer", text);
    }
}

static schema pointer = {MEMBERS({"pointer", STRING, REQUIRED}), check_pointer};
static schema target = {MEMBERS({"node", INDEX(MWI_NODES)}, {"path", STRING, REQUIRED})};
static schema channel = {
    MEMBERS({"sampler", INDEX(MWI_CLIP_SAMPLERS), REQUIRED}, {"target", OBJECT(target), REQUIRED})};
static schema clip_sampler = {MEMBERS({"input", INDEX(MWI_ACCESSORS), REQUIRED},
                                      {"output", INDEX(MWI_ACCESSORS), REQUIRED},
                                      {"interpolation", STRING})};
schema mwi_schema_animation = {MEMBERS({"channels", OBJECT(channel), ARRAY, REQUIRED},
                                       {"samplers", OBJECT(clip_sampler), ARRAY, REQUIRED},
                                       {NAME})};

static void check_projection(mwi_gltf_checker *c, mwi_json_value *object) {
    if (mwi_rule_number(c, object, "zfar", (double)NAN) <=
        mwi_rule_number(c, object, "znear", (double)NAN)) {
        mwi_rule_broken(c, object, "CAMERA_ZFAR_LEQUAL_ZNEAR", "zfar must be more than znear");
    }
}

static void check_orthographic(mwi_gltf_checker *c, mwi_json_value *object) {
    check_projection(c, object);
    if (mwi_rule_number(c, object, "xmag", 1) == 0 || mwi_rule_number(c, object, "ymag", 1) == 0) {
        mwi_rule_broken(c, object, "CAMERA_XMAG_YMAG_ZERO", "xmag and ymag must not be 0");
    }
}

/* For a camera or a light whose type names a member that it must have. */
static void require_for_type(mwi_gltf_checker *c, mwi_json_value *object, const char *type) {
    if (mwi_json_equals(&c->json, mwi_rule_member(c, object, "type"), type) &&
        mwi_rule_member(c, object, type) == NULL && !mwi_rule_is_faulty(object)) {
        mwi_rule_broken(c, object, "UNDEFINED_PROPERTY", "has no \"%s\"", type);
    }
}

static void check_camera(mwi_gltf_checker *c, mwi_json_value *object) {
    if (mwi_rule_member(c, object, "orthographic") != NULL &&
        mwi_rule_member(c, object, "perspective") != NULL) {
        mwi_rule_broken(c, object, "ONE_OF_MISMATCH", "is both orthographic and perspective");
    }
    require_for_type(c, object, "orthographic");
    require_for_type(c, object, "perspective");
}

static schema orthographic = {MEMBERS({"xmag", ANY_NUMBER, REQUIRED},
                                      {"ymag", ANY_NUMBER, REQUIRED}, {"zfar", POSITIVE, REQUIRED},
                                      {"znear", NUMBER(0, HUGE_VAL), REQUIRED}),
                              check_orthographic};
static schema perspective = {MEMBERS({"yfov", POSITIVE, REQUIRED}, {"zfar", POSITIVE},
                                     {"znear", POSITIVE, REQUIRED}, {"aspectRatio", POSITIVE}),
                             check_projection};
static schema camera = {MEMBERS({"type", STRING, REQUIRED}, {"orthographic", OBJECT(orthographic)},
                                {"perspective", OBJECT(perspective)}, {NAME}),
                        check_camera};

static void check_spot(mwi_gltf_checker *c, mwi_json_value *object) {
    const double inner = mwi_rule_number(c, object, "innerConeAngle", 0);
    const double outer = mwi_rule_number(c, object, "outerConeAngle", QUARTER_TURN / 2);
    if (outer <= inner && !mwi_rule_is_faulty(object)) {
        mwi_rule_broken(c, object, "KHR_LIGHTS_PUNCTUAL_LIGHT_SPOT_ANGLES",
                        "the outer cone angle, %s, must be more than the inner, %s",
                        mwi_rule_spell(outer).text, mwi_rule_spell(inner).text);
    }
}

static void check_light(mwi_gltf_checker *c, mwi_json_value *object) {
    require_for_type(c, object, "spot");
}

static schema spot = {MEMBERS({"innerConeAngle", NUMBER(0, QUARTER_TURN)},
                              {"outerConeAngle", NUMBER(DBL_TRUE_MIN, QUARTER_TURN)}),
                      check_spot};
static schema light = {MEMBERS({"type", STRING, REQUIRED}, {"color", NUMBER(0, 1), ARRAY_OF(3)},
                               {"intensity", NUMBER(0, HUGE_VAL)}, {"range", POSITIVE},
                               {"spot", OBJECT(spot)}, {NAME}),
                       check_light};
static schema lights = {MEMBERS({"lights", OBJECT(light), ARRAY, REQUIRED})};
static schema node_light = {MEMBERS({"light", INDEX(MWI_LIGHT_LIST), REQUIRED})};

static void check_image(mwi_gltf_checker *c, mwi_json_value *object) {
    const bool has_uri = mwi_rule_member(c, object, "uri") != NULL;
    const bool has_view = mwi_rule_member(c, object, "bufferView") != NULL;
    if (has_uri == has_view && !mwi_rule_is_faulty(object)) {
        mwi_rule_broken(c, object, "ONE_OF_MISMATCH", "must have either \"uri\" or \"bufferView\"");
    }
}

static schema image = {MEMBERS({"bufferView", INDEX(MWI_VIEWS), .needs = "mimeType"},
                               {"mimeType", STRING}, {"uri", STRING}, {NAME}),
                       check_image};
static schema sampler = {MEMBERS({"magFilter", ENUMERATION}, {"minFilter", ENUMERATION},
                                 {"wrapS", ENUMERATION}, {"wrapT", ENUMERATION}, {NAME})};
static schema texture = {
    MEMBERS({"sampler", INDEX(MWI_SAMPLERS)}, {"source", INDEX(MWI_IMAGES)}, {NAME})};
static schema texture_source = {MEMBERS({"source", INDEX(MWI_IMAGES)})};

#define SLOT_MEMBERS                                                                               \
    {"index", INDEX(MWI_TEXTURES), REQUIRED}, {                                                    \
        "texCoord", AT_LEAST(0)                                                                    \
    }

schema mwi_schema_slots[] = {
    [MWI_NO_STRENGTH] = {MEMBERS(SLOT_MEMBERS)},
    [MWI_UNIT_STRENGTH] = {MEMBERS(SLOT_MEMBERS, {"strength", NUMBER(0, 1)})},
    [MWI_ANY_STRENGTH] = {MEMBERS(SLOT_MEMBERS, {"scale", ANY_NUMBER})}};
schema mwi_schema_texture_transform = {
    MEMBERS({"offset", ANY_NUMBER, ARRAY_OF(2)}, {"rotation", ANY_NUMBER},
            {"scale", ANY_NUMBER, ARRAY_OF(2)}, {"texCoord", AT_LEAST(0)})};
static schema metallic_roughness = {MEMBERS(
    {"baseColorFactor", NUMBER(0, 1), ARRAY_OF(4)}, {"baseColorTexture", SLOT(MWI_NO_STRENGTH)},
    {"metallicFactor", NUMBER(0, 1)}, {"roughnessFactor", NUMBER(0, 1)},
    {"metallicRoughnessTexture", SLOT(MWI_NO_STRENGTH)})};
schema mwi_schema_material = {MEMBERS(
    {"pbrMetallicRoughness", OBJECT(metallic_roughness)}, {"normalTexture", SLOT(MWI_ANY_STRENGTH)},
    {"occlusionTexture", SLOT(MWI_UNIT_STRENGTH)}, {"emissiveTexture", SLOT(MWI_NO_STRENGTH)},
    {"emissiveFactor", NUMBER(0, 1), ARRAY_OF(3)}, {"alphaMode", STRING},
    {"alphaCutoff", NUMBER(0, HUGE_VAL)}, {"doubleSided", BOOLEAN}, {NAME})};

static schema variant = {MEMBERS({NAME, REQUIRED})};
static schema variants = {MEMBERS({"variants", OBJECT(variant), ARRAY, REQUIRED})};
static schema mapping = {MEMBERS({"variants", INDEX(MWI_VARIANT_LIST), ARRAY, REQUIRED},
                                 {"material", INDEX(MWI_MATERIALS), REQUIRED}, {NAME})};
static schema mappings = {MEMBERS({"mappings", OBJECT(mapping), ARRAY, REQUIRED})};
static schema primitive = {MEMBERS(
    {"attributes", ATTRIBUTES, REQUIRED}, {"indices", INDEX(MWI_ACCESSORS)},
    {"material", INDEX(MWI_MATERIALS)}, {"mode", INTEGER(0, 6)}, {"targets", ATTRIBUTES, ARRAY})};
static schema mesh = {MEMBERS({"primitives", OBJECT(primitive), ARRAY, REQUIRED},
                              {"weights", ANY_NUMBER, ARRAY}, {NAME})};

static schema node = {
    MEMBERS({"camera", INDEX(MWI_CAMERAS)}, {"children", INDEX(MWI_NODES), ARRAY},
            {"mesh", INDEX(MWI_MESHES)}, {"skin", INDEX(MWI_SKINS), .needs = "mesh"},
            {"weights", ANY_NUMBER, ARRAY, .needs = "mesh"}, {"matrix", ANY_NUMBER, ARRAY_OF(16)},
            {"translation", ANY_NUMBER, ARRAY_OF(3)}, {"rotation", NUMBER(-1, 1), ARRAY_OF(4)},
            {"scale", ANY_NUMBER, ARRAY_OF(3)}, {NAME})};
static schema scene = {MEMBERS({"nodes", INDEX(MWI_NODES), ARRAY}, {NAME})};
static schema skin = {MEMBERS({"inverseBindMatrices", INDEX(MWI_ACCESSORS)},
                              {"skeleton", INDEX(MWI_NODES)},
                              {"joints", INDEX(MWI_NODES), ARRAY, REQUIRED}, {NAME})};

schema mwi_schema_asset = {MEMBERS({"version", STRING, REQUIRED}, {"minVersion", STRING},
                                   {"generator", STRING}, {"copyright", STRING})};
schema mwi_schema_root = {MEMBERS(
    {"accessors", OBJECT(accessor), TOP_LEVEL},
    {"animations", OBJECT(mwi_schema_animation), TOP_LEVEL}, {"buffers", OBJECT(buffer), TOP_LEVEL},
    {"bufferViews", OBJECT(view), TOP_LEVEL}, {"cameras", OBJECT(camera), TOP_LEVEL},
    {"images", OBJECT(image), TOP_LEVEL}, {"materials", OBJECT(mwi_schema_material), TOP_LEVEL},
    {"meshes", OBJECT(mesh), TOP_LEVEL}, {"nodes", OBJECT(node), TOP_LEVEL},
    {"samplers", OBJECT(sampler), TOP_LEVEL}, {"scenes", OBJECT(scene), TOP_LEVEL},
    {"skins", OBJECT(skin), TOP_LEVEL}, {"textures", OBJECT(texture), TOP_LEVEL},
    {"scene", INDEX(MWI_SCENES)})};

const mwi_extension_schema mwi_schema_extensions[] = {
    {"EXT_texture_webp", &texture, &texture_source},
    {MWI_ANIMATION_POINTER, &target, &pointer},
    {MWI_LIGHTS, &mwi_schema_root, &lights},
    {MWI_LIGHTS, &node, &node_light},
    {MWI_VARIANTS, &mwi_schema_root, &variants},
    {MWI_VARIANTS, &primitive, &mappings},
    {MWI_TEXTURE_TRANSFORM, &mwi_schema_slots[MWI_NO_STRENGTH], &mwi_schema_texture_transform},
    {MWI_TEXTURE_TRANSFORM, &mwi_schema_slots[MWI_UNIT_STRENGTH], &mwi_schema_texture_transform},
    {MWI_TEXTURE_TRANSFORM, &mwi_schema_slots[MWI_ANY_STRENGTH], &mwi_schema_texture_transform},
    {.name = MWI_QUANTIZATION},
    {MWI_UNLIT, .owner = &mwi_schema_material},
    {"KHR_materials_anisotropy", .owner = &mwi_schema_material},
    {"KHR_materials_clearcoat", .owner = &mwi_schema_material},
    {"KHR_materials_dispersion", .owner = &mwi_schema_material},
    {"KHR_materials_emissive_strength", .owner = &mwi_schema_material},
    {"KHR_materials_ior", .owner = &mwi_schema_material},
    {"KHR_materials_iridescence", .owner = &mwi_schema_material},
    {"KHR_materials_pbrSpecularGlossiness", .owner = &mwi_schema_material},
    {"KHR_materials_sheen", .owner = &mwi_schema_material},
    {"KHR_materials_specular", .owner = &mwi_schema_material},
    {"KHR_materials_transmission", .owner = &mwi_schema_material},
    {"KHR_materials_volume", .owner = &mwi_schema_material},
    {0}};
