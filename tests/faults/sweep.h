/* Runs one use of the library again and again, with each of its calls to the system failing in turn. */
#pragma once
#include "support/targets.h"

typedef struct {
    const char *name;
    void *job;
    void (*prepare)(void *job, mk_context *context); /* before each attempt; may be null */
    mk_status (*attempt)(void *job, mk_context *context);
    /* Checks the result after MK_OK, and otherwise what the failure may leave behind. */
    void (*judge)(void *job, mk_context *context, mk_status status);
} scenario;

/* Each turn has a new context. The status must fit the fault, a second attempt must succeed, and nothing may leak. */
void sweep_faults(const target *on, scenario use);

/* False on the mock whose kernels do nothing. */
bool target_computes(const target *on);
