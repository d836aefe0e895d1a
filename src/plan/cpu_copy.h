/* How the CPU cuts a copy into blocks, each of which passes through a buffer in the level-1 cache or needs none. */
#pragma once
#include "core/arithmetic.h"
#include "plan/copy.h"

enum { MKI_CPU_STAGE_BYTES = 24 << 10, MKI_STRIP_PIECE = 64 /* columns */ };

typedef struct {
    mki_copy_plan copy;
    bool beyond_caches;
    bool gathers; /* a block of `from` is first packed in the buffer */
    bool streams; /* stores bypass the caches */
    bool strips;  /* blocks are low and too wide for the buffer: what no kernel streams goes a piece at a time */
    int64_t tile[MKI_COPY_AXES], counts[MKI_COPY_AXES];
    /* So that blocks meet on the boundaries of cache lines, each starts `shift` elements early. Where the rows of `to`
     * differ in that, a streamed block also takes `overlap` more along axes[0], and each row is trimmed. */
    int64_t shift[MKI_COPY_AXES], overlap;
    int64_t band;         /* blocks follow each other along axes[1] for this many, then along axes[0] */
    int64_t blocks_ahead; /* from the one that is read to the one that is prefetched */
} mki_cpu_copy_plan;

/* Enough for two cache lines in each row of `to`. */
static inline int64_t mki_strip_rows(int64_t size) {
    return mki_max(16, 128 / size);
}

/* Streams only if the data is `beyond_caches`. */
mki_cpu_copy_plan mki_plan_cpu_copy(mki_copy_plan copy, bool beyond_caches);

typedef struct {
    int64_t place[MKI_COPY_AXES]; /* counted in blocks */
    int64_t band_begin;
} mki_block_cursor;

/* Beyond the last block, axes[2] simply goes on. */
mki_block_cursor mki_find_block(const mki_cpu_copy_plan *plan, int64_t index);
void mki_next_block(const mki_cpu_copy_plan *plan, mki_block_cursor *cursor);

/* Where the block at `place` begins and ends along an axis. */
static inline int64_t mki_block_begin(const mki_cpu_copy_plan *plan, int axis, int64_t place) {
    return mki_max(0, place * plan->tile[axis] - plan->shift[axis]);
}

static inline int64_t mki_block_end(const mki_cpu_copy_plan *plan, int axis, int64_t place) {
    int64_t end = (place + 1) * plan->tile[axis] - plan->shift[axis] + (axis == 0 ? plan->overlap : 0);
    return mki_min(end, plan->copy.axes[axis].length);
}
