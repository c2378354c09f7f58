/* Making text: paths, and quantities in the unit that suits them. */
#include "support/support.h"

#include <stdarg.h>
#include <string.h>

char *cli_format(const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return length >= 0 ? text : NULL;
}

size_t cli_stem_length(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot != NULL && strchr(dot, '/') == NULL ? (size_t)(dot - path) : strlen(path);
}

/* Three digits, in the first unit that needs no more. Each is 1000 times the one before. */
static cli_label label(double amount, const char *const *units, size_t unit_count) {
    size_t unit = 0;
    for (; amount >= 999.5 && unit + 1 < unit_count; unit++) {
        amount /= 1000;
    }
    cli_label made;
    snprintf(made.text, sizeof made.text, "%.3g %s", amount, units[unit]);
    return made;
}

cli_label cli_bytes_label(uint64_t bytes) {
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB"};
    return label((double)bytes, units, CLI_COUNT(units));
}

cli_label cli_length_label(double metres) {
    static const char *const units[] = {"nm", "um", "mm", "m", "km"};
    return metres < 1e-12 ? (cli_label){"0 m"} : label(metres * 1e9, units, CLI_COUNT(units));
}

uint64_t cli_hash(uint64_t hash, const char *text) {
    do {
        hash = (hash ^ (unsigned char)*text) * UINT64_C(0x100000001b3);
    } while (*text++ != '\0');
    return hash;
}
