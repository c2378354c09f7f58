#include "view/http.h"

#include "platform/platform.h"

cli_http_functions cli_http;

const char *cli_http_load(void) {
#define IMPORT(name) {"MHD_" #name, (void *)&cli_http.name},
    static const cli_import imports[] = {CLI_HTTP_FUNCTIONS(IMPORT)};
#undef IMPORT
    return cli_load_library(CLI_HTTP_LIBRARY, imports, sizeof imports / sizeof *imports);
}
