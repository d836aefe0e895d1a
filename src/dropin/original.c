#include "dropin/original.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

_Thread_local bool mki_inside_dropin;

typedef struct {
    uintptr_t start, end;
} address_range;

/* The answer for callers in one range. Bindings are only ever added, so readers need no lock. */
typedef struct mki_binding {
    address_range callers;
    mki_function *function;
    struct mki_binding *next;
} binding;

static bool holds(address_range range, const void *address) {
    return (uintptr_t)address >= range.start && (uintptr_t)address < range.end;
}

/* A search among the loaded objects: for the one that holds `address`, or else the one with this `number`. */
typedef struct {
    const void *address;
    int number;
    address_range code;
    char path[PATH_MAX];
} search;

static int visit_object(struct dl_phdr_info *object, size_t size, void *argument) {
    (void)size;
    search *wanted = argument;
    bool found = !wanted->address && wanted->number-- == 0;
    for (int i = 0; i < object->dlpi_phnum && !found; i++) {
        uintptr_t start = object->dlpi_addr + object->dlpi_phdr[i].p_vaddr;
        address_range segment = {start, start + object->dlpi_phdr[i].p_memsz};
        found = object->dlpi_phdr[i].p_type == PT_LOAD && wanted->address && holds(segment, wanted->address);
        if (found) wanted->code = segment;
    }
    if (found) (void)snprintf(wanted->path, sizeof wanted->path, "%s", object->dlpi_name);
    return found;
}

static bool is_ours(const void *function) {
    static const char marker;
    Dl_info ours, its;
    return dladdr(&marker, &ours) && dladdr(function, &its) && ours.dli_fbase == its.dli_fbase;
}

/* Looks in a loaded library and in those that it needs. Only the main program has no path. */
static void *find_through(const char *path, const char *name) {
    void *library = *path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!library) return NULL;
    void *function = dlsym(library, name);
    if (function && !is_ours(function)) return function; /* the library stays open, so the function stays valid */
    (void)dlclose(library);
    return NULL;
}

/* Follows the loader: first the global scope, then the caller's own, which is where Python's modules have a BLAS. */
static void *resolve(const mki_symbol *symbol, const void *caller, address_range *callers) {
    const char *name = symbol->name;
    *callers = (address_range){0, UINTPTR_MAX};
    void *global = dlsym(RTLD_NEXT, name), *function = NULL;
    if (global && !symbol->versioned) return global;

    search object = {.address = caller, .code = {(uintptr_t)caller, (uintptr_t)caller + 1}};
    if (dl_iterate_phdr(visit_object, &object)) function = find_through(object.path, name);
    *callers = object.code;
    if (!function) function = global;
    /* After a tail call, or through a pointer, the return address is not in the library that named the function. */
    for (int number = 0; !function; number++) {
        object = (search){.number = number};
        if (!dl_iterate_phdr(visit_object, &object)) break;
        function = find_through(object.path, name);
    }
    (void)dlerror(); /* our failed look-ups are not the program's */
    return function;
}

mki_function *mki_find_original(mki_symbol *symbol, const void *caller) {
    for (const binding *known = symbol->bindings; known; known = known->next)
        if (holds(known->callers, caller)) return known->function;

    binding found = {.next = symbol->bindings};
    found.function = (mki_function *)resolve(symbol, caller, &found.callers);
    binding *kept = malloc(sizeof *kept);
    if (kept) {
        *kept = found;
        while (!atomic_compare_exchange_weak(&symbol->bindings, &kept->next, kept)) continue;
    }
    return found.function;
}

bool mki_caller_defines(mki_symbol *symbol, const void *caller) {
    const void *function = (const void *)mki_find_original(symbol, caller);
    for (const binding *known = symbol->bindings; known; known = known->next)
        if (holds(known->callers, caller)) return holds(known->callers, function);
    return false;
}
