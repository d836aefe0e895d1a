/* Narrow parts share the cache lines of the output, so neighbours are put together in a buffer and written once. */
#include "cpu/join.h"

#include "core/arithmetic.h"
#include "cpu/copy.h"
#include "cpu/threads.h"

enum { STRIP_BYTES = 2048, BLOCK_BYTES = 16 << 10, BYTES_A_PART = 1 << 10, BLOCKS_AHEAD = 3 };

typedef struct {
    const mki_join *join;
    mki_mover mover; /* for one thread */
    int64_t size;
} join_job;

/* Neighbouring parts that are written together. */
typedef struct {
    size_t first, end;
    int64_t left, cols;
} strip;

/* Some rows of some matrices. */
typedef struct {
    int64_t row, rows, matrix, matrices;
} region;

static mk_matrix within(mk_matrix view, region area) {
    return mk_slice_batch(mk_slice_rows(view, area.row, area.rows), area.matrix, area.matrices);
}

static strip next_strip(const join_job *job, strip last, int64_t most_cols) {
    strip next = {last.end, last.end, last.left + last.cols, 0};
    for (; next.end < job->join->count; next.end++) {
        int64_t cols = mki_join_part(job->join, next.end).cols;
        if (next.end > next.first && next.cols + cols > most_cols) break;
        next.cols += cols;
    }
    return next;
}

static void copy_part(const join_job *job, const mki_mover *mover, strip alone, region area) {
    mki_mover_copy(mover, within(mki_join_part(job->join, alone.first), area),
                   within(mk_slice_cols(job->join->to, alone.left, alone.cols), area));
}

static char *corner(const mk_matrix *view, region area, int64_t size) {
    return (char *)view->data + (area.matrix * view->batch_stride + area.row * view->row_stride) * size;
}

/* Whether every part is one column, or has contiguous ones: then they are gathered by columns and transposed. */
static bool comes_in_columns(const join_job *job, strip parts) {
    for (size_t i = parts.first; i < parts.end; i++) {
        mk_matrix part = mki_join_part(job->join, i);
        if (part.cols > 0 && part.row_stride != 1) return false;
    }
    return true;
}

static void gather(const join_job *job, strip parts, region area, bool by_columns, void *buffer) {
    const int64_t size = job->size, col_step = by_columns ? area.rows * size : size;
    for (size_t i = parts.first; i < parts.end; i++) {
        mk_matrix part = mki_join_part(job->join, i);
        if (part.cols == 0) continue;
        mki_move_axis across = {part.cols, part.col_stride * size, col_step};
        mki_move_axis down = {area.rows, part.row_stride * size, by_columns ? size : parts.cols * size};
        mki_move_axis deep = {area.matrices, part.batch_stride * size, area.rows * parts.cols * size};
        mki_move_axis onward = area.matrices > 1 ? deep : down;
        mki_move block = {corner(&part, area, size), buffer, size,
                          .axes = {by_columns ? down : across, by_columns ? across : down, deep},
                          .ahead = BLOCKS_AHEAD * onward.length * onward.from_step};
        job->mover.kernels->copy(&block);
        buffer = block.to + part.cols * col_step;
    }
}

static void join_block(const join_job *job, strip parts, region area, bool by_columns) {
    _Alignas(MKI_LINE_BYTES) char rows[BLOCK_BYTES], columns[BLOCK_BYTES];
    const mk_matrix *to = &job->join->to;
    const int64_t size = job->size, row_bytes = parts.cols * size, matrix_bytes = area.rows * row_bytes;
    gather(job, parts, area, by_columns, by_columns ? columns : rows);
    if (by_columns)
        job->mover.kernels->copy(&(mki_move){columns, rows, size,
                                             .axes = {{parts.cols, area.rows * size, size},
                                                      {area.rows, size, row_bytes},
                                                      {area.matrices, matrix_bytes, matrix_bytes}}});
    mki_move block = {rows, corner(to, area, size) + parts.left * size, size,
                      .axes = {{parts.cols, size, size},
                               {area.rows, row_bytes, to->row_stride * size},
                               {area.matrices, matrix_bytes, to->batch_stride * size}}};
    mki_fuse_rows(&block);
    if (job->mover.beyond_caches && block.axes[0].length * size >= STRIP_BYTES / 4)
        job->mover.kernels->stream(&block, 0);
    else
        job->mover.kernels->copy(&block);
}

static void join_strip(const join_job *job, strip parts, region area) {
    /* Small blocks let reads from memory and writes to it mingle, but each part of a block costs a call. */
    int64_t row_bytes = parts.cols * job->size, wanted = (int64_t)(parts.end - parts.first) * BYTES_A_PART;
    if (job->mover.beyond_caches) wanted /= 2;
    int64_t rows = mki_min(BLOCK_BYTES, mki_max(wanted, 4 * row_bytes)) / row_bytes;
    if (rows > MKI_LINE_BYTES) rows -= rows % MKI_LINE_BYTES;
    int64_t matrices = mki_max(1, rows / area.rows);
    bool by_columns = comes_in_columns(job, parts);
    for (int64_t matrix = 0; matrix < area.matrices; matrix += matrices)
        for (int64_t row = 0; row < area.rows; row += rows)
            join_block(job, parts,
                       (region){area.row + row, mki_min(rows, area.rows - row), area.matrix + matrix,
                                mki_min(matrices, area.matrices - matrix)},
                       by_columns);
}

/* Where the output's rows are contiguous, each thread takes some rows or matrices of every part. */
static void join_share_of_rows(void *argument, mki_team team) {
    const join_job *job = argument;
    const mk_matrix *to = &job->join->to;
    mki_range share = mki_team_share(team, mki_max(to->rows, to->batch));
    int64_t count = share.end - share.begin;
    if (count == 0) return;
    region area =
        to->batch > to->rows ? (region){0, to->rows, share.begin, count} : (region){share.begin, count, 0, to->batch};
    for (strip parts = {0}; parts.end < job->join->count;) {
        parts = next_strip(job, parts, STRIP_BYTES / job->size);
        if (parts.cols == 0) continue;
        if (parts.end - parts.first == 1)
            copy_part(job, &job->mover, parts, area);
        else
            join_strip(job, parts, area);
    }
    job->mover.kernels->fence();
}

/* Otherwise each takes some columns, whichever parts they belong to. */
static void join_share_of_columns(void *argument, mki_team team) {
    const join_job *job = argument;
    mki_range share = mki_team_share(team, job->join->to.cols);
    int64_t left = 0;
    for (size_t i = 0; i < job->join->count && left < share.end; i++) {
        mk_matrix part = mki_join_part(job->join, i);
        int64_t begin = mki_max(left, share.begin), count = mki_min(left + part.cols, share.end) - begin;
        if (count > 0)
            mki_mover_copy(&job->mover, mk_slice_cols(part, begin - left, count),
                           mk_slice_cols(job->join->to, begin, count));
        left += part.cols;
    }
}

mk_status mki_cpu_join(mk_context *context, const mki_join *join) {
    const mk_matrix *to = &join->to;
    join_job job = {join, mki_cpu_mover(context, mki_bytes_of(*to)), (int64_t)mk_dtype_size(to->dtype)};
    int threads = mki_mover_threads(&job.mover, mki_bytes_of(*to));
    job.mover.threads = 1;
    int64_t lines = mki_max(to->rows, to->batch), enough = 8 * (int64_t)threads;
    bool by_rows = to->col_stride == 1 && (lines >= enough || lines > to->cols);
    if (!by_rows && to->cols < enough && threads > 1) return mki_join_by_copies(context, join);
    mki_cpu_parallel(threads, by_rows ? join_share_of_rows : join_share_of_columns, &job);
    return MK_OK;
}
