#include "../archive.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_archive(data, size, "model.zip", "readme.txt");
    return 0;
}
