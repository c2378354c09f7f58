#include "../harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_format(data, size, "model.usdc");
    return 0;
}
