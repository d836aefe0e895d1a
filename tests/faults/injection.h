/* Makes the library's calls to the system fail, and keeps a ledger of what it takes from the system. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int64_t at;       /* the call that fails, counting from 1; 0 for none */
    bool persists;    /* every later call fails too */
    bool is_shortage; /* CUDA blames memory */
} fault;

typedef enum { MEMORY_CALL = 1, FILE_CALL = 2, CUDA_CALL = 4 } call_kind;

typedef struct {
    const char *first;    /* the first function that failed, or null if the fault was not reached */
    unsigned kinds;       /* of all that failed */
    bool left_cuda_error; /* for the caller's cudaGetLastError to find */
} fault_report;

/* Calls on every thread count as the library's between these two. */
void injection_begin(fault planned);
fault_report injection_end(void);

/* The function that gave a resource which has not been returned, or null. Empties the ledger. */
const char *injection_find_leak(void);

/* ---- For the wrappers ---- */

/* Declares the real function and starts its wrapper. CMakeLists.txt looks for lines that begin with WRAP. */
#define WRAP(name, result, parameters)                                                                                 \
    __typeof__(name) real_##name __asm__("__real_" #name), wrap_##name __asm__("__wrap_" #name);                       \
    result wrap_##name parameters

/* Counts a call, and tells whether it is to fail. */
bool injection_strikes(const char *function, call_kind kind);
bool injection_is_shortage(void);
void injection_clear_cuda_error(void);
/* What CUDA does for itself, between +1 and -1, is not the library's doing. */
void injection_nest(int step);

void ledger_add(const char *function, uintptr_t resource);
void ledger_remove(uintptr_t resource);
