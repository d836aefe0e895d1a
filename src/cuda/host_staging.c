#include "cuda/host_staging.h"

#include "core/error.h"

#include <stdlib.h>

enum { EVENTS = 2 * MKI_BUFFERS + MKI_STEP_EVENTS + 1 };

static cudaEvent_t *event_at(mki_host_staging *staging, int index) {
    if (index < 2 * MKI_BUFFERS) return &(index % 2 ? &staging->up : &staging->down)->buffers[index / 2].crossed;
    return index < EVENTS - 1 ? &staging->computed[index - 2 * MKI_BUFFERS] : &staging->uploaded;
}

static cudaError_t create_streams_and_events(mki_host_staging *staging) {
    cudaError_t error = cudaStreamCreateWithFlags(&staging->up.stream, cudaStreamNonBlocking);
    if (!error) error = cudaStreamCreateWithFlags(&staging->down.stream, cudaStreamNonBlocking);
    for (int i = 0; i < EVENTS && !error; i++)
        error = cudaEventCreateWithFlags(event_at(staging, i), cudaEventDisableTiming);
    return error;
}

mk_status mki_need_staging(mk_context *context, mki_host_staging **staging) {
    mki_gpu *gpu = context->state;
    mk_status status = MK_OK;
    if (!gpu->staging) {
        gpu->staging = calloc(1, sizeof *gpu->staging);
        if (!gpu->staging) return MKI_FAIL(MK_NO_MEMORY, "no memory to stage host matrices");
        status = mki_cuda_status(create_streams_and_events(gpu->staging), "creating streams for host matrices");
        if (status != MK_OK) mki_release_staging(context);
    }
    *staging = gpu->staging;
    return status;
}

mk_status mki_need_pinned(const mk_context *context, mki_pinned_buffer *buffer) {
    if (buffer->pinned) return MK_OK;
    return mki_cuda_status(cudaMallocHost(&buffer->pinned, (size_t)mki_part_bytes(context)), "pinning host memory");
}

mk_status mki_need_scratch(const mk_context *context, mki_host_staging *staging) {
    if (staging->scratch) return MK_OK;
    return mki_cuda_status(cudaMalloc(&staging->scratch, (size_t)mki_part_bytes(context)),
                           "allocating room for host matrices");
}

static void release_lane(const mki_lane *lane) {
    if (lane->stream) (void)mki_cuda_worked(cudaStreamDestroy(lane->stream));
    for (int i = 0; i < MKI_BUFFERS; i++)
        if (lane->buffers[i].pinned) (void)mki_cuda_worked(cudaFreeHost(lane->buffers[i].pinned));
}

bool mki_staging_is_lost(const mki_gpu *gpu, uint64_t driver_context_id) {
    return gpu->staging && driver_context_id && gpu->driver_context_id && driver_context_id != gpu->driver_context_id;
}

static void release_pieces(mki_host_staging *staging) {
    release_lane(&staging->up);
    release_lane(&staging->down);
    for (int i = 0; i < EVENTS; i++)
        if (*event_at(staging, i)) (void)mki_cuda_worked(cudaEventDestroy(*event_at(staging, i)));
    if (staging->scratch) (void)mki_cuda_worked(cudaFree(staging->scratch));
}

void mki_release_staging(mk_context *context) {
    mki_gpu *gpu = context->state;
    if (gpu->staging && !mki_staging_is_lost(gpu, mki_cuda_driver_context_id())) release_pieces(gpu->staging);
    free(gpu->staging);
    gpu->staging = NULL;
}
