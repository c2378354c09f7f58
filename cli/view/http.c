#include "view/http.h"

#include "platform/platform.h"

#ifdef CLI_HTTP_LIBRARY

cli_http_functions cli_http;

const char *cli_http_load(void) {
#define IMPORT(name) {"MHD_" #name, (void *)&cli_http.name},
    static const cli_import imports[] = {CLI_HTTP_FUNCTIONS(IMPORT)};
#undef IMPORT
    return cli_load_library(CLI_HTTP_LIBRARY, imports, sizeof imports / sizeof *imports);
}

#else

#define LINKED(name) MHD_##name,
cli_http_functions cli_http = {CLI_HTTP_FUNCTIONS(LINKED)};
#undef LINKED

const char *cli_http_load(void) {
    return NULL;
}

#endif
