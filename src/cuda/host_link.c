#include "cuda/host_link.h"

#include "core/arithmetic.h"
#include "core/conversion.h"
#include "core/error.h"
#include "cpu/copy.h"

enum {
    MOST_THREADS = 32, /* enough to fill the link both ways */
    PARTS_TO_OVERLAP = 8,
    LEAST_PART_SHARE = 4,  /* of a buffer: a smaller part costs more in calls than it gains in overlap */
    SMALL_SHARE = 32,      /* of a buffer: the driver's own staging is as fast up to this */
    LEAST_RUN_BYTES = 1024 /* copy engines crawl over shorter rows */
};

/* The type that crosses. The GPU converts if it can, being the faster. */
static mk_dtype wire_type(mki_crossing part, bool upward) {
    mk_dtype host = part.host.dtype, device = part.device.dtype;
    return (upward ? mki_gpu_converts(host, device) : mki_gpu_converts(device, host)) ? host : device;
}

static mki_parts cut(const mki_link *link, mk_matrix host, mk_matrix device) {
    int64_t size = mki_max((int64_t)mk_dtype_size(host.dtype), (int64_t)mk_dtype_size(device.dtype));
    int64_t most = mki_part_bytes(link->context) / size;
    int64_t wanted = mki_max(mki_ceil_div(mki_elements_of(host), PARTS_TO_OVERLAP), most / LEAST_PART_SHARE);
    return mki_cut_into_parts(host, device, mki_min(wanted, most));
}

/* The part as it lies in a buffer. */
static mk_matrix in_buffer(mk_matrix part, void *buffer, mk_dtype dtype, int device) {
    mk_matrix view = mk_row_major(buffer, dtype, device, part.rows, part.cols);
    view = mk_batched(view, part.batch, part.batch > 1 ? part.rows * part.cols : 0);
    if (part.rows == 1) view.row_stride = 0;
    if (part.cols == 1) view.col_stride = 0;
    return view;
}

static bool is_run(mk_matrix part) {
    mk_matrix run = in_buffer(part, part.data, part.dtype, part.device);
    return part.col_stride == run.col_stride && part.row_stride == run.row_stride &&
           part.batch_stride == run.batch_stride;
}

static bool is_pinned(const void *address) {
    struct cudaPointerAttributes attributes;
    return mki_cuda_worked(cudaPointerGetAttributes(&attributes, address)) && attributes.type == cudaMemoryTypeHost;
}

static cudaError_t send(const mki_link *link, mk_matrix from, mk_matrix to) {
    bool upward = from.device == MK_CPU;
    enum cudaMemcpyKind kind = upward ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost;
    cudaStream_t stream = upward ? link->up : link->down;
    if (is_run(from) && is_run(to)) return cudaMemcpyAsync(to.data, from.data, (size_t)mki_bytes_of(to), kind, stream);
    size_t size = mk_dtype_size(to.dtype);
    return cudaMemcpy2DAsync(to.data, (size_t)to.row_stride * size, from.data, (size_t)from.row_stride * size,
                             (size_t)to.cols * size, (size_t)to.rows, kind, stream);
}

static bool has_long_rows(mk_matrix part) {
    return part.batch == 1 && part.col_stride == 1 && part.row_stride >= part.cols &&
           part.cols * (int64_t)mk_dtype_size(part.dtype) >= LEAST_RUN_BYTES;
}

/* Sends the part with no buffer, where that is as fast. CUDA refuses a range that is only partly pinned. */
static bool sent_directly(const mki_link *link, mki_crossing part, bool upward) {
    if (part.host.dtype != part.device.dtype) return false;
    bool runs = is_run(part.host) && is_run(part.device);
    bool small =
        runs && link->up == link->down && mki_bytes_of(part.host) <= mki_part_bytes(link->context) / SMALL_SHARE;
    bool rows = has_long_rows(part.host) && has_long_rows(part.device);
    if (!small && !((runs || rows) && is_pinned(part.host.data))) return false;
    if ((upward ? send(link, part.host, part.device) : send(link, part.device, part.host)) == cudaSuccess) return true;
    (void)cudaGetLastError();
    return false;
}

/* Sends between a pinned buffer and the device's view, through the scratch memory if that view is no plain run. */
static mk_status send_staged(const mki_link *link, mk_matrix staged, mk_matrix device, bool upward) {
    mk_context *context = link->context;
    bool through_scratch = !is_run(device) || device.dtype != staged.dtype;
    if (through_scratch) MKI_TRY(mki_need_scratch(context, link->staging));
    mk_matrix run = through_scratch ? in_buffer(device, link->staging->scratch, staged.dtype, device.device) : device;
    if (through_scratch && !upward) MKI_TRY(context->backend->copy(context, device, run));
    MKI_TRY(upward ? mki_cuda_status(send(link, staged, run), "uploading")
                   : mki_cuda_status(send(link, run, staged), "downloading"));
    return through_scratch && upward ? context->backend->copy(context, run, device) : MK_OK;
}

static void copy_on_host(const mki_link *link, mk_matrix from, mk_matrix to) {
    mki_mover mover = mki_cpu_mover(link->context, mki_bytes_of(to));
    mover.beyond_caches = true; /* whatever the size: a copy engine, not this core, has the other end of a buffer */
    mover.threads = (int)mki_min(mover.threads, MOST_THREADS);
    mover.one_team = true;
    mki_mover_copy(&mover, from, to);
}

/* ---- Down ---- */

static mk_status send_next_part_down(mki_link *link) {
    const mki_download *download = &link->downloads[link->downloads_sent % MKI_MOST_C_SLOTS];
    if (link->next_part == 0 && download->after)
        MKI_TRY(mki_cuda_status(cudaStreamWaitEvent(link->down, download->after, 0), "ordering a download"));
    mki_crossing part = mki_part_at(&download->parts, link->next_part++);
    mki_pinned_buffer *buffer = &link->staging->down.buffers[link->parts_sent % MKI_BUFFERS];
    mki_landing landing = {.host = part.host, .ends_download = link->next_part == download->parts.count};
    if (sent_directly(link, part, false)) {
        link->wrote_to_host = true;
    } else {
        MKI_TRY(mki_need_pinned(link->context, buffer));
        landing.staged = in_buffer(part.host, buffer->pinned, wire_type(part, false), MK_CPU);
        MKI_TRY(send_staged(link, landing.staged, part.device, false));
    }
    link->landings[link->parts_sent++ % MKI_BUFFERS] = landing;
    if (landing.ends_download) {
        link->downloads_sent++;
        link->next_part = 0;
    }
    return mki_cuda_status(cudaEventRecord(buffer->crossed, link->down), "downloading");
}

static mk_status fill_down_lane(mki_link *link) {
    while (link->downloads_sent < link->downloads_queued && link->parts_sent - link->parts_landed < MKI_BUFFERS)
        MKI_TRY(send_next_part_down(link));
    return MK_OK;
}

static cudaEvent_t next_landing(const mki_link *link) {
    return link->staging->down.buffers[link->parts_landed % MKI_BUFFERS].crossed;
}

static mk_status land_part(mki_link *link) {
    MKI_TRY(mki_cuda_status(cudaEventSynchronize(next_landing(link)), "running the queued work"));
    const mki_landing *landing = &link->landings[link->parts_landed++ % MKI_BUFFERS];
    if (landing->staged.data) copy_on_host(link, landing->staged, landing->host);
    link->wrote_to_host = true;
    link->downloads_finished += landing->ends_download;
    return fill_down_lane(link);
}

mk_status mki_queue_download(mki_link *link, mk_matrix from, mk_matrix to, cudaEvent_t after) {
    link->downloads[link->downloads_queued++ % MKI_MOST_C_SLOTS] = (mki_download){cut(link, to, from), after};
    return fill_down_lane(link);
}

mk_status mki_finish_downloads(mki_link *link, int64_t left) {
    while (link->downloads_queued - link->downloads_finished > left) MKI_TRY(land_part(link));
    return MK_OK;
}

/* ---- Up ---- */

static bool is_pending(cudaEvent_t event) {
    cudaError_t error = cudaEventQuery(event);
    return !mki_cuda_worked(error) && error == cudaErrorNotReady;
}

/* Uploads come first, since products wait for them. Downloads get the time in which every buffer is full. */
static mk_status wait_for_buffer(mki_link *link, const mki_pinned_buffer *buffer) {
    while (link->parts_landed < link->parts_sent && is_pending(buffer->crossed))
        if (!is_pending(next_landing(link))) MKI_TRY(land_part(link));
    return mki_cuda_status(cudaEventSynchronize(buffer->crossed), "uploading");
}

static mk_status stage_part_up(mki_link *link, mki_crossing part) {
    mki_pinned_buffer *buffer = &link->staging->up.buffers[link->buffers_filled % MKI_BUFFERS];
    MKI_TRY(link->buffers_filled++ < MKI_BUFFERS ? mki_need_pinned(link->context, buffer)
                                                 : wait_for_buffer(link, buffer));
    mk_matrix staged = in_buffer(part.host, buffer->pinned, wire_type(part, true), MK_CPU);
    copy_on_host(link, part.host, staged);
    MKI_TRY(send_staged(link, staged, part.device, true));
    return mki_cuda_status(cudaEventRecord(buffer->crossed, link->up), "uploading");
}

mk_status mki_upload(mki_link *link, mk_matrix from, mk_matrix to) {
    mki_parts parts = cut(link, from, to);
    for (int64_t index = 0; index < parts.count; index++) {
        mki_crossing part = mki_part_at(&parts, index);
        if (!sent_directly(link, part, true)) MKI_TRY(stage_part_up(link, part));
    }
    return MK_OK;
}

/* ---- Opening and closing ---- */

mk_status mki_open_link(mk_context *context, mki_link *link) {
    *link = (mki_link){.context = context, .up = context->stream, .down = context->stream};
    MKI_TRY(mki_cuda_wait(context));
    return mki_need_staging(context, &link->staging);
}

mk_status mki_overlap_transfers(mki_link *link) {
    mki_host_staging *staging = link->staging;
    for (int i = 0; i < MKI_BUFFERS; i++) { /* now, because later a failure would find part of the result written */
        MKI_TRY(mki_need_pinned(link->context, &staging->up.buffers[i]));
        MKI_TRY(mki_need_pinned(link->context, &staging->down.buffers[i]));
    }
    link->up = staging->up.stream;
    link->down = staging->down.stream;
    return mki_cuda_wait(link->context); /* the other streams will use memory that this one allocated */
}

mk_status mki_close_link(mki_link *link, mk_status status) {
    if (status == MK_OK) status = mki_finish_downloads(link, 0);
    const cudaStream_t streams[] = {link->context->stream, link->up, link->down};
    for (int i = 0; i < (link->up == link->down ? 1 : 3); i++) {
        cudaError_t error = cudaStreamSynchronize(streams[i]);
        if (!mki_cuda_worked(error) && status == MK_OK) status = mki_cuda_status(error, "running the queued work");
    }
    return status;
}
