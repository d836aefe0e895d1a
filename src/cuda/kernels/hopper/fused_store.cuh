// The way of one warp's sums into c: through its cluster, if pieces of k meet there, and then a patch at a time.
#pragma once
#include "cuda/kernels/hopper/fused_guard.cuh"
#include "cuda/kernels/output.cuh"
#include "cuda/kernels/ptx/memory.cuh"

// A lane's four neighbours number `quad`, in its upper or lower row.
__device__ inline float4 quad_of(const float *sums, int quad, int lower) {
    const float *first = sums + 8 * quad + 2 * lower;
    return {first[0], first[1], first[4], first[5]};
}

// A lane's path through a patch, with neighbouring lanes at neighbouring addresses of c.
struct PatchWalk {
    bool down;
    int row, col, rows, cols; // the lane's first element, and what is left of c
    float *to;

    __device__ PatchWalk(const mki_staged_work &work, int64_t matrix, int64_t top, int64_t left)
        : down(runs_down(work.c)) {
        int lane = threadIdx.x % WARP;
        row = down ? lane % PATCH_ROWS : 0, col = down ? lane / PATCH_ROWS : lane;
        rows = int(mki_min(work.c.rows - top, PATCH_ROWS)), cols = int(mki_min(work.c.cols - left, MKI_FUSED_SIDE));
        to = element_at<float>(work.c, matrix, top + row, left + col);
    }
    __device__ int count() const {
        return row >= rows || col >= cols ? 0 : down ? min((cols - col + 1) / 2, PATCH_SUMS) : rows;
    }
};

// Sums on their way from a tensor core's layout to c's.
struct Patch {
    static constexpr int PITCH = PATCH_COLS + 4;
    alignas(16) float sums[PATCH_ROWS * PITCH];

    __device__ void deposit(const float *values) {
        int lane = threadIdx.x % WARP;
        __syncwarp();
#pragma unroll
        for (int i = 0; i < PATCH_SUMS / 4; i++)
            (float4 &)sums[(lane / 4 + i % 2 * 8) * PITCH + i / 2 * 16 + lane % 4 * 4] = quad_of(values, i / 2, i % 2);
        __syncwarp();
    }

    __device__ float sum_at(const PatchWalk &walk, int i) const {
        return sums[walk.row * PITCH + walk.col + i * (walk.down ? 2 : PITCH)];
    }

    // Without an addend. Moves the walk on to the next patch.
    __device__ void store_quickly(const mki_staged_work &work, PatchWalk &walk, const float *values) {
        deposit(values);
        float *to = walk.to, scaled[PATCH_SUMS];
        int64_t step = walk.down ? 2 * work.c.col_stride : work.c.row_stride;
#pragma unroll
        for (int i = 0; i < PATCH_SUMS; i++) scaled[i] = fmaf(float(work.alpha), sum_at(walk, i), 0);
#pragma unroll
        for (int i = 0, count = walk.count(); i < PATCH_SUMS; i++, to += step)
            if (i < count) *to = scaled[i];
        walk.to += PATCH_COLS * work.c.col_stride, walk.cols -= PATCH_COLS;
    }

    __device__ void store(const mki_staged_work &work, int64_t matrix, int64_t row, int64_t col, const float *values) {
        deposit(values);
        PatchWalk walk(work, matrix, row, col);
        output_at<float>(work, matrix, row, col)
            .store_line(walk.row, walk.col, !walk.down, 2 * walk.down, walk.count(),
                        [&](int i) { return sum_at(walk, i); });
    }
};

// Straight from the registers, where rows of c are whole aligned quads.
template <int COUNT>
__device__ void store_quads(const mki_staged_work &work, int64_t matrix, int64_t row, int64_t col,
                            const float (&sums)[COUNT]) {
    int lane = threadIdx.x % WARP, cols = int(mki_min(work.c.cols - col, 2 * COUNT)) - lane % 4 * 4;
    float alpha = float(work.alpha);
    row += lane / 4;
#pragma unroll
    for (int lower = 0; lower < 2; lower++, row += 8) {
        float *to = element_at<float>(work.c, matrix, row, col + lane % 4 * 4);
        int end = row < work.c.rows ? cols : 0;
#pragma unroll
        for (int quad = 0; quad < COUNT / 8; quad++) {
            float4 sum = quad_of(sums, quad, lower);
            if (16 * quad < end)
                (float4 &)to[16 * quad] = {fmaf(alpha, sum.x, 0), fmaf(alpha, sum.y, 0), fmaf(alpha, sum.z, 0),
                                           fmaf(alpha, sum.w, 0)};
        }
    }
}

// The shared memory that sums leave through. Alone, a block gives each warp a patch of it.
// In a cluster each warp's rows have an owner among the blocks, and the warp's twins send their sums to its inbox.
template <class S> struct Outlet {
    static constexpr int COUNT = S::COLS / 2, PATCHES = S::COLS / PATCH_COLS, WARP_SUMS = PATCH_ROWS * S::COLS;
    static constexpr int PATCH_FLOATS = sizeof(Patch) / sizeof(float);

    float *memory;
    ptx::Barrier *delivered; // one for each warp

    // A cluster's size is a power of two.
    static __device__ int floats(const mki_staged_work &work) {
        int blocks = mki_cluster_size(&work), owners = max(S::MULTIPLYING_WARPS >> (__ffs(blocks) - 1), 1);
        return blocks == 1 ? S::MULTIPLYING_WARPS * PATCH_FLOATS : owners * (blocks - 1) * WARP_SUMS;
    }

    static __device__ void open_inbox(const mki_staged_work &work, ptx::Barrier &delivered) {
        delivered.init(1);
        delivered.arrive_expecting((mki_cluster_size(&work) - 1) * WARP_SUMS * sizeof(float));
    }

    // Whether this warp owns the rows, and so now has their whole sums.
    __device__ bool add_up(int blocks, int rank, float *inbox, float (&sums)[COUNT]) const {
        int warp = threadIdx.x / WARP, owner = warp & (blocks - 1);
        float4 *slot = (float4 *)inbox + threadIdx.x % WARP;
        if (rank != owner) {
            slot += (rank - (rank > owner)) * (WARP_SUMS / 4);
#pragma unroll
            for (int i = 0; i < COUNT; i += 4, slot += WARP)
                ptx::send_to_block(owner, slot, {sums[i], sums[i + 1], sums[i + 2], sums[i + 3]}, &delivered[warp]);
            return false;
        }
        delivered[warp].wait_for_cluster(0);
#pragma unroll 1
        for (int other = 1; other < blocks; other++) {
#pragma unroll
            for (int i = 0; i < COUNT; i += 4, slot += WARP) {
                float4 more = *slot;
                sums[i] += more.x, sums[i + 1] += more.y, sums[i + 2] += more.z, sums[i + 3] += more.w;
            }
        }
        return true;
    }

    __device__ void finish(const mki_fused_work &fused, mki_staged_job job, int64_t row, float (&sums)[COUNT]) const {
        const mki_staged_work &work = fused.staged;
        int warp = threadIdx.x / WARP, blocks = mki_cluster_size(&work);
        float *own =
            memory + (blocks == 1 ? warp * PATCH_FLOATS : (warp >> (__ffs(blocks) - 1)) * (blocks - 1) * WARP_SUMS);
        if (blocks > 1 && !add_up(blocks, job.piece, own, sums)) return;
        Patch &patch = *(Patch *)own;
        int64_t matrix = mki_output_matrix(&work, job);
        int patches = count_patches(work, job.col, S::COLS);
        if (work.beta != 0 || work.bias.data) {
#pragma unroll 1
            for (int index = 0; index < patches; index++, rotate_patches(sums))
                patch.store(work, matrix, row, job.col + index * PATCH_COLS, sums);
        } else if (fused.c_in_quads) {
            store_quads(work, matrix, row, job.col, sums);
        } else {
            PatchWalk walk(work, matrix, row, job.col);
#pragma unroll
            for (int index = 0; index < PATCHES; index++)
                if (index < patches) patch.store_quickly(work, walk, sums + index * PATCH_SUMS);
        }
    }
};
