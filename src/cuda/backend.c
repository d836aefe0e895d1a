/* The CUDA back end's table. Each entry makes the device current around the part that does the work. */
#include "core/error.h"
#include "cpu/copy.h"
#include "cpu/random.h"
#include "cuda/host_staging.h"
#include "cuda/workspace.h"
#include "plan/host_gemm.h"

#include <stdlib.h>

static mk_status allocate(int device, size_t bytes, void **memory) {
    mki_visit visit;
    MKI_TRY(mki_cuda_enter(device, &visit));
    mk_status status = mki_cuda_status(cudaMalloc(memory, bytes), "allocating");
    size_t available = 0, total = 0;
    if (status == MK_NO_MEMORY && mki_cuda_worked(cudaMemGetInfo(&available, &total)))
        mki_record_error("no memory for %zu bytes on cuda:%d, which has %zu free", bytes, device, available);
    return mki_cuda_leave(&visit, status);
}

/* Freeing has no second chance, so it goes ahead even if the device cannot be made current. */
static void release(int device, void *memory) {
    mki_visit visit;
    bool entered = mki_cuda_enter(device, &visit) == MK_OK;
    (void)mki_cuda_worked(cudaFree(memory));
    if (entered) (void)mki_cuda_leave(&visit, MK_OK);
}

static mk_status open_gpu(mk_context *context) {
    mki_visit visit;
    mki_gpu_facts facts;
    MKI_TRY(mki_cuda_enter(context->device, &visit));
    MKI_TRY(mki_cuda_leave(&visit, mki_cuda_read_facts(context->device, &facts)));
    mki_gpu *gpu = malloc(sizeof *gpu);
    if (!gpu) return MKI_FAIL(MK_NO_MEMORY, "no memory for a context");
    static _Atomic uint64_t contexts_opened;
    *gpu = (mki_gpu){.facts = facts, .portable_facts = facts, .serial = ++contexts_opened};
    gpu->portable_facts.block_pairs = 0;
    gpu->portable_facts.chains_launches = false;
    context->state = gpu;
    context->workspace_limit = (size_t)facts.memory_bytes / 8;
    return MK_OK;
}

static void close_gpu(mk_context *context) {
    mki_visit visit;
    bool entered = mki_cuda_enter(context->device, &visit) == MK_OK;
    const mki_gpu *gpu = context->state;
    if (gpu->staging) (void)mki_cuda_worked(cudaFree(NULL)); /* gives this thread a driver context to compare */
    mki_release_staging(context);
    mki_close_workspace(context);
    if (entered) (void)mki_cuda_leave(&visit, MK_OK);
    free(context->state);
}

static mk_status sync_stream(mk_context *context) {
    mki_visit visit;
    MKI_TRY(mki_cuda_enter(context->device, &visit));
    return mki_cuda_leave(&visit, mki_cuda_wait(context));
}

static mk_status release_workspace(mk_context *context) {
    mki_visit visit;
    MKI_TRY(mki_cuda_enter(context->device, &visit));
    mk_status status = mki_cuda_wait(context);
    if (status == MK_OK) mki_release_staging(context);
    return mki_cuda_leave(&visit, status == MK_OK ? mki_trim_workspace(context) : status);
}

static mk_status gemm(mk_context *context, const mki_gemm *product) {
    mki_visit visit;
    MKI_TRY(mki_cuda_enter(context->device, &visit));
    if (mki_has_host_operand(product)) return mki_cuda_leave(&visit, mki_cuda_host_gemm(context, product));
    return mki_cuda_leave(&visit, mki_cuda_gemm(context, product));
}

static void plan_gemm(mk_context *context, const mki_gemm *product, mk_plan_info *info) {
    (mki_has_host_operand(product) ? mki_cuda_plan_host_gemm : mki_cuda_plan_gemm)(context, product, info);
}

static mk_status copy(mk_context *context, mk_matrix from, mk_matrix to) {
    if (from.device == MK_CPU && to.device == MK_CPU) {
        MKI_TRY(sync_stream(context));
        mki_cpu_copy(context->threads, from, to);
        return MK_OK;
    }
    mki_visit visit;
    MKI_TRY(mki_cuda_enter(context->device, &visit));
    if (from.device != to.device) return mki_cuda_leave(&visit, mki_cuda_transfer(context, from, to));
    return mki_cuda_leave(&visit, mki_cuda_copy(context, from, to));
}

static mk_status join(mk_context *context, const mki_join *parts) {
    mki_visit visit;
    MKI_TRY(mki_cuda_enter(context->device, &visit));
    return mki_cuda_leave(&visit, mki_cuda_join(context, parts));
}

static mk_status transpose_in_place(mk_context *context, mk_matrix matrices) {
    mki_visit visit;
    MKI_TRY(mki_cuda_enter(context->device, &visit));
    return mki_cuda_leave(&visit, mki_cuda_transpose_in_place(context, matrices));
}

static mk_status fill_random(mk_context *context, mk_distribution distribution, uint64_t seed, mk_matrix to) {
    if (to.device == MK_CPU) {
        MKI_TRY(sync_stream(context));
        mki_cpu_fill_random(context->threads, distribution, seed, to);
        return MK_OK;
    }
    mki_visit visit;
    MKI_TRY(mki_cuda_enter(context->device, &visit));
    mki_queue queue = mki_queue_of(context);
    return mki_cuda_leave(&visit,
                          mki_cuda_status(mki_launch_random(&queue, distribution, seed, to), "launching a fill"));
}

const mki_backend mki_cuda_backend = {
    .describe_device = mki_cuda_describe_device,
    .allocate = allocate,
    .release = release,
    .open = open_gpu,
    .close = close_gpu,
    .sync = sync_stream,
    .release_workspace = release_workspace,
    .gemm = gemm,
    .plan_gemm = plan_gemm,
    .copy = copy,
    .join = join,
    .transpose_in_place = transpose_in_place,
    .fill_random = fill_random,
};
