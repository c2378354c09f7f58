/* What `view` asks of Windows: a socket, random bytes and a browser. */
#define _CRT_RAND_S
#include "platform/platform.h"

#include <errno.h>
#include <stdlib.h>
#include <winsock2.h>

/* After winsock2.h, which brings in the types that it needs. */
#include <shellapi.h>

static int socket_errno(void) {
    switch (WSAGetLastError()) {
    case WSAEADDRINUSE:
        return EADDRINUSE;
    case WSAEACCES:
        return EACCES;
    default:
        return EIO;
    }
}

/* SO_REUSEADDR would let another program take the port here. A socket fits in an int. */
int cli_listen_on_loopback(unsigned *port, int backlog, int *listener) {
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)*port),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int size = sizeof address;
    WSAStartup(MAKEWORD(2, 2), &(WSADATA){0});
    const SOCKET own = WSASocketW(AF_INET, SOCK_STREAM, 0, NULL, 0,
                                  WSA_FLAG_OVERLAPPED | WSA_FLAG_NO_HANDLE_INHERIT);
    if (own == INVALID_SOCKET) {
        return socket_errno();
    }
    setsockopt(own, SOL_SOCKET, SO_EXCLUSIVEADDRUSE, (const char *)&(int){1}, sizeof(int));
    if (bind(own, (struct sockaddr *)&address, size) != 0 || listen(own, backlog) != 0 ||
        getsockname(own, (struct sockaddr *)&address, &size) != 0) {
        const int error = socket_errno();
        closesocket(own);
        return error;
    }
    *listener = (int)own;
    *port = ntohs(address.sin_port);
    return 0;
}

/* rand_s is the system's cryptographic generator. */
int cli_random_bytes(void *bytes, size_t size) {
    int error = 0;
    for (size_t i = 0; error == 0 && i < size; i++) {
        unsigned value = 0;
        error = rand_s(&value);
        ((unsigned char *)bytes)[i] = (unsigned char)value;
    }
    return error;
}

/* Linking shell32 would make every command load the windowing system. */
bool cli_open_browser(char *address) {
    __typeof__(ShellExecuteW) *execute = NULL;
    const cli_import import = {"ShellExecuteW", (void *)&execute};
    wchar_t wide[256];
    if (MultiByteToWideChar(CP_UTF8, 0, address, -1, wide, ARRAYSIZE(wide)) == 0 ||
        cli_load_library("shell32.dll", &import, 1) != NULL) {
        return false;
    }
    const wchar_t *browser = _wgetenv(L"BROWSER");
    const bool is_chosen = browser != NULL && browser[0] != L'\0';
    HINSTANCE result = execute(NULL, L"open", is_chosen ? browser : wide, is_chosen ? wide : NULL,
                               NULL, SW_SHOWNORMAL);
    return (intptr_t)result > 32; /* what is lower is an error code */
}
