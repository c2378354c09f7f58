/* The program's platform layer for Windows: its start, the console, memory and folders. */
#include "base/platform/windows.h"

#include "platform/platform.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <io.h>
#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The console outlives the program, so what is changed in it is put back. */
static UINT code_page_before;
static DWORD mode_before;
static bool console_takes_escapes;

static void set_up_console(void) {
    HANDLE errors = GetStdHandle(STD_ERROR_HANDLE);
    const bool has_errors = GetConsoleMode(errors, &mode_before);
    if (has_errors || GetConsoleMode(GetStdHandle(STD_OUTPUT_HANDLE), &(DWORD){0})) {
        code_page_before = GetConsoleOutputCP();
        SetConsoleOutputCP(CP_UTF8);
    }
    console_takes_escapes =
        has_errors && SetConsoleMode(errors, mode_before | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
}

static void restore_console(void) {
    if (code_page_before != 0) {
        SetConsoleOutputCP(code_page_before);
    }
    if (console_takes_escapes) {
        SetConsoleMode(GetStdHandle(STD_ERROR_HANDLE), mode_before);
    }
}

/* Without a buffer, MinGW's printf writes each byte by itself, even within a character. */
static void set_up_streams(void) {
    static char buffers[2][1 << 14];
    _setmode(_fileno(stdin), _O_BINARY);
    _setmode(_fileno(stdout), _O_BINARY);
    _setmode(_fileno(stderr), _O_BINARY);
    setvbuf(stdout, buffers[0], _IOFBF, sizeof buffers[0]);
    setvbuf(stderr, buffers[1], _IOFBF, sizeof buffers[1]);
}

static char *to_utf8(const wchar_t *wide) {
    const int size = WideCharToMultiByte(CP_UTF8, 0, wide, -1, NULL, 0, NULL, NULL);
    char *text = malloc((size_t)size);
    if (text != NULL) {
        WideCharToMultiByte(CP_UTF8, 0, wide, -1, text, size, NULL, NULL);
    }
    return text;
}

/* Tells MinGW's start-up code to leave a pattern such as "Wheel*" as it is. */
int _dowildcard = 0;

int main(int argc, char **argv);
int wmain(int argc, wchar_t **wide_argv);

/* The entry point. The C runtime would give main its arguments in a legacy code page. */
int wmain(int argc, wchar_t **wide_argv) {
    char **argv = calloc((size_t)argc + 1, sizeof *argv);
    for (int i = 0; i < argc; i++) {
        if (argv == NULL || (argv[i] = to_utf8(wide_argv[i])) == NULL) {
            fputs("meshwright: error: there is not enough memory\n", stderr);
            return EXIT_FAILURE;
        }
    }
    set_up_streams();
    set_up_console();
    const int status = main(argc, argv);
    fflush(NULL);
    restore_console();
    return cli_is_interrupted() ? (int)STATUS_CONTROL_C_EXIT : status;
}

double cli_seconds(void) {
    LARGE_INTEGER ticks;
    LARGE_INTEGER frequency;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&frequency);
    return (double)ticks.QuadPart / (double)frequency.QuadPart;
}

bool cli_stderr_is_terminal(void) {
    return console_takes_escapes;
}

static atomic_bool is_interrupted;

/* The first Ctrl-C or Ctrl-Break cancels the job, and a second ends the program. This runs on a
 * thread of its own. */
static BOOL WINAPI on_console_event(DWORD event) {
    const bool is_first = !atomic_exchange(&is_interrupted, true);
    CancelIoEx(GetStdHandle(STD_INPUT_HANDLE), NULL);
    if (event == CTRL_CLOSE_EVENT) {
        /* Windows ends the program as soon as this returns, or else after five seconds. */
        Sleep(INFINITE);
    }
    if (!is_first) {
        restore_console();
    }
    return is_first;
}

/* Inputs are mapped, so a network drive that goes away raises an exception. */
static LONG WINAPI exit_on_page_error(EXCEPTION_POINTERS *exception) {
    if (exception->ExceptionRecord->ExceptionCode == EXCEPTION_IN_PAGE_ERROR) {
        static const char message[] =
            "meshwright: error: the disk of an input failed while it was in use\n";
        _write(_fileno(stderr), message, sizeof message - 1);
        restore_console();
        _exit(EXIT_FAILURE);
    }
    return EXCEPTION_CONTINUE_SEARCH;
}

void cli_catch_signals(void) {
    SetConsoleCtrlHandler(on_console_event, TRUE);
    AddVectoredExceptionHandler(0, exit_on_page_error);
}

/* A closed pipe only fails the write. */
void cli_ignore_closed_pipes(void) {
}

bool cli_is_interrupted(void) {
    return is_interrupted;
}

/* wmain gives the exit code that stands for Ctrl-C. */
void cli_reraise_signal(void) {
}

/* A job object, such as a container's, limits the memory that is committed, stacks included. */
double cli_address_limit(void) {
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION job = {0};
    QueryInformationJobObject(NULL, JobObjectExtendedLimitInformation, &job, sizeof job, NULL);
    const DWORD flags = job.BasicLimitInformation.LimitFlags;
    return fmin(flags & JOB_OBJECT_LIMIT_PROCESS_MEMORY ? (double)job.ProcessMemoryLimit : HUGE_VAL,
                flags & JOB_OBJECT_LIMIT_JOB_MEMORY ? (double)job.JobMemoryLimit : HUGE_VAL);
}

double cli_memory_limit(void) {
    MEMORYSTATUSEX machine = {.dwLength = sizeof machine};
    return fmin(GlobalMemoryStatusEx(&machine) ? (double)machine.ullTotalPhys : HUGE_VAL,
                cli_address_limit());
}

/* The heap has no settings that pay, and large pages need a privilege. */
void cli_tune_allocator(void) {
}

void *cli_resize(void *user, void *block, size_t size) {
    (void)user;
    return realloc(block, size);
}

/* Only from the system's own folder, and never from beside a model. */
const char *cli_load_library(const char *name, const cli_import *imports, size_t count) {
    HMODULE library = LoadLibraryExA(name, NULL, LOAD_LIBRARY_SEARCH_SYSTEM32);
    bool found = library != NULL;
    for (size_t i = 0; found && i < count; i++) {
        const FARPROC function = GetProcAddress(library, imports[i].name);
        memcpy(imports[i].pointer, &function, sizeof function);
        found = function != NULL;
    }
    return found ? NULL : "it cannot be loaded";
}

int cli_make_folder(const char *path) {
    mwi_windows_path wide;
    int error = mwi_windows_widen_path(path, &wide);
    if (error == 0 && !CreateDirectoryW(wide.text, NULL)) {
        error = mwi_windows_errno();
    }
    const mwi_stamp stamp = mwi_os_stat(path);
    if (stamp.size < 0) {
        return error;
    }
    return stamp.folder ? 0 : ENOTDIR;
}

/* A folder cannot be locked, so its identity names a mutex, which leaves no file behind. If the
 * mutex cannot be had, nobody waits. A handle fits in an int. */
int cli_lock_folder(const char *path) {
    const mwi_stamp stamp = mwi_os_stat(path);
    char name[80];
    snprintf(name, sizeof name, "Global\\meshwright-run-%" PRIx64 "-%" PRIx64,
             stamp.identity.device, stamp.identity.inode);
    HANDLE mutex = stamp.folder ? CreateMutexA(NULL, FALSE, name) : NULL;
    if (mutex == NULL) {
        return -1;
    }
    DWORD result = WAIT_TIMEOUT;
    while (result == WAIT_TIMEOUT && !cli_is_interrupted()) {
        result = WaitForSingleObject(mutex, 50);
    }
    return (int)(intptr_t)mutex;
}

void cli_unlock_folder(int lock) {
    if (lock >= 0) {
        ReleaseMutex((HANDLE)(intptr_t)lock);
        CloseHandle((HANDLE)(intptr_t)lock);
    }
}
