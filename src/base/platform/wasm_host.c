#include "base/platform/wasm.h"

bool mwi_os_is_windows(void) {
    return mwi_host_is_windows();
}
