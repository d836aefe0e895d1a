#include "cuda/workspace.h"

#include "core/error.h"
#include "cuda/state.h"

size_t mki_workspace_limit(const mk_context *context) {
    bool loan_is_less = context->lent_workspace && context->lent_bytes < context->workspace_limit;
    return loan_is_less ? context->lent_bytes : context->workspace_limit;
}

static cudaError_t create_pool(int device, cudaMemPool_t *pool) {
    struct cudaMemPoolProps properties = {.allocType = cudaMemAllocationTypePinned,
                                          .location = {.type = cudaMemLocationTypeDevice, .id = device}};
    uint64_t keep = UINT64_MAX; /* mapping memory anew costs more than most products */
    cudaMemPool_t created = NULL;
    cudaError_t error = cudaMemPoolCreate(&created, &properties);
    if (error != cudaSuccess) return error;
    error = cudaMemPoolSetAttribute(created, cudaMemPoolAttrReleaseThreshold, &keep);
    if (error == cudaSuccess)
        *pool = created;
    else
        (void)cudaMemPoolDestroy(created);
    return error;
}

void *mki_take_workspace(mk_context *context, size_t bytes) {
    if (bytes > mki_workspace_limit(context)) return NULL;
    if (context->lent_workspace) return context->lent_workspace;
    mki_gpu *gpu = context->state;
    void *workspace = NULL;
    cudaError_t error = gpu->pool ? cudaSuccess : create_pool(context->device, &gpu->pool);
    if (error == cudaSuccess) error = cudaMallocFromPoolAsync(&workspace, bytes, gpu->pool, context->stream);
    return mki_cuda_worked(error) ? workspace : NULL;
}

mk_status mki_return_workspace(mk_context *context, void *workspace) {
    if (workspace == context->lent_workspace) return MK_OK;
    return mki_cuda_status(cudaFreeAsync(workspace, context->stream), "freeing the workspace");
}

mk_status mki_trim_workspace(mk_context *context) {
    const mki_gpu *gpu = context->state;
    if (!gpu->pool) return MK_OK;
    MKI_TRY(mki_cuda_wait(context));
    return mki_cuda_status(cudaMemPoolTrimTo(gpu->pool, 0), "releasing the workspace");
}

void mki_close_workspace(mk_context *context) {
    const mki_gpu *gpu = context->state;
    if (gpu->pool) (void)mki_cuda_worked(cudaMemPoolDestroy(gpu->pool)); /* takes effect once queued frees are done */
}
