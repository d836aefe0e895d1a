/* One thread's work on a plan or a short cut. Nothing here depends on the precision or the instruction set. */
#pragma once
#include "cpu/kernels.h"
#include "cpu/threads.h"
#include "plan/cpu_gemm.h"
#include "plan/cpu_short_cut.h"

typedef struct {
    const mki_gemm *product; /* transposed, if the plan says so */
    const mki_cpu_kernels *kernels;
    int64_t element_bytes;
    mki_cpu_plan plan;
    char *workspace; /* the pieces' sums, then each thread's part */
} mki_cpu_job;

void mki_take_cpu_short_cut(const mki_cpu_kernels *kernels, const mki_gemm *product, mki_cpu_short_cut way);

void mki_run_cpu_task(const mki_cpu_job *job, int64_t task, int rank);

/* Stores this thread's share of c from the pieces' sums, or from no sums if there are no pieces. */
void mki_finish_cpu_share(const mki_cpu_job *job, mki_team team);
