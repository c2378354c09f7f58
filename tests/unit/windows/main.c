/* Runs the suite that its argument names. CMakeLists.txt renames each suite's main. */
#include <stdio.h>
#include <string.h>

#define SUITE(name) int suite_##name(int argc, char **argv);
#include "suites.h"
#undef SUITE

int main(int argc, char **argv) {
#define SUITE(name)                                                                                \
    if (argc == 2 && strcmp(argv[1], #name) == 0) {                                                \
        return suite_##name(1, argv);                                                              \
    }
#include "suites.h"
    fputs("usage: unit_tests SUITE\n", stderr);
    return 2;
}
