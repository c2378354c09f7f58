#include "base/platform/platform.h"

bool mwi_os_is_windows(void) {
    return false;
}
