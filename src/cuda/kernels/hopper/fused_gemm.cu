// FP32 as three TF32 products, split on the way through. Blocks stay resident and walk through the jobs.
// Two warpgroups feed a block. One or two more each take 64 rows of a, split them in registers, multiply and store.
#include "cuda/kernels/hopper/fused_feed.cuh"

namespace {

// A lane's share of a step of a: two rows, and every fourth value of k.
template <class S> struct RowShare {
    float values[2][QUADS];

    template <int LINE_PITCH, int DEPTH_PITCH> __device__ void read_as(const float *first, int swizzle) {
#pragma unroll
        for (int q = 0; q < QUADS; q++)
#pragma unroll
            for (int r = 0; r < 2; r++) values[r][q] = first[8 * r * LINE_PITCH + (4 * q ^ swizzle) * DEPTH_PITCH];
        asm volatile("// %0" ::"n"(LINE_PITCH) : "memory"); // stops the variants from being merged, offsets and all
    }

    __device__ void read(const float *tile, const mki_fused_work &fused) {
        int row = threadIdx.x / WARP * PATCH_ROWS + threadIdx.x % WARP / 4, p = threadIdx.x % 4;
        if (!fused.staged.staged_a.along_k)
            read_as<1, S::ROWS + 8>(tile + p * (S::ROWS + 8) + row, 0);
        else if (fused.maps_operands)
            read_as<STEP, 1>(tile + row * STEP + p, row % 8 * 4);
        else
            read_as<STEP + 4, 1>(tile + row * (STEP + 4) + p, 0);
    }
};

// One step. The small terms go first, while the tensor cores' truncation costs them nothing. Barriers and shared memory
// answer slowly, so `meanwhile` prepares the next step, and may overwrite `a`.
template <class S, class Meanwhile>
__device__ void multiply_step(const RowShare<S> &a, uint32_t panel, float (&sums)[S::COLS / 2], ptx::Barrier &emptied,
                              Meanwhile meanwhile) {
    constexpr int NEXT_8 = 2 * S::COLS, LO = QUADS * S::COLS;
    float hi[STEP / 8][4], lo[STEP / 8][4], part[S::COLS / 2];
    auto for_each_piece = [&](auto visit) {
#pragma unroll
        for (int i = 0; i < STEP / 8; i++)
#pragma unroll
            for (int e = 0; e < 4; e++) visit(i, e), ptx::settled(hi[i][e]), ptx::settled(lo[i][e]);
    };
    for_each_piece([&](int i, int e) { split(a.values[e % 2][2 * i + e / 2], hi[i][e], lo[i][e]); });
    ptx::wgmma_fence();
#pragma unroll
    for (int i = 0; i < STEP / 8; i++) {
        ptx::wgmma_tf32(part, lo[i], panel + i * NEXT_8, i > 0);
        ptx::wgmma_tf32(part, hi[i], panel + LO + i * NEXT_8, true);
    }
#pragma unroll
    for (int i = 0; i < STEP / 8; i++) ptx::wgmma_tf32(part, hi[i], panel + i * NEXT_8, true);
    ptx::wgmma_commit();
    meanwhile();
    ptx::wgmma_wait<0>();
    for_each_piece([](int, int) {}); // their registers are in use until here
    emptied.arrive_as_warp();
#pragma unroll
    for (int i = 0; i < S::COLS / 2; i++) sums[i] += ptx::settled(part[i]);
}

template <class S> __device__ LineBounds bounds_of_patches(const LineBounds (&of_warps)[WARPS_PER_GROUP]) {
    LineBounds cols = {}; // lane l has those of patch l
#pragma unroll
    for (int half = 0; half < GROUP; half += S::COLS) {
        LineBounds part = of_warps[(half + threadIdx.x * PATCH_COLS % S::COLS) / WARP];
        cols = {fmaxf(cols.top, part.top), fmaxf(cols.loss, part.loss)};
    }
    return cols;
}

template <class S> __device__ void multiply(const mki_fused_work &fused, Shared<S> &shared) {
    const mki_staged_work &work = fused.staged;
    uint32_t first_panel = ptx::describe_operand(ptx::shared_address(shared.panels), S::COLS * sizeof(float4));
    Stages<S> stages(work);
    RingPlace<S::PANELS> panel;
    RowShare<S> a;
    auto fetch_step = [&](int skipped) {
        shared.arrived[stages.index].wait(stages.phase);
        a.read(shared.room + stages.start + skipped, fused);
    };
    if (mki_cluster_size(&work) > 1) ptx::cluster_wait();
    ptx::follow_previous_kernel();
    for (uint32_t index = blockIdx.x; index < work.jobs; index += gridDim.x) {
        float sums[S::COLS / 2] = {};
        mki_survey surveys[2] = {mki_empty_survey(), mki_empty_survey()};
        LineBounds cols = {};
        int skipped = 0;
        if (work.staged_a.shifted)
            skipped = shift_of<float>(work.a, work.staged_a, mki_staged_job_at(&work, index).matrix,
                                      threadIdx.x % WARP / 4, threadIdx.x % 4);
        fetch_step(skipped);
        for (int left = __reduce_max_sync(ALL_LANES, work.steps); left > 0; left--, panel.advance()) {
            if (min(surveys[0].nonzeros, surveys[1].nonzeros) < 2)
                count_nonzeros(surveys[0], a.values[0]), count_nonzeros(surveys[1], a.values[1]);
            shared.filled[panel.stage].wait(panel.phase);
            uint32_t b = first_panel + panel.stage * (sizeof shared.panels[0] / 16);
            multiply_step(a, b, sums, shared.emptied[panel.stage], [&] {
                // No sooner: the products have taken a's values and b's panel, so every read of the stage is over.
                // An arrival alone can overtake a read, and the copy engine would not wait for it.
                shared.used[stages.index].arrive_as_warp();
                stages.advance();
                survey_range(surveys[0], a.values[0]), survey_range(surveys[1], a.values[1]);
                if (left > 1)
                    fetch_step(skipped);
                else
                    cols = bounds_of_patches<S>(shared.col_bounds[panel.stage]);
            });
        }
        mki_staged_job job = mki_staged_job_at(&work, index);
        int64_t row = job.row + threadIdx.x / WARP * PATCH_ROWS;
        if (row >= work.c.rows) continue;
        repair_distrusted(work, job, row, sums, surveys, cols);
        Outlet<S>{shared.room, shared.delivered}.finish(fused, job, row, sums);
    }
}

template <class S> __device__ void init_barriers(const mki_fused_work &fused, Shared<S> &shared) {
    if (threadIdx.x < MOST_STAGES) {
        shared.arrived[threadIdx.x].init(fused.maps_operands ? 1 : GROUP);
        shared.used[threadIdx.x].init(S::MULTIPLYING_WARPS);
    }
    if (threadIdx.x < S::PANELS) {
        shared.filled[threadIdx.x].init(WARPS_PER_GROUP);
        shared.emptied[threadIdx.x].init(S::MULTIPLYING_WARPS);
    }
    if (threadIdx.x < S::MULTIPLYING_WARPS) Outlet<S>::open_inbox(fused.staged, shared.delivered[threadIdx.x]);
    if (threadIdx.x < WARP) ptx::publish_barriers();
    __syncthreads();
    if (mki_cluster_size(&fused.staged) > 1) ptx::cluster_arrive_relaxed(); // the warps that send wait first
}

template <class S>
__global__ __launch_bounds__(S::THREADS, S::BLOCKS) void fused_gemm(const __grid_constant__ mki_fused_work fused) {
    extern __shared__ __align__(1024) char memory[];
    Shared<S> &shared = *(Shared<S> *)memory;
    init_barriers(fused, shared);
    int group = __reduce_max_sync(ALL_LANES, threadIdx.x / GROUP);
    if (group > S::MULTIPLYING_GROUPS) {
        ptx::lower_registers<48>();
        if (!fused.maps_operands)
            stage_by_threads(fused.staged, shared);
        else if (threadIdx.x % GROUP == 0)
            stage_by_engine(fused, shared);
    } else if (group == S::MULTIPLYING_GROUPS) {
        ptx::lower_registers<S::BLOCKS == 2 ? 56 : 64>();
        split_panels(fused, shared);
    } else {
        ptx::raise_registers<S::BLOCKS == 2 ? 136 : 200>();
        multiply(fused, shared);
    }
    if (mki_cluster_size(&fused.staged) == 1) return;
    if (group >= S::MULTIPLYING_GROUPS) ptx::cluster_wait();
    ptx::cluster_sync_relaxed(); // no block leaves while sums are on their way
}

template <class S> cudaError_t launch_as(const mki_queue *queue, const mki_fused_work &fused) {
    static_assert((sizeof(Shared<S>) + 1024) * S::BLOCKS <= 228 << 10);
    const mki_staged_work &work = fused.staged;
    int cluster = mki_cluster_size(&work); // its inboxes serve one job
    int64_t blocks = cluster > 1 ? work.jobs : mki_min(work.jobs, S::BLOCKS * queue->facts->multiprocessors);
    return launch<fused_gemm<S>>(queue, {blocks, S::THREADS, sizeof(Shared<S>), cluster}, fused);
}

} // namespace

cudaError_t mki_launch_fused_gemm(const mki_queue *queue, const mki_fused_work *work) {
    if (work->staged.tile_cols == 128) return launch_as<Shape<128, 128>>(queue, *work);
    return work->staged.tile_rows == 128 ? launch_as<Shape<128, 64>>(queue, *work)
                                         : launch_as<Shape<64, 64>>(queue, *work);
}
