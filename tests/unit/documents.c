#include "documents.h"

#include "support.h"

#include "base/text.h"

typedef struct builder {
    mwi_text json;
    mwi_text accessors;
    mwi_text views;
    mwi_text binary;
    size_t accessor_count;
} builder;

enum {
    GL_UNSIGNED_BYTE = 5121,
    GL_UNSIGNED_SHORT = 5123,
    GL_FLOAT = 5126
};

static void pad(mwi_text *text, char filler) {
    while (text->bytes.count % 4 != 0) {
        mwi_text_char(text, filler);
    }
}

static int component_type(const char *name) {
    if (strcmp(name, "f32") == 0) {
        return GL_FLOAT;
    }
    return strcmp(name, "u8") == 0 ? GL_UNSIGNED_BYTE : GL_UNSIGNED_SHORT;
}

static size_t component_count(const char *shape) {
    if (strcmp(shape, "SCALAR") == 0) {
        return 1;
    }
    return strcmp(shape, "MAT4") == 0 ? 16 : (size_t)(shape[3] - '0');
}

static size_t write_numbers(mwi_text *out, const char *text, int type) {
    for (size_t count = 0;; count++) {
        char *end = NULL;
        const float value = strtof(text, &end);
        if (end == text) {
            assert_int_equal(text[strspn(text, " ")], '>');
            return count;
        }
        if (type == GL_FLOAT) {
            mwi_text_add(out, &value, sizeof value);
        } else {
            const uint16_t whole = (uint16_t)value;
            mwi_text_add(out, &whole, type == GL_UNSIGNED_BYTE ? 1 : 2);
        }
        text = end;
    }
}

static void add_accessor(builder *b, const char *text) {
    char shape[8];
    char type_name[4];
    int used = 0;
    assert_int_equal(sscanf(text, "<%7s %3s%n", shape, type_name, &used), 2);
    const int type = component_type(type_name);
    const size_t start = b->binary.bytes.count;
    const size_t count = write_numbers(&b->binary, text + used, type) / component_count(shape);
    const char *comma = b->accessor_count > 0 ? "," : "";
    mwi_text_format(&b->views, "%s{\"buffer\":0,\"byteOffset\":%zu,\"byteLength\":%zu}", comma,
                    start, b->binary.bytes.count - start);
    mwi_text_format(&b->accessors,
                    "%s{\"bufferView\":%zu,\"componentType\":%d,\"count\":%zu,\"type\":\"%s\"}",
                    comma, b->accessor_count, type, count, shape);
    mwi_text_format(&b->json, "%zu", b->accessor_count++);
    pad(&b->binary, 0);
}

static void write_json(builder *b, const char *members) {
    mwi_text_put(&b->json, "{\"asset\":{\"version\":\"2.0\"},");
    for (const char *at = members; *at != '\0'; at++) {
        if (*at == '<') {
            add_accessor(b, at);
            at += strcspn(at, ">");
        } else {
            mwi_text_char(&b->json, (char)(*at == '\'' ? '"' : *at));
        }
    }
    if (b->accessor_count > 0) {
        mwi_text_format(
            &b->json, ",\"accessors\":[%s],\"bufferViews\":[%s],\"buffers\":[{\"byteLength\":%zu}]",
            mwi_text_string(&b->accessors), mwi_text_string(&b->views), b->binary.bytes.count);
    }
    mwi_text_char(&b->json, '}');
    pad(&b->json, ' ');
}

static void write_chunk(mwi_text *glb, const char *kind, const mwi_text *contents) {
    const uint32_t size = (uint32_t)contents->bytes.count;
    if (size > 0) {
        mwi_text_add(glb, &size, sizeof size);
        mwi_text_add(glb, kind, 4);
        mwi_text_add(glb, contents->bytes.items, size);
    }
}

mw_bytes make_glb(const char *members) {
    mw_context *ctx = mw_context_create(NULL, NULL);
    mwi_job job = mwi_job_begin(ctx, NULL);
    mwi_text glb = mwi_text_begin(&job);
    builder b = {glb, glb, glb, glb, 0};
    write_json(&b, members);

    const size_t binary_size = b.binary.bytes.count;
    const size_t size = 20 + b.json.bytes.count + (binary_size > 0 ? 8 + binary_size : 0);
    const uint32_t version_and_size[] = {2, (uint32_t)size};
    mwi_text_put(&glb, "glTF");
    mwi_text_add(&glb, version_and_size, sizeof version_and_size);
    write_chunk(&glb, "JSON", &b.json);
    write_chunk(&glb, "BIN", &b.binary);
    assert_ok(mwi_job_end(&job, NULL));
    const mw_bytes result = {malloc(size), size};
    memcpy(result.data, glb.bytes.items, size);

    mwi_text *const parts[] = {&b.json, &b.accessors, &b.views, &b.binary, &glb};
    for (size_t i = 0; i < MWI_COUNT(parts); i++) {
        mwi_text_free(parts[i]);
    }
    mw_context_free(ctx);
    return result;
}

mw_bytes make_varied_glb(void) {
    return make_glb(
        "'extensionsUsed':['KHR_lights_punctual','EXT_mesh_gpu_instancing'],"
        "'extensions':{'KHR_lights_punctual':{'lights':[{'type':'point','intensity':2.5}]}},"
        "'scene':0,'scenes':[{'nodes':[0,1,3,4]}],"
        "'nodes':[{'name':'skinned','mesh':0,'skin':0,'extras':{'mass':1.5}},"
        " {'translation':[0.25,1.5,0],'children':[2]},{'rotation':[0,0,0.6,0.8]},"
        " {'mesh':1,'extensions':{'EXT_mesh_gpu_instancing':{'attributes':"
        "   {'TRANSLATION':<VEC3 f32 0 0 0  2.5 0 0>}}}},"
        " {'camera':0,'extensions':{'KHR_lights_punctual':{'light':0}}}],"
        "'meshes':[{'weights':[0.5],'extras':{'targetNames':['bulge']},'primitives':[{"
        "  'attributes':{" TRIANGLE ",'NORMAL':<VEC3 f32 0 0 1  0 0 1  0 0 1>,"
        "   'TANGENT':<VEC4 f32 1 0 0 1  1 0 0 1  1 0 0 1>,'TEXCOORD_0':<VEC2 f32 0 0  1 0  0 1>,"
        "   'COLOR_0':<VEC3 f32 1 0 0  0 1 0  0 0 1>,'_HEAT':<SCALAR f32 1 2 3>,"
        "   'JOINTS_0':<VEC4 u8 0 1 0 0  1 0 0 0  0 1 0 0>,"
        "   'WEIGHTS_0':<VEC4 f32 0.5 0.5 0 0  1 0 0 0  0.5 0.25 0 0>},"
        "  'indices':<SCALAR u16 0 1 2>,'material':0,"
        "  'targets':[{'POSITION':<VEC3 f32 0 0 0.5  0 0 0  0 0 0>}]}]},"
        " {'primitives':[{'mode':5,'attributes':{'POSITION':<VEC3 f32 0 0 0 1 0 0 0 1 0 1 1 "
        "0>}}]}],"
        "'skins':[{'joints':[1,2],'inverseBindMatrices':<MAT4 f32"
        "  1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1  1 0 0 0 0 1 0 0 0 0 1 0 0 -1 0 1>}],"
        "'animations':[{'name':'wave','channels':["
        "  {'sampler':0,'target':{'node':2,'path':'rotation'}},"
        "  {'sampler':1,'target':{'node':0,'path':'weights'}}],'samplers':["
        "  {'input':<SCALAR f32 0 1.5>,'output':<VEC4 f32 0 0 0 1  0 0 1 0>},"
        "  {'input':<SCALAR f32 0 1>,'output':<SCALAR f32 0 0 1  1 1 0>,"
        "   'interpolation':'CUBICSPLINE'}]}],"
        "'materials':[{'name':'paint','pbrMetallicRoughness':{'roughnessFactor':0.75,"
        "  'baseColorTexture':{'index':0}}}],"
        "'textures':[{'source':0,'sampler':0}],'samplers':[{'wrapS':33071}],"
        "'images':[{'uri':'data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJ'}],"
        "'cameras':[{'type':'perspective','perspective':{'yfov':0.75,'znear':0.125}}]");
}
