/* What a context keeps for matrices in host memory. Each piece is made by the first call that needs it. */
#pragma once
#include "cuda/state.h"

enum { MKI_PART_BYTES = 8 << 20, MKI_BUFFERS = 4, MKI_STEP_EVENTS = 8 };

typedef struct {
    void *pinned;
    cudaEvent_t crossed; /* follows the buffer's last transfer */
} mki_pinned_buffer;

/* One direction of the link. */
typedef struct {
    cudaStream_t stream;
    mki_pinned_buffer buffers[MKI_BUFFERS];
} mki_lane;

typedef struct mki_host_staging {
    mki_lane up, down;
    cudaEvent_t uploaded, computed[MKI_STEP_EVENTS];
    void *scratch; /* on the device, as large as a buffer */
} mki_host_staging;

/* The size of each buffer. */
static inline int64_t mki_part_bytes(const mk_context *context) {
    return context->forced.part_bytes ? context->forced.part_bytes : MKI_PART_BYTES;
}

mk_status mki_need_staging(mk_context *context, mki_host_staging **staging);
mk_status mki_need_pinned(const mk_context *context, mki_pinned_buffer *buffer);
mk_status mki_need_scratch(const mk_context *context, mki_host_staging *staging);
/* After a device reset its handles dangle, and its addresses may be someone else's. */
bool mki_staging_is_lost(const mki_gpu *gpu, uint64_t driver_context_id);
/* Frees it all. No call leaves work queued that uses it. */
void mki_release_staging(mk_context *context);
