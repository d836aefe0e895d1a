/* What a context keeps of its GPU, and the back end's parts. They all run with the device current. */
#pragma once
#include "core/context.h"
#include "cuda/device.h"
#include "cuda/kernels/kernels.h"
#include "plan/plan_memo.h"

#include <string.h>

typedef struct {
    mki_gpu_facts facts, portable_facts;
    uint64_t serial;
    uint64_t driver_context_id; /* at the last wait */
    mki_plan_memo plans;
    cudaMemPool_t pool;               /* created by the first call that needs workspace */
    struct mki_host_staging *staging; /* created by the first call with a host matrix */
} mki_gpu;

static inline mki_queue mki_queue_of(const mk_context *context) {
    mki_gpu *gpu = context->state;
    bool portable = context->forced.kernels && strcmp(context->forced.kernels, "portable") == 0;
    return (mki_queue){context->stream, context->device, gpu->serial, portable ? &gpu->portable_facts : &gpu->facts,
                       &gpu->plans};
}

mk_status mki_cuda_gemm(mk_context *context, const mki_gemm *product);
void mki_cuda_plan_gemm(mk_context *context, const mki_gemm *product, mk_plan_info *info);
/* The same, with operands in host memory. */
mk_status mki_cuda_host_gemm(mk_context *context, const mki_gemm *product);
void mki_cuda_plan_host_gemm(mk_context *context, const mki_gemm *product, mk_plan_info *info);
/* Queues every block of a plan, whose workspace has been granted. Sets `wrote` once a kernel that writes c is queued: a
 * later launch can still lack the memory to load its kernel. */
cudaError_t mki_run_plan(const mki_queue *queue, const mki_gpu_terms *terms, const mki_gpu_plan *plan,
                         const mki_gemm *product, void *workspace, bool *wrote);
cudaError_t mki_run_packed(const mki_queue *queue, const mki_gpu_terms *terms, bool interleaves, const mki_gemm *block,
                           void *workspace, bool *wrote);

/* With every operand on the GPU. */
mk_status mki_cuda_copy(mk_context *context, mk_matrix from, mk_matrix to);
mk_status mki_cuda_join(mk_context *context, const mki_join *join);
mk_status mki_cuda_transpose_in_place(mk_context *context, mk_matrix matrices);

/* Waits for the stream. Refuses under capture. */
mk_status mki_cuda_wait(mk_context *context);
/* A copy with one side in host memory. */
mk_status mki_cuda_transfer(mk_context *context, mk_matrix from, mk_matrix to);
