/* What the drop-ins share. Each links its own copy, so each has its own counts and its own guard. */
#pragma once
#include "matkiln.h"

/* Marks a function that stands in for the replaced library's. With a symbol version, callers would bypass it. */
#define MKI_EXPORT __attribute__((visibility("default")))

/* Each drop-in defines this: what it replaces, as the report names it. */
extern const char mki_replaced_library[];

/* ---- MATKILN_TAKE ---- */

typedef enum { MKI_TAKE_AUTO = 1, MKI_TAKE_ALL, MKI_TAKE_NONE } mki_take;

/* Read at the first call. A value that is none of the three gets one message, and counts as none. */
mki_take mki_take_setting(void);

/* ---- The report ---- */

typedef enum { MKI_TAKEN, MKI_FORWARDED } mki_outcome;

/* Counts a call for the report that MATKILN_REPORT asks for at exit. `reason` is a string constant of a few words. */
void mki_count_call(mki_outcome outcome, const char *reason, double flops);

/* ---- libmatkiln ---- */

#define MKI_LIBRARY_FUNCTIONS(EACH)                                                                                    \
    EACH(last_error)                                                                                                   \
    EACH(device_count)                                                                                                 \
    EACH(describe_device)                                                                                              \
    EACH(create)                                                                                                       \
    EACH(destroy)                                                                                                      \
    EACH(sync)                                                                                                         \
    EACH(set_stream)                                                                                                   \
    EACH(set_threads)                                                                                                  \
    EACH(set_workspace_limit)                                                                                          \
    EACH(set_workspace)                                                                                                \
    EACH(release_workspace)                                                                                            \
    EACH(copy)                                                                                                         \
    EACH(gemm_with)                                                                                                    \
    EACH(plan_gemm_with)

/* library->create is mk_create, and so on. */
typedef struct {
#define MKI_DECLARE(name) __typeof__(mk_##name) *(name);
    MKI_LIBRARY_FUNCTIONS(MKI_DECLARE)
#undef MKI_DECLARE
} mki_library;

/* The first call loads libmatkiln from the drop-in's own folder. Null, after one message, if that fails. */
const mki_library *mki_load_library(void);
