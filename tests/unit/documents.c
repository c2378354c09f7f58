#include "documents.h"

#include "support.h"

typedef struct stream {
    FILE *file;
    char *bytes;
    size_t size;
} stream;

typedef struct builder {
    stream json;
    stream accessors;
    stream views;
    stream binary;
    size_t accessor_count;
} builder;

enum {
    GL_UNSIGNED_BYTE = 5121,
    GL_UNSIGNED_SHORT = 5123,
    GL_FLOAT = 5126
};

static void stream_open(stream *s) {
    s->file = open_memstream(&s->bytes, &s->size);
    assert_non_null(s->file);
}

static void stream_pad(stream *s, char filler) {
    while (ftell(s->file) % 4 != 0) {
        fputc(filler, s->file);
    }
    fflush(s->file);
}

static void stream_close(stream *s) {
    fclose(s->file);
    free(s->bytes);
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

static size_t write_numbers(FILE *file, const char *text, int type) {
    for (size_t count = 0;; count++) {
        char *end = NULL;
        const float value = strtof(text, &end);
        if (end == text) {
            assert_int_equal(text[strspn(text, " ")], '>');
            return count;
        }
        if (type == GL_FLOAT) {
            fwrite(&value, sizeof value, 1, file);
        } else {
            const uint16_t whole = (uint16_t)value;
            fwrite(&whole, type == GL_UNSIGNED_BYTE ? 1 : 2, 1, file);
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
    const long start = ftell(b->binary.file);
    const size_t count = write_numbers(b->binary.file, text + used, type) / component_count(shape);
    const char *comma = b->accessor_count > 0 ? "," : "";
    fprintf(b->views.file, "%s{\"buffer\":0,\"byteOffset\":%ld,\"byteLength\":%ld}", comma, start,
            ftell(b->binary.file) - start);
    fprintf(b->accessors.file,
            "%s{\"bufferView\":%zu,\"componentType\":%d,\"count\":%zu,\"type\":\"%s\"}", comma,
            b->accessor_count, type, count, shape);
    fprintf(b->json.file, "%zu", b->accessor_count++);
    stream_pad(&b->binary, 0);
}

static void write_json(builder *b, const char *members) {
    fputs("{\"asset\":{\"version\":\"2.0\"},", b->json.file);
    for (const char *at = members; *at != '\0'; at++) {
        if (*at == '<') {
            add_accessor(b, at);
            at += strcspn(at, ">");
        } else {
            fputc(*at == '\'' ? '"' : *at, b->json.file);
        }
    }
    if (b->accessor_count > 0) {
        fflush(b->accessors.file);
        fflush(b->views.file);
        fprintf(b->json.file,
                ",\"accessors\":[%s],\"bufferViews\":[%s],\"buffers\":[{\"byteLength\":%zu}]",
                b->accessors.bytes, b->views.bytes, b->binary.size);
    }
    fputc('}', b->json.file);
    stream_pad(&b->json, ' ');
}

static void write_chunk(FILE *file, const char *kind, const stream *contents) {
    const uint32_t size = (uint32_t)contents->size;
    if (size > 0) {
        fwrite(&size, sizeof size, 1, file);
        fwrite(kind, 1, 4, file);
        fwrite(contents->bytes, 1, size, file);
    }
}

mw_bytes make_glb(const char *members) {
    builder b = {0};
    stream *const parts[] = {&b.json, &b.accessors, &b.views, &b.binary};
    for (size_t i = 0; i < MWI_COUNT(parts); i++) {
        stream_open(parts[i]);
    }
    write_json(&b, members);

    const size_t size = 20 + b.json.size + (b.binary.size > 0 ? 8 + b.binary.size : 0);
    const uint32_t version_and_size[] = {2, (uint32_t)size};
    stream glb = {0};
    stream_open(&glb);
    fputs("glTF", glb.file);
    fwrite(version_and_size, sizeof version_and_size, 1, glb.file);
    write_chunk(glb.file, "JSON", &b.json);
    write_chunk(glb.file, "BIN", &b.binary);
    fclose(glb.file);
    for (size_t i = 0; i < MWI_COUNT(parts); i++) {
        stream_close(parts[i]);
    }
    return (mw_bytes){glb.bytes, glb.size};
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
