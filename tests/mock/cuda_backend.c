/* Stands in for the rest of the CUDA back end, with the CPU's kernels queued on the mock's streams. */
#include "core/error.h"
#include "cpu/copy.h"
#include "cuda/host_staging.h"
#include "cuda/workspace.h"
#include "mock/gpu.h"
#include "plan/host_gemm.h"
#include "plan/host_parts.h"
#include "support/cuda_calls.h"
#include "support/memory.h"

#include <stdlib.h>

/* ---- Devices ---- */

int mki_cuda_device_count(void) {
    return 1;
}

int mki_cuda_current_device(void) {
    return 0;
}

mk_status mki_cuda_require_device(int device) {
    return device == 0 ? MK_OK : MKI_FAIL(MK_NO_DEVICE, "there is no cuda:%d", device);
}

uint64_t mki_cuda_driver_context_id(void) {
    return 1 + (uint64_t)mock_gpu.resets;
}

bool mki_cuda_worked(cudaError_t error) {
    return error == cudaSuccess;
}

mk_status mki_cuda_status(cudaError_t error, const char *doing) {
    if (error == cudaSuccess) return MK_OK;
    return MKI_FAIL(error == cudaErrorMemoryAllocation ? MK_NO_MEMORY : MK_DEVICE_ERROR, "failed while %s", doing);
}

/* ---- Workspace ---- */

size_t mki_workspace_limit(const mk_context *context) {
    size_t lent = context->lent_workspace ? context->lent_bytes : SIZE_MAX;
    return lent < context->workspace_limit ? lent : context->workspace_limit;
}

void *mki_take_workspace(mk_context *context, size_t bytes) {
    CHECK(bytes <= mki_workspace_limit(context));
    return context->lent_workspace ? context->lent_workspace : mock_allocate(bytes);
}

mk_status mki_return_workspace(mk_context *context, void *workspace) {
    if (workspace != context->lent_workspace) mock_free(workspace);
    return MK_OK;
}

/* ---- The table ---- */

static mk_status open_gpu(mk_context *context) {
    context->state = calloc(1, sizeof(mki_gpu));
    context->workspace_limit = SIZE_MAX;
    return context->state ? MK_OK : MK_NO_MEMORY;
}

static mk_status release_workspace(mk_context *context) {
    mki_release_staging(context);
    return MK_OK;
}

static void close_gpu(mk_context *context) {
    mki_release_staging(context);
    free(context->state);
}

static void plan_gemm(mk_context *context, const mki_gemm *product, mk_plan_info *info) {
    size_t wanted = (size_t)mki_elements_of(product->a) * mk_dtype_size(product->a.dtype);
    *info = (mk_plan_info){"mock", "", wanted <= mki_workspace_limit(context) ? wanted : 0};
    if (mki_has_host_operand(product)) mki_cuda_plan_host_gemm(context, product, info);
}

typedef struct {
    mki_gemm product;
    void *loan; /* to be spoiled, as a real product would */
    size_t loan_bytes;
} product_job;

static void run_product(void *argument) {
    const product_job *job = argument;
    if (job->loan) memset(job->loan, 0xff, job->loan_bytes);
    mk_context *cpu = NULL;
    REQUIRE_OK(mk_create(MK_CPU, &cpu));
    CHECK_OK(cpu->backend->gemm(cpu, &job->product));
    mk_destroy(cpu);
}

static mk_status gemm(mk_context *context, const mki_gemm *product) {
    if (mki_has_host_operand(product)) return mki_cuda_host_gemm(context, product);
    if (++mock_gpu.products == mock_gpu.failing_product) return MKI_FAIL(MK_NO_MEMORY, "a product failed");
    product_job job = {*product, context->lent_workspace, context->lent_bytes};
    mock_enqueue(context->stream, run_product, &job, sizeof job);
    return MK_OK;
}

static void run_copy(void *argument) {
    const mk_matrix *views = argument;
    mki_cpu_copy(1, views[0], views[1]);
}

static mk_status copy(mk_context *context, mk_matrix from, mk_matrix to) {
    if (from.device != to.device) return mki_cuda_transfer(context, from, to);
    const mk_matrix views[] = {from, to};
    mock_enqueue(context->stream, run_copy, views, sizeof views);
    return MK_OK;
}

const mki_backend mki_cuda_backend = {
    .open = open_gpu,
    .close = close_gpu,
    .sync = mki_cuda_wait,
    .release_workspace = release_workspace,
    .gemm = gemm,
    .plan_gemm = plan_gemm,
    .copy = copy,
};

/* ---- What the tests do with CUDA itself ---- */

bool gpu_succeeded(const char *file, int line, const char *source, cudaError_t error) {
    return test_equal(file, line, source, error, cudaSuccess);
}

void *gpu_allocate(size_t bytes) {
    return memory_allocate(MK_CPU, bytes);
}

void *gpu_reserve(size_t bytes) {
    return memory_reserve(MK_CPU, bytes);
}

void gpu_copy(void *to, const void *from, size_t bytes) {
    memcpy(to, from, bytes);
}
