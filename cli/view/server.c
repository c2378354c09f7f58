#include "view/server.h"
#include "run/messages.h"

#include <microhttpd.h>

#include <stdlib.h>
#include <string.h>

enum {
    MOST_CONNECTIONS = 64,
    STRANGER_SECONDS = 10, /* that a connection may idle before it has shown the token */
    STACK_BYTES = 8 << 20
};

typedef struct request {
    const view_route *route;
    view_call call;
} request;

static const char *find_header(struct MHD_Connection *connection, const char *name) {
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

static const char *find_option(void *connection, const char *name) {
    return MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, name);
}

/* Another name for this address is a page elsewhere that has rebound its own to it. */
static bool is_own_host(const view_server *server, const char *host) {
    static const char *const names[] = {"127.0.0.1", "localhost"};
    bool is_own = false;
    for (size_t i = 0; i < CLI_COUNT(names) && host != NULL; i++) {
        char own[32];
        snprintf(own, sizeof own, "%s:%u", names[i], server->port);
        is_own |= strcmp(host, own) == 0 || (server->port == 80 && strcmp(host, names[i]) == 0);
    }
    return is_own;
}

/* Its time does not tell how much of a guess was right. */
static bool is_token(const view_server *server, const char *given) {
    if (given == NULL || strlen(given) != strlen(server->token)) {
        return false;
    }
    unsigned differences = 0;
    for (size_t i = 0; given[i] != '\0'; i++) {
        differences |= (unsigned char)(given[i] ^ server->token[i]);
    }
    return differences == 0;
}

/* NULL if the request may go on. */
static const char *reason_to_refuse(const view_server *server, struct MHD_Connection *connection) {
    static const char scheme[] = "http://";
    const char *host = find_header(connection, "Host");
    const char *origin = find_header(connection, "Origin");
    if (!is_own_host(server, host)) {
        return "the request is for another host";
    }
    if (origin != NULL && (strncmp(origin, scheme, strlen(scheme)) != 0 ||
                           strcmp(origin + strlen(scheme), host) != 0)) {
        return "the request comes from another origin";
    }
    if (!is_token(server, find_header(connection, "X-Meshwright-Token")) &&
        !is_token(server, find_option(connection, "token"))) {
        return "the request lacks the token: use the address that meshwright printed";
    }
    return NULL;
}

static enum MHD_Result send_reply(struct MHD_Connection *connection, view_reply reply) {
    const char *const headers[][2] = {{"Content-Type", reply.type},
                                      {"Cache-Control", "no-store"},
                                      {"Content-Security-Policy", "frame-ancestors 'none'"},
                                      {"Cross-Origin-Opener-Policy", "same-origin"},
                                      {"Cross-Origin-Resource-Policy", "same-origin"},
                                      {"Referrer-Policy", "same-origin"},
                                      {"X-Content-Type-Options", "nosniff"}};
    struct MHD_Response *response =
        reply.body.bytes != NULL ? MHD_create_response_from_buffer(
                                       reply.body.size, reply.body.bytes, MHD_RESPMEM_MUST_FREE)
                                 : NULL;
    if (response == NULL) {
        free(reply.body.bytes);
        return MHD_NO;
    }
    bool is_whole = true;
    for (size_t i = 0; i < CLI_COUNT(headers); i++) {
        is_whole &= MHD_add_response_header(response, headers[i][0], headers[i][1]) == MHD_YES;
    }
    const enum MHD_Result result =
        is_whole ? MHD_queue_response(connection, reply.status, response) : MHD_NO;
    MHD_destroy_response(response);
    return result;
}

/* All is checked before any of the body is read. */
static enum MHD_Result admit(const view_server *server, struct MHD_Connection *connection,
                             const view_route *route, void **state) {
    const char *reason = reason_to_refuse(server, connection);
    if (reason != NULL) {
        return send_reply(connection, view_refusal(403, MW_ERROR_DENIED, reason));
    }
    if (route == NULL) {
        return send_reply(connection,
                          view_refusal(404, MW_ERROR_ARGUMENT, "there is no such route"));
    }
    const char *length = find_header(connection, "Content-Length");
    if (length != NULL && strtoull(length, NULL, 10) > view_body_limit(route)) {
        char message[80];
        snprintf(message, sizeof message, "the request's body may have %zu bytes at most",
                 view_body_limit(route));
        return send_reply(connection, view_refusal(413, MW_ERROR_LIMIT, message));
    }
    request *admitted = malloc(sizeof *admitted);
    if (admitted == NULL) {
        return MHD_NO;
    }
    *admitted = (request){route, {.find_option = find_option, .request = connection}};
    *state = admitted;
    return MHD_set_connection_option(connection, MHD_CONNECTION_OPTION_TIMEOUT, 0U);
}

/* A body that gave no length and passes the limit loses its connection. */
static enum MHD_Result receive(request *r, const char *bytes, size_t *size) {
    const bool fits = *size <= view_body_limit(r->route) - r->call.body.size;
    void *room = fits ? view_buffer_extend(&r->call.body, *size) : NULL;
    if (room == NULL) {
        return MHD_NO;
    }
    memcpy(room, bytes, *size);
    *size = 0;
    return MHD_YES;
}

static enum MHD_Result on_request(void *server, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version, const char *bytes,
                                  size_t *size, void **state) {
    (void)version;
    request *r = *state;
    if (r == NULL) {
        return admit(server, connection, view_find_route(method, path), state);
    }
    if (*size > 0) {
        return receive(r, bytes, size);
    }
    return send_reply(connection, view_answer(server, r->route, &r->call));
}

static void on_completed(void *server, struct MHD_Connection *connection, void **state,
                         enum MHD_RequestTerminationCode code) {
    (void)server;
    (void)connection;
    (void)code;
    request *r = *state;
    if (r != NULL) {
        free(r->call.body.bytes);
        free(r);
        *state = NULL;
    }
}

static int make_token(view_server *server) {
    unsigned char bytes[VIEW_TOKEN_BYTES];
    const int error = cli_random_bytes(bytes, sizeof bytes);
    for (size_t i = 0; error == 0 && i < sizeof bytes; i++) {
        snprintf(server->token + 2 * i, 3, "%02x", bytes[i]);
    }
    return error;
}

/* libmicrohttpd could open the socket, but would not say why that failed. */
int view_server_start(view_server *server, cli_run *run, unsigned port) {
    server->port = port;
    int listener = -1;
    int error = make_token(server);
    error = error == 0 ? cli_listen_on_loopback(&server->port, MOST_CONNECTIONS, &listener) : error;
    if (error != 0) {
        return cli_fail(&run->error, MW_ERROR_IO, "port %u cannot be listened on: %s", port,
                        strerror(error));
    }
    cli_ignore_closed_pipes();
    server->daemon = MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_INTERNAL_POLLING_THREAD | MHD_USE_POLL, 0, NULL,
        NULL, on_request, server, MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_NOTIFY_COMPLETED,
        on_completed, server, MHD_OPTION_CONNECTION_LIMIT, (unsigned)MOST_CONNECTIONS,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)STRANGER_SECONDS, MHD_OPTION_THREAD_STACK_SIZE,
        (size_t)STACK_BYTES, MHD_OPTION_END);
    return server->daemon != NULL
               ? CLI_SUCCESS
               : cli_fail(&run->error, MW_ERROR_IO, "the server cannot be started");
}

void view_server_stop(view_server *server) {
    if (server->daemon != NULL) {
        MHD_stop_daemon(server->daemon);
    }
}
