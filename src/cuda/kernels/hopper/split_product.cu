// The three FP16 products of the split route. Pairs of blocks stay resident and walk through the jobs. In a block,
// one thread loads panels, two warpgroups multiply, and a fourth stores each tile while the next is multiplied.
#include "cuda/kernels/hopper/panel_ring.cuh"
#include "cuda/kernels/hopper/split_store.cuh"
#include "cuda/kernels/hopper/wave_pacer.cuh"

namespace {

using Ring = PanelRing<MKI_PANEL_BYTES, MKI_PANEL_BYTES, 5>;

constexpr int THREADS = 4 * ptx::WARPGROUP;
constexpr int ROWS_PER_READER = MKI_BAND / RING_READERS, SUMS_PER_THREAD = ROWS_PER_READER * MKI_BAND / ptx::WARPGROUP;
constexpr int SLABS = 4, SLAB_ROWS = MKI_BAND / SLABS;

// The rows of a finished tile that two multiplying warps hand to one storing warp.
struct Slab {
    float sums[SLAB_ROWS * MKI_BAND];

    // The swizzle spreads the four rows that a half-warp writes over all the banks.
    __device__ float &at(int row, int col) { return sums[row * MKI_BAND + (col ^ (row % 4 * 8))]; }
};

struct Shared {
    Slab slabs[SLABS];
    Ring ring;
    ptx::Barrier slab_filled[SLABS], slab_emptied[SLABS];
};

// A tile and whether its fast product is skipped, small enough to pass between lanes.
struct Entry {
    int matrix, row_band, col_band_and_flags;

    __device__ Entry of_lane(int lane) const {
        return {__shfl_sync(ALL_LANES, matrix, lane), __shfl_sync(ALL_LANES, row_band, lane),
                __shfl_sync(ALL_LANES, col_band_and_flags, lane)};
    }
    __device__ mki_tile tile() const {
        return {matrix, row_band, col_band_and_flags >> 3, bool(col_band_and_flags & 4), bool(col_band_and_flags & 2)};
    }
    __device__ bool is_skipped() const { return col_band_and_flags & 1; }
};

// A pair skips a job only if both tiles agree.
__device__ Entry look_up(const mki_split_work &work, int index) {
    int pair = mki_job_at(&work.tiling, index).pair, rank = blockIdx.x % 2;
    mki_tile tile = mki_tile_at(&work.tiling, pair, rank);
    auto is_hopeless = [&](mki_tile one) {
        return mki_is_hopeless(work.a.summaries[mki_band_of_a(&work, one)],
                               work.b.summaries[mki_band_of_b(&work, one)]);
    };
    ptx::follow_previous_kernel();
    bool is_skipped = is_hopeless(tile) && is_hopeless(mki_tile_at(&work.tiling, pair, rank ^ 1));
    return {tile.matrix, tile.row_band, tile.col_band << 3 | tile.shares_rows << 2 | tile.is_spare << 1 | is_skipped};
}

// A warp calls visit(job, tile, is_skipped, next_tile) for each of this block's jobs. Looking a job up takes as long as
// multiplying a short k, so each lane looks up another. `next_tile` is a guess, good for prefetching.
template <class Visit> __device__ void for_each_job(const mki_split_work &work, Visit visit) {
    int jobs = mki_job_count(&work.tiling), pairs = gridDim.x / 2;
    Entry own = {};
    for (int index = blockIdx.x / 2, lane = 0; index < jobs; index += pairs, lane = (lane + 1) % WARP) {
        if (lane == 0) own = look_up(work, min(index + int(threadIdx.x % WARP) * pairs, jobs - 1));
        Entry entry = own.of_lane(lane);
        visit(mki_job_at(&work.tiling, index), entry.tile(), entry.is_skipped(),
              own.of_lane(min(lane + 1, WARP - 1)).tile());
    }
}

__device__ void load_panels(const mki_split_work &work, Ring &ring) {
    Ring::Position at;
    WavePacer pacer;
    uint32_t *jobs_loaded = &work.repairs.counts[MKI_JOBS_LOADED];
    int rank = blockIdx.x % 2, steps = work.tiling.steps;
    for_each_job(work, [&](mki_job job, mki_tile tile, bool is_skipped, mki_tile) {
        if (threadIdx.x % WARP != 0) return;
        if (!is_skipped) {
            if (job.pair < work.tiling.whole_pairs) pacer.start_job(jobs_loaded, job.pair);
            const char *a = work.a.panels + mki_panel_offset(mki_band_of_a(&work, tile), steps, job.first_step);
            const char *b = work.b.panels + mki_panel_offset(mki_band_of_b(&work, tile), steps, job.first_step);
            ring.fill(at, {a, b, job.steps, job.steps, tile.shares_rows}, rank);
        }
        if (rank == 0) pacer.finish_job(jobs_loaded, job.steps);
    });
    if (threadIdx.x % WARP == 0) ring.close(at);
}

// Tensor cores truncate as they add, so hi * hi joins a rounded sum after every step. The cross terms are 2^11 times
// smaller, and stay with the tensor cores.
__device__ void multiply_tile(Ring &ring, Ring::Position &at, int steps, int reader, float (&sum)[SUMS_PER_THREAD]) {
    constexpr int NEXT_16 = 2 * MKI_PLANE_BYTES / 16, LO = MKI_PANEL_BYTES / 2 / 16;
    float high[SUMS_PER_THREAD], cross[SUMS_PER_THREAD];
    uint32_t first_stage = ptx::describe_operand(ptx::shared_address(ring.stages), MKI_PLANE_BYTES);
    int previous = 0;
    for (int step = 0; step < steps; step++, previous = at.stage, at.advance()) {
        uint32_t stage = first_stage + at.stage * (sizeof ring.stages[0] / 16);
        uint32_t a = stage + reader * ROWS_PER_READER, b = stage + MKI_PANEL_BYTES / 16;
        ring.filled[at.stage].wait(at.phase);
        ptx::wgmma_fence();
        ptx::wgmma_f16(high, a, b, false);
        ptx::wgmma_f16(high, a + NEXT_16, b + NEXT_16, true);
        ptx::wgmma_commit();
        ptx::wgmma_f16(cross, a + LO, b, step > 0);
        ptx::wgmma_f16(cross, a, b + LO, true);
        ptx::wgmma_f16(cross, a + LO + NEXT_16, b + NEXT_16, true);
        ptx::wgmma_f16(cross, a + NEXT_16, b + LO + NEXT_16, true);
        ptx::wgmma_commit();
        ptx::wgmma_wait<1>();
        if (step > 0) ring.release(previous);
#pragma unroll
        for (int i = 0; i < SUMS_PER_THREAD; i++) sum[i] += ptx::settled(high[i]); // beside the cross products
    }
    ptx::wgmma_wait<0>();
    ring.release(previous);
#pragma unroll
    for (int i = 0; i < SUMS_PER_THREAD; i++) sum[i] = fmaf(ptx::settled(cross[i]), 1 / MKI_LIFT, sum[i]);
}

__device__ void multiply_tiles(Shared &shared, int reader) {
    Ring::Position at;
    ptx::follow_previous_kernel();
    for (int phase = 1;; phase ^= 1) {
        int steps = shared.ring.await_job(at);
        if (steps == 0) return;
        float sum[SUMS_PER_THREAD] = {};
        multiply_tile(shared.ring, at, steps, reader, sum);

        int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP, slab = warp / 2;
        shared.slab_emptied[slab].wait(phase);
#pragma unroll
        for (int i = 0; i < SUMS_PER_THREAD; i += 2)
            (float2 &)shared.slabs[slab].at(warp % 2 * 16 + lane / 4 + i % 4 * 4, i / 4 * 8 + lane % 4 * 2) =
                make_float2(sum[i], sum[i + 1]);
        shared.slab_filled[slab].arrive();
    }
}

__device__ void store_piece(Slab &slab, float *to) {
#pragma unroll 8
    for (int row = 0, col = threadIdx.x % WARP * 4; row < SLAB_ROWS; row++)
        (float4 &)to[row * MKI_BAND + col] = (float4 &)slab.at(row, col);
}

__device__ void prefetch_lines(const mki_split_work &work, mki_tile tile, int slab) {
    int line = slab * SLAB_ROWS + threadIdx.x % WARP;
    ptx::prefetch_to_l1(&work.a.lines[mki_band_of_a(&work, tile) * MKI_BAND + line]);
    ptx::prefetch_to_l1(&work.b.lines[mki_band_of_b(&work, tile) * MKI_BAND + line]);
}

__device__ void store_tiles(const mki_split_work &work, Shared &shared) {
    int slab = threadIdx.x / WARP % SLABS, phase = 0;
    auto take_slab = [&](auto use) {
        shared.slab_filled[slab].wait(phase);
        use(shared.slabs[slab]);
        shared.slab_emptied[slab].arrive();
        phase ^= 1;
    };
    for_each_job(work, [&](mki_job job, mki_tile tile, bool is_skipped, mki_tile next) {
        prefetch_lines(work, next, slab);
        if (is_skipped) {
            if (threadIdx.x % ptx::WARPGROUP == 0 && job.piece == 0 && !tile.is_spare)
                condemn(work.repairs, mki_tile_number(&work.tiling, tile));
        } else if (tile.is_spare) {
            take_slab([](Slab &) {});
        } else if (job.pair >= work.tiling.whole_pairs) {
            float *partial = mki_partial_tile(&work, job.pair, blockIdx.x % 2, job.piece);
            take_slab([&](Slab &sums) { store_piece(sums, partial + slab * SLAB_ROWS * MKI_BAND); });
        } else {
            RowStore<SLAB_ROWS> rows(work, tile, slab * SLAB_ROWS);
            take_slab(
                [&](Slab &sums) { rows.store([&](int row, int e) { return sums.at(row, e * WARP + rows.lane); }); });
            rows.queue_repairs();
        }
    });
}

__global__ __launch_bounds__(THREADS, 1) void split_product(const __grid_constant__ mki_split_work work) {
    extern __shared__ __align__(128) char memory[];
    Shared &shared = *(Shared *)memory;
    if (threadIdx.x == 0) {
        shared.ring.init();
        for (int slab = 0; slab < SLABS; slab++) {
            shared.slab_filled[slab].init(2 * WARP);
            shared.slab_emptied[slab].init(WARP);
        }
        ptx::publish_barriers();
    }
    ptx::cluster_sync();

    int group = __shfl_sync(ALL_LANES, threadIdx.x / ptx::WARPGROUP, 0);
    if (group < RING_READERS) {
        ptx::raise_registers<208>();
        multiply_tiles(shared, group);
    } else if (group == RING_READERS) {
        ptx::lower_registers<72>();
        store_tiles(work, shared);
    } else {
        ptx::lower_registers<24>();
        if (threadIdx.x % ptx::WARPGROUP < WARP)
            load_panels(work, shared.ring);
        else
            ptx::follow_previous_kernel();
        __syncwarp();
    }
    ptx::cluster_sync_relaxed(); // a block must outlive its partner's loads and arrivals
}

} // namespace

cudaError_t mki_count_block_pairs(int device, int *pairs) {
    if (cudaError_t error = allow_shared_memory<split_product>(device)) return error;
    auto count_clusters = [&](int size) {
        LaunchConfig config({size, THREADS, sizeof(Shared), size}, nullptr, false);
        return cudaOccupancyMaxActiveClusters(pairs, split_product, &config);
    };
    // A small share of a card may hold no cluster as large as the other kernels launch.
    cudaError_t error = count_clusters(MKI_LARGEST_CLUSTER);
    if (error == cudaErrorInvalidClusterSize) return *pairs = 0, (void)cudaGetLastError(), cudaSuccess;
    return error || *pairs == 0 ? error : count_clusters(2);
}

cudaError_t mki_launch_split_product(const mki_queue *queue, const mki_split_work *work) {
    int64_t pairs = mki_min(queue->facts->block_pairs, mki_job_count(&work->tiling));
    return launch<split_product>(queue, {2 * pairs, THREADS, sizeof(Shared), 2}, *work);
}
