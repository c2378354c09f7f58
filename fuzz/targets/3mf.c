#include "../archive.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_archive(data, size, "model.3mf", "3D/3dmodel.model");
    return 0;
}
