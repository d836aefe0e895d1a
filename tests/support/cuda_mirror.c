#include "support/cuda_mirror.h"

#include "core/context.h"
#include "support/cuda_calls.h"

/* Lent, because taking it from the pool would cost each product two more calls of the driver. */
enum { WORKSPACE_BYTES = 64 << 20 };

static void close_mirror(void *resource) {
    const mirror *both = resource;
    memory_use_mirror(NULL);
    CHECK_CUDA(cudaFree(both->on_gpu));
    CHECK_CUDA(cudaFreeHost(both->on_host));
}

mirror *mirror_open(mk_context *context, size_t capacity) {
    mirror *both = test_defer(close_mirror, test_alloc(sizeof *both));
    both->capacity = capacity;
    REQUIRE_CUDA(cudaMalloc((void **)&both->on_gpu, capacity + WORKSPACE_BYTES));
    REQUIRE_CUDA(cudaMallocHost((void **)&both->on_host, capacity));
    gpu_use_new_stream(context);
    REQUIRE_OK(mk_set_workspace(context, both->on_gpu + capacity, WORKSPACE_BYTES));
    memory_use_mirror(both);
    return both;
}

void mirror_send(const mirror *both, const mk_context *context) {
    REQUIRE_CUDA(cudaMemcpyAsync(both->on_gpu, both->on_host, both->used, cudaMemcpyHostToDevice, context->stream));
}

void mirror_fetch(const mirror *both, const mk_context *context) {
    REQUIRE_CUDA(cudaMemcpyAsync(both->on_host, both->on_gpu, both->used, cudaMemcpyDeviceToHost, context->stream));
    REQUIRE_CUDA(cudaStreamSynchronize(context->stream));
}
