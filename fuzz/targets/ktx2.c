/* The input is a KTX2 file. As a glTF's texture it is checked, and as a bump map it is decoded. */
#include "../harness.h"

static const char gltf[] =
    "{\"asset\": {\"version\": \"2.0\"}, \"extensionsUsed\": [\"KHR_texture_basisu\"],"
    "\"materials\": [{\"emissiveTexture\": {\"index\": 0}}], \"images\": [{\"uri\": \"a.ktx2\"}],"
    "\"textures\": [{\"extensions\": {\"KHR_texture_basisu\": {\"source\": 0}}}]}"
    "\n--file a.ktx2\n";

static const char obj[] = "mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nusemtl a\nf 1/1 2/1 3/1"
                          "\n--file a.mtl\nnewmtl a\nbump a.ktx2"
                          "\n--file a.ktx2\n";

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_side_file(gltf, data, size, "model.gltf");
    fuzz_side_file(obj, data, size, "model.obj");
    return 0;
}
