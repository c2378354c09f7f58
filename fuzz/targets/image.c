/* The input is an image, which a material both passes on and decodes. */
#include "../harness.h"

#include <stdlib.h>
#include <string.h>

static const char model[] = "mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\n"
                            "usemtl a\nf 1/1 2/1 3/1"
                            "\n--file a.mtl\nnewmtl a\nmap_Kd a.png\nbump a.png"
                            "\n--file a.png\n";

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const size_t start = sizeof model - 1;
    uint8_t *files = malloc(start + size);
    if (files == NULL) {
        abort();
    }
    memcpy(files, model, start);
    memcpy(files + start, data, size);
    fuzz_format(files, start + size, "model.obj");
    free(files);
    return 0;
}
