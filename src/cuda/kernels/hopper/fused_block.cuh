// The shapes of the fused route's blocks, and what their warpgroups share.
#pragma once
#include "cuda/kernels/hopper/fused_store.cuh"
#include "cuda/kernels/ptx/wgmma.cuh"
#include "cuda/kernels/ring.cuh"

constexpr int STEP = MKI_FUSED_STEP, QUADS = STEP / 4, MOST_STAGES = 8;
constexpr int GROUP = ptx::WARPGROUP, GROUP_ROWS = 64, WARPS_PER_GROUP = GROUP / WARP;

// The smallest tile leaves room for a second block, which may be the next launch getting ready.
template <int TILE_ROWS, int TILE_COLS> struct Shape {
    static constexpr int ROWS = TILE_ROWS, COLS = TILE_COLS, MULTIPLYING_GROUPS = ROWS / GROUP_ROWS;
    static constexpr int MULTIPLYING_WARPS = MULTIPLYING_GROUPS * WARPS_PER_GROUP;
    static constexpr int THREADS = (MULTIPLYING_GROUPS + 2) * GROUP, BLOCKS = ROWS == GROUP_ROWS ? 2 : 1;
    static constexpr int PANELS = 256 / COLS / BLOCKS, ROOM = BLOCKS == 2 ? 80 << 8 : 162 << 8; // in floats
    static_assert((MKI_LARGEST_CLUSTER - 1) * PATCH_ROWS * COLS + 2 * (ROWS + COLS) * (STEP + 4) <= ROOM,
                  "two stages must fit beside the largest outlet");
};

template <class S> struct Shared {
    struct {
        float4 hi[QUADS][S::COLS], lo[QUADS][S::COLS];
    } panels[S::PANELS];
    alignas(1024) float room[S::ROOM];                 // the outlet, then as many stages as fit
    LineBounds col_bounds[S::PANELS][WARPS_PER_GROUP]; // with a job's last panel
    ptx::Barrier arrived[MOST_STAGES], used[MOST_STAGES], filled[S::PANELS], emptied[S::PANELS];
    ptx::Barrier delivered[S::MULTIPLYING_WARPS];
};

// A place in the ring of stages. Each holds a step of a, then one of b.
template <class S> struct Stages {
    int size, first, start, index = 0, phase = 0;

    __device__ explicit Stages(const mki_staged_work &work)
        : size(work.staged_a.elements + work.staged_b.elements), first(Outlet<S>::floats(work)), start(first) {}

    __device__ void advance() {
        start += size;
        if (++index == MOST_STAGES || start + size > S::ROOM) start = first, index = 0, phase ^= 1;
    }
};

template <int COUNT> __device__ void count_nonzeros(mki_survey &survey, const float (&values)[COUNT]) {
#pragma unroll
    for (float x : values) survey.nonzeros += x != 0;
}

template <int COUNT> __device__ void survey_range(mki_survey &survey, const float (&values)[COUNT]) {
#pragma unroll
    for (float x : values) mki_survey_range(&survey, x);
}

__device__ inline void split(float x, float &hi, float &lo) {
    hi = mki_round_to_tf32(x);
    lo = mki_round_to_tf32(x - hi);
}
