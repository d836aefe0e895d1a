// The fused route's guard and repair, for one warp's 16 rows of a tile, in patches of 32 columns.
#pragma once
#include "cuda/kernels/launch.cuh"
#include "cuda/kernels/lines.cuh"
#include "cuda/kernels/ptx/mma64.cuh"
#include "plan/fused_arithmetic.h"

constexpr int PATCH_ROWS = 16, PATCH_COLS = 32, PATCH_SUMS = PATCH_ROWS * PATCH_COLS / WARP;

// A tensor core gives a lane two columns in every eight. Columns go through it in this order, so that the lane ends up
// with four neighbours in every sixteen.
__device__ inline int column_in_slot(int slot) {
    return (slot & ~14) | (slot & 6) << 1 | (slot & 8) >> 2;
}

// The largest top and loss among some lines.
struct LineBounds {
    float top, loss;
};

// Four lanes share a row.
__device__ inline LineBounds row_bounds(mki_survey survey, int depth) {
#pragma unroll
    for (int distance = 1; distance < 4; distance *= 2) {
        survey.top = fmaxf(survey.top, __shfl_xor_sync(ALL_LANES, survey.top, distance));
        survey.least = min(survey.least, __shfl_xor_sync(ALL_LANES, survey.least, distance));
        survey.nonzeros += __shfl_xor_sync(ALL_LANES, survey.nonzeros, distance);
    }
    return {survey.top, mki_survey_loss(survey, depth)};
}

// Whether every sum of the warp is trusted whatever its size. Each lane answers for its own share of the
// rows, which is the stricter test, and `cols` may differ from lane to lane.
template <int COUNT> __device__ bool is_tame(const float (&sums)[COUNT], const mki_survey (&rows)[2], LineBounds cols) {
    float zeros[4] = {mki_survey_loss(rows[0], 1), mki_survey_loss(rows[1], 1), cols.loss, 0};
#pragma unroll
    for (int i = 0; i < COUNT; i++) zeros[i % 4] = fmaf(sums[i], 0, zeros[i % 4]); // NaN unless finite
    return __all_sync(ALL_LANES, zeros[0] + zeros[1] + zeros[2] + zeros[3] == 0);
}

__device__ inline bool is_trusted(const float *sums, const LineBounds (&rows)[2], LineBounds cols) {
    float least[2] = {INFINITY, INFINITY}, nan_unless_finite = 0;
#pragma unroll
    for (int i = 0; i < PATCH_SUMS; i++) {
        least[i / 2 % 2] = fminf(least[i / 2 % 2], fabsf(sums[i]));
        nan_unless_finite = fmaf(sums[i], 0, nan_unless_finite);
    }
    auto holds = [&](int r) {
        return mki_is_trusted(least[r], nan_unless_finite, {rows[r].top, rows[r].loss, {}}, {cols.top, cols.loss, {}});
    };
    return __all_sync(ALL_LANES, holds(0) && holds(1));
}

// Computes a patch again in FP64, from the operands in global memory. Lines past the edge repeat the last.
__device__ inline void repair(const mki_staged_work &work, mki_staged_job job, int64_t row, int64_t col, float *sums) {
    int lane = threadIdx.x % WARP;
    auto line_of = [&](const mk_matrix &operand, int64_t line) {
        return element_at<const float>(operand, job.matrix, mki_min(line, operand.rows - 1), job.first_k);
    };
    const float *a[2] = {line_of(work.a, row + lane / 4), line_of(work.a, row + 8 + lane / 4)}, *b[PATCH_COLS / 8];
#pragma unroll
    for (int j = 0; j < PATCH_COLS / 8; j++) b[j] = line_of(work.b, col + column_in_slot(8 * j + lane / 4));
    int depth = mki_job_depth(&work, job);
    double wide[PATCH_COLS / 8][4] = {};
#pragma unroll 2
    for (int p = lane % 4; p - lane % 4 < depth; p += 8) {
        auto of_a = [&](int i, int at) { return double(at < depth ? a[i][at * work.a.col_stride] : 0); };
        auto of_b = [&](int j, int at) { return double(at < depth ? b[j][at * work.b.col_stride] : 0); };
        double rows[4] = {of_a(0, p), of_a(1, p), of_a(0, p + 4), of_a(1, p + 4)}, cols[PATCH_COLS / 8][2];
#pragma unroll
        for (int j = 0; j < PATCH_COLS / 8; j++) cols[j][0] = of_b(j, p), cols[j][1] = of_b(j, p + 4);
#pragma unroll
        for (int j = 0; j < PATCH_COLS / 8; j++) ptx::mma_f64(wide[j], rows, cols[j]);
    }
#pragma unroll
    for (int i = 0; i < PATCH_SUMS; i++) sums[i] = float(wide[i / 4][i % 4]);
}

// A rolled loop over patches cannot index registers, so it moves the next patch to the front.
template <int COUNT> __device__ void rotate_patches(float (&sums)[COUNT]) {
#pragma unroll
    for (int i = 0; i < PATCH_SUMS; i++) {
        float first = sums[i];
#pragma unroll
        for (int at = i; at < COUNT; at += PATCH_SUMS)
            sums[at] = at + PATCH_SUMS < COUNT ? sums[at + PATCH_SUMS] : first;
    }
}

__device__ inline int count_patches(const mki_staged_work &work, int64_t col, int tile_cols) {
    return int(mki_ceil_div(mki_min(work.c.cols - col, tile_cols), PATCH_COLS));
}

// Lane l brings the bounds of patch l's columns.
template <int COUNT>
__device__ void repair_distrusted(const mki_staged_work &work, mki_staged_job job, int64_t row, float (&sums)[COUNT],
                                  const mki_survey (&surveys)[2], LineBounds lanes_cols) {
    if (is_tame(sums, surveys, lanes_cols)) return;
    int depth = work.steps * MKI_FUSED_STEP;
    LineBounds rows[2] = {row_bounds(surveys[0], depth), row_bounds(surveys[1], depth)};
#pragma unroll 1
    for (int index = 0, patches = count_patches(work, job.col, 2 * COUNT); index < COUNT / PATCH_SUMS; index++) {
        LineBounds cols = {__shfl_sync(ALL_LANES, lanes_cols.top, index),
                           __shfl_sync(ALL_LANES, lanes_cols.loss, index)};
        if (index < patches && !is_trusted(sums, rows, cols))
            repair(work, job, row, job.col + index * PATCH_COLS, sums);
        rotate_patches(sums);
    }
}
