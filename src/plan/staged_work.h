/* What the routes that read operands as they lie have in common: jobs of one tile and one piece of k.
 * Valid as C and as CUDA. */
#pragma once
#include "plan/gemm.h"
#include "plan/gpu_facts.h"
#include "plan/staging.h"

/* Divides numbers below 2^31 by multiplying. A GPU's own division takes as long as a read from its cache. */
typedef struct {
    uint32_t factor;
    int shift;
} mki_reciprocal;

MKI_INLINE mki_reciprocal mki_reciprocal_of(uint32_t divisor) {
    int shift = 31 + mki_ceil_log2(divisor);
    mki_reciprocal reciprocal = {(uint32_t)((UINT64_C(1) << shift) / divisor + 1), shift};
    return reciprocal;
}

MKI_INLINE uint32_t mki_quotient(uint32_t dividend, mki_reciprocal by) {
    return (uint32_t)((uint64_t)dividend * by.factor >> by.shift);
}

typedef struct {
    mk_matrix a, b; /* b transposed, so that the rows of both run along k */
    mk_matrix c, bias;
    double alpha, beta;
    mki_staging staged_a, staged_b;
    int tile_rows, tile_cols;
    uint32_t row_tiles, col_tiles, pieces, jobs;
    mki_reciprocal by_row_tiles, by_col_tiles, by_pieces;
    int steps;         /* in each job; those past the end of k read zeros */
    int interleaved;   /* 1 if a is given as it lies, with twice the lines and half the k of the product's; else 0 */
    bool keeps_pieces; /* c is the workspace, with a matrix for each piece; otherwise a cluster adds them up */
} mki_staged_work;

typedef struct {
    uint32_t matrix, piece;
    int64_t row, col, first_k;
} mki_staged_job;

/* Jobs that share a tile of a are neighbours, so it is read from memory once. */
MKI_INLINE mki_staged_job mki_staged_job_at(const mki_staged_work *work, uint32_t index) {
    uint32_t tile = mki_quotient(index, work->by_pieces), band = mki_quotient(tile, work->by_col_tiles);
    uint32_t matrix = mki_quotient(band, work->by_row_tiles), piece = index - tile * work->pieces;
    mki_staged_job job = {matrix, piece, (int64_t)(band - matrix * work->row_tiles) * work->tile_rows,
                          (int64_t)(tile - band * work->col_tiles) * work->tile_cols,
                          (int64_t)piece * work->steps * work->staged_b.depth};
    return job;
}

MKI_INLINE int mki_job_depth(const mki_staged_work *work, mki_staged_job job) {
    return (int)mki_min(work->b.cols - job.first_k, (int64_t)work->steps * work->staged_b.depth);
}

MKI_INLINE int64_t mki_output_matrix(const mki_staged_work *work, mki_staged_job job) {
    return work->keeps_pieces ? (int64_t)job.matrix * work->pieces + job.piece : job.matrix;
}

/* The stream route: square tiles of warps in FP64, and what is left of a block's warps along k. */
enum { MKI_STREAM_STAGES = 4, MKI_STREAM_WARPS = 8 };

typedef struct {
    mki_staged_work staged;
    int warp_side; /* 16 or 32 */
    int depth_warps;
    int shared_bytes;
} mki_stream_work;

/* A block's sums, one padded tile for each warp along k, take the place of its stages. */
MKI_INLINE int mki_stream_sums_per_warp(int tile_rows, int tile_cols) {
    return (tile_rows + 2) * (tile_cols + 2);
}

/* The vector route: c has at most four columns. A tile is its threads' lines by their values of k. */
enum { MKI_VECTOR_COLS = 4, MKI_VECTOR_LINES = 4, MKI_VECTOR_UNROLL = 4, MKI_VECTOR_THREADS = 256 };

/* The shallow route: a tile's whole k is in shared memory, and each thread has 8 rows of 1 column or of 4. */
enum { MKI_SHALLOW_THREADS = 256, MKI_SHALLOW_ROWS = 8, MKI_SHALLOW_WIDE = 128, MKI_SHALLOW_PADDING = 4 };

MKI_INLINE int mki_shallow_bytes(int tile_rows, int tile_cols, int depth, int element_bytes) {
    return depth * (tile_rows + tile_cols + 2 * MKI_SHALLOW_PADDING) * element_bytes;
}

/* The fused route: tiles of 64 or 128 lines a side, in steps of 32. */
enum { MKI_FUSED_STEP = 32, MKI_FUSED_SIDE = 128 };

MKI_INLINE int mki_cluster_size(const mki_staged_work *work) {
    return work->keeps_pieces ? 1 : (int)work->pieces;
}
