/* The input is an image, which a material both passes on and decodes. */
#include "../harness.h"

static const char model[] = "mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\n"
                            "usemtl a\nf 1/1 2/1 3/1"
                            "\n--file a.mtl\nnewmtl a\nmap_Kd a.png\nbump a.png"
                            "\n--file a.png\n";

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_side_file(model, data, size, "model.obj");
    return 0;
}
