#include "core/error.h"
#include "cuda/host_link.h"

mk_status mki_cuda_wait(mk_context *context) {
    enum cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    MKI_TRY(mki_cuda_status(cudaStreamIsCapturing(context->stream, &capture), "querying the stream"));
    if (capture != cudaStreamCaptureStatusNone)
        return MKI_FAIL(MK_INVALID, "the stream is being captured, and a call that touches host memory or waits "
                                    "cannot be part of a graph");
    MKI_TRY(mki_cuda_status(cudaStreamSynchronize(context->stream), "running the queued work"));
    mki_gpu *gpu = context->state;
    uint64_t id = mki_cuda_driver_context_id();
    if (mki_staging_is_lost(gpu, id))
        return MKI_FAIL(MK_DEVICE_ERROR, "the device was reset or its CUDA context replaced, and this context's pinned "
                                         "buffers went with it: create another");
    if (id) gpu->driver_context_id = id;
    return MK_OK;
}

mk_status mki_cuda_transfer(mk_context *context, mk_matrix from, mk_matrix to) {
    mki_link link;
    MKI_TRY(mki_open_link(context, &link));
    return mki_close_link(&link, from.device == MK_CPU ? mki_upload(&link, from, to)
                                                       : mki_queue_download(&link, from, to, NULL));
}
