/* libmicrohttpd. Linux's shared library is loaded only for `view`: it brings in GnuTLS and its
 * libraries, and linking them would cost every other command 2 ms and 3 MB. A static archive is
 * linked, and so is the library of macOS. */
#ifndef CLI_VIEW_HTTP_H
#define CLI_VIEW_HTTP_H

#include <microhttpd.h>

#define CLI_HTTP_FUNCTIONS(X)                                                                      \
    X(start_daemon)                                                                                \
    X(stop_daemon)                                                                                 \
    X(lookup_connection_value)                                                                     \
    X(get_connection_values)                                                                       \
    X(set_connection_option)                                                                       \
    X(create_response_from_buffer)                                                                 \
    X(add_response_header)                                                                         \
    X(queue_response)                                                                              \
    X(destroy_response)

/* Each member is the library's function of that name after MHD_. */
typedef struct cli_http_functions {
#define CLI_HTTP_MEMBER(name) __typeof__(MHD_##name) *(name);
    CLI_HTTP_FUNCTIONS(CLI_HTTP_MEMBER)
#undef CLI_HTTP_MEMBER
} cli_http_functions;

extern cli_http_functions cli_http;

/* Fills in cli_http. Returns NULL, or the reason that it could not. */
const char *cli_http_load(void);

#endif
