/* Finds the function that a caller would have reached without the drop-in. */
#pragma once
#include <stdbool.h>

typedef void mki_function(void);

/* One for each name that the drop-in exports. */
typedef struct {
    const char *name;
    bool versioned; /* callers name a version, so the library that each was linked with precedes the global scope */
    struct mki_binding *_Atomic bindings;
} mki_symbol;

/* `caller` is a return address: a process may hold several libraries with the same names. Null if it has none. */
mki_function *mki_find_original(mki_symbol *symbol, const void *caller);
/* For a versioned symbol: whether the call comes from the library that defines it. */
bool mki_caller_defines(mki_symbol *symbol, const void *caller);

/* A replaced library calls its own exported functions, which leads back here. While this is set, on the way to that
 * library or to libmatkiln, a drop-in forwards calls at once and does not count them. */
extern _Thread_local bool mki_inside_dropin;
