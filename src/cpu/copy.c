/* Runs a copy block by block: gather, convert, write. */
#include "cpu/copy.h"

#include "core/arithmetic.h"
#include "core/context.h"
#include "cpu/machine.h"
#include "cpu/threads.h"
#include "plan/cpu_copy.h"

enum { BYTES_A_THREAD = 1 << 17, BLOCKS_A_CLAIM = 4096, STRIPS_A_CLAIM = 64 };

typedef struct {
    const mki_move_kernels *kernels;
    mki_cpu_copy_plan plan;
    _Atomic int64_t claimed;
} copy_job;

void mki_fuse_rows(mki_move *block) {
    mki_move_axis *axes = block->axes;
    for (int turn = 0; turn < 2; turn++) {
        if (axes[1].length > 1 && (axes[1].from_step != axes[0].length * axes[0].from_step ||
                                   axes[1].to_step != axes[0].length * axes[0].to_step))
            return;
        axes[0].length *= axes[1].length;
        axes[1] = axes[2];
        axes[2] = (mki_move_axis){1, 0, 0};
    }
}

/* Splits a block's journey at the buffer: returns the way there, and leaves the way on. Elements lie packed in the
 * buffer, `size` bytes each, and `buffer` moves past them. */
static mki_move stop_over(mki_move *block, char **buffer, int64_t size) {
    mki_move first = *block;
    block->from = first.to = *buffer;
    block->size = size;
    block->ahead = 0;
    for (int i = 0; i < MKI_COPY_AXES; i++) {
        block->axes[i].from_step = first.axes[i].to_step = size;
        size *= block->axes[i].length;
    }
    *buffer += mki_round_up(size, MKI_LINE_BYTES);
    return first;
}

static void convert_rows(const copy_job *job, mki_move block) {
    mki_fuse_rows(&block);
    const mki_move_axis *axes = block.axes;
    /* Rounding to 16 bits is slow enough for the processor's own prefetching to keep up. */
    bool prefetches = block.paced && block.ahead != 0 && job->plan.copy.to_size > 2;
    for (int64_t k = 0; k < axes[2].length; k++)
        for (int64_t j = 0; j < axes[1].length; j++) {
            const char *from = block.from + k * axes[2].from_step + j * axes[1].from_step;
            for (int64_t at = 0; prefetches && at < axes[0].length * block.size; at += MKI_LINE_BYTES)
                __builtin_prefetch((const void *)((uintptr_t)from + (uintptr_t)(block.ahead + at)), 0, 2);
            job->kernels->convert(job->plan.copy.from_dtype, from, job->plan.copy.to_dtype,
                                  block.to + k * axes[2].to_step + j * axes[1].to_step, axes[0].length);
        }
}

static void move_block(const copy_job *job, mki_move block, int trim, char *buffer) {
    const mki_copy_plan *copy = &job->plan.copy;
    if (job->plan.gathers) {
        mki_move gathering = stop_over(&block, &buffer, copy->from_size);
        job->kernels->copy(&gathering);
    }
    if (copy->from_dtype != copy->to_dtype) convert_rows(job, stop_over(&block, &buffer, copy->to_size));
    mki_fuse_rows(&block);
    if (job->plan.streams)
        job->kernels->stream(&block, trim);
    else
        job->kernels->copy(&block);
}

static void move_strip(const copy_job *job, const mki_move *strip, char *buffer) {
    const mki_move_axis across = strip->axes[1];
    for (int64_t done = job->kernels->stream_strip(strip); done < across.length; done += MKI_STRIP_PIECE) {
        mki_move piece = *strip;
        piece.from += done * across.from_step;
        piece.to += done * across.to_step;
        piece.axes[1].length = mki_min(MKI_STRIP_PIECE, across.length - done);
        move_block(job, piece, 0, buffer);
    }
}

static void copy_block(const copy_job *job, const int64_t *place, int64_t ahead, char *buffer) {
    const mki_cpu_copy_plan *plan = &job->plan;
    const mki_copy_plan *copy = &plan->copy;
    mki_move block = {copy->from, copy->to, copy->from_size, .ahead = ahead, .paced = plan->beyond_caches};
    for (int i = 0; i < MKI_COPY_AXES; i++) {
        mki_copy_axis axis = copy->axes[i];
        int64_t begin = mki_block_begin(plan, i, place[i]), end = mki_block_end(plan, i, place[i]);
        block.axes[i] =
            (mki_move_axis){end - begin, axis.from_stride * copy->from_size, axis.to_stride * copy->to_size};
        block.from += begin * block.axes[i].from_step;
        block.to += begin * block.axes[i].to_step;
    }
    int trim = (place[0] > 0 ? MKI_TRIM_HEAD : 0) | (place[0] + 1 < plan->counts[0] ? MKI_TRIM_TAIL : 0);
    if (plan->strips)
        move_strip(job, &block, buffer);
    else
        move_block(job, block, trim, buffer);
}

static int64_t source_offset(const mki_cpu_copy_plan *plan, const mki_block_cursor *cursor) {
    int64_t offset = 0;
    for (int i = 0; i < MKI_COPY_AXES; i++) offset += cursor->place[i] * plan->tile[i] * plan->copy.axes[i].from_stride;
    return offset * plan->copy.from_size;
}

static void copy_blocks(const copy_job *job, mki_range blocks) {
    const mki_cpu_copy_plan *plan = &job->plan;
    _Alignas(MKI_LINE_BYTES) char buffer[MKI_CPU_STAGE_BYTES];
    mki_block_cursor cursor = mki_find_block(plan, blocks.begin);
    mki_block_cursor later = mki_find_block(plan, blocks.begin + plan->blocks_ahead);
    for (int64_t index = blocks.begin; index < blocks.end; index++) {
        copy_block(job, cursor.place, source_offset(plan, &later) - source_offset(plan, &cursor), buffer);
        mki_next_block(plan, &cursor);
        mki_next_block(plan, &later);
    }
}

/* Within the caches a thread always takes the same blocks, which its own cache may still hold. Beyond them threads
 * claim blocks as they go, so that one that is held up delays nobody. */
static void copy_share(void *argument, mki_team team) {
    copy_job *job = argument;
    const mki_cpu_copy_plan *plan = &job->plan;
    const int64_t blocks = plan->counts[0] * plan->counts[1] * plan->counts[2];
    if (!plan->beyond_caches) {
        copy_blocks(job, mki_team_share(team, blocks));
        return;
    }
    int64_t most = plan->strips ? STRIPS_A_CLAIM : BLOCKS_A_CLAIM;
    for (mki_range share; (share = mki_team_claim(team, &job->claimed, blocks, most)).begin < blocks;)
        copy_blocks(job, share);
    if (plan->streams) job->kernels->fence();
}

int mki_mover_threads(const mki_mover *mover, int64_t bytes) {
    int threads = mki_cpu_threads_for(mover->threads, bytes, BYTES_A_THREAD);
    return mover->one_team && threads > 1 ? mover->threads : threads;
}

void mki_mover_copy(const mki_mover *mover, mk_matrix from, mk_matrix to) {
    copy_job job = {mover->kernels, mki_plan_cpu_copy(mki_plan_copy(from, to), mover->beyond_caches), 0};
    mki_cpu_parallel(mki_mover_threads(mover, mki_bytes_of(to)), copy_share, &job);
}

mki_mover mki_cpu_mover(const mk_context *context, int64_t bytes) {
    int threads = mki_cpu_threads(context->threads);
    mki_caches caches = mki_cpu_caches();
    int64_t cached = threads * (caches.level2_bytes + caches.level3_bytes / 2);
    return (mki_mover){mki_cpu_move_kernels(context->forced.kernels), threads,
                       2 * bytes > cached || context->forced.streaming};
}

void mki_cpu_copy(int threads, mk_matrix from, mk_matrix to) {
    mki_mover mover = mki_cpu_mover(&(mk_context){.threads = threads}, mki_bytes_of(to));
    mki_mover_copy(&mover, from, to);
}
