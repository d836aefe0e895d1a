/* Whether the GPU wins a product of host matrices. No clock takes part, so a program's calls go the same way on every
 * run. */
#pragma once
#include "dropin/blas/process.h"
#include "dropin/blas_call.h"

typedef struct {
    mk_device_info device;
    int threads; /* that copy for it */
} mki_gpu_setup;

/* What the GPU saves with transfers counted, less a margin; negative if it loses. Null stands for the best setup. */
double mki_seconds_saved(const mki_blas_call *call, const mki_gpu_setup *gpu);
