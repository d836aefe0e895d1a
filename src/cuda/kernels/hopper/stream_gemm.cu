// Products with too little work, or too little reuse, for large tiles. Operands stream through shared memory as they
// lie, and are multiplied in FP64: tensor cores reach their peak on tiles this small, and need no guard.
// Tile sizes are run-time values, and a block's warps and a cluster's blocks may share one tile's k.
#include "cuda/kernels/hopper/stage.cuh"
#include "cuda/kernels/launch.cuh"
#include "cuda/kernels/output.cuh"
#include "cuda/kernels/ptx/mma64.cuh"

#include <cooperative_groups.h>

namespace {

constexpr int STAGES = MKI_STREAM_STAGES, MMA_DEPTH = 8;

// Where a lane finds its values of a staged operand. Only tiles of 16 lines are ever staged in part; the lines that are
// missing repeat others, and nobody stores them.
template <class T, int SIDE> struct Reader {
    int offset, next_8, pitch; // in bytes

    // In an interleaved tile, a line's even and odd values of k are two neighbouring lines.
    __device__ Reader(const mki_staging &tile, int first_line, int interleaved) {
        int lane = threadIdx.x % WARP, line_pitch = mki_line_pitch(&tile) * sizeof(T);
        int line = ((first_line + lane / 4) << interleaved) + (lane & interleaved);
        pitch = mki_depth_pitch(&tile) * sizeof(T) >> interleaved;
        offset = min(line, tile.lines - 1) * line_pitch + (lane % 4 & ~interleaved) * pitch;
        next_8 = tile.lines > 8 ? 8 * line_pitch << interleaved : 0;
    }

    __device__ void read(const T *tile, int p, T (&values)[SIDE / 8][2]) const {
        const char *line = (const char *)tile + offset + p * pitch;
#pragma unroll
        for (int i = 0; i < SIDE / 8; i++, line += next_8) {
            values[i][0] = *(const T *)line;
            values[i][1] = *(const T *)(line + 4 * pitch);
        }
    }
};

// A block's sums in shared memory, in runs that follow c's.
struct SumTile {
    double *sums;
    bool down;
    int run_log2, pitch, size;

    __device__ SumTile(const mki_staged_work &work, void *memory) : sums((double *)memory), down(runs_down(work.c)) {
        run_log2 = __ffs(down ? work.tile_rows : work.tile_cols) - 1;
        pitch = (1 << run_log2) + 1 + down;
        size = mki_stream_sums_per_warp(work.tile_rows, work.tile_cols);
    }
    __device__ int place(int row, int col) const { return down ? col * pitch + row : row * pitch + col; }
};

template <class T, int SIDE> struct Warp {
    static constexpr int AT_ONCE = SIDE == 16 ? 2 : 1;
    int first_row, first_col, slice;
    double sums[SIDE / 16][SIDE / 8][4] = {};

    __device__ explicit Warp(const mki_staged_work &work) {
        int warp = threadIdx.x / WARP, down = work.tile_rows / SIDE, across = work.tile_cols / SIDE;
        first_row = (warp & (down - 1)) * SIDE;
        warp >>= __ffs(down) - 1;
        first_col = (warp & (across - 1)) * SIDE;
        slice = warp >> (__ffs(across) - 1);
    }

    __device__ void multiply(const mki_stream_work &stream, mki_staged_job job, T *stages, Crew crew) {
        const mki_staged_work &work = stream.staged;
        int depth = work.staged_b.depth, stage_size = work.staged_a.elements + work.staged_b.elements;
        uint32_t first_stage = ptx::shared_address(stages);
        Reader<T, SIDE> a_reader(work.staged_a, first_row, work.interleaved), b_reader(work.staged_b, first_col, 0);
        a_reader.offset += shift_of<T>(work.a, work.staged_a, job.matrix, threadIdx.x % WARP / 4,
                                       threadIdx.x % 4 >> work.interleaved) *
                           sizeof(T);
        Stager<T, false, true> a_stager(work.a, work.staged_a, crew);
        Stager<T, false, false> b_stager(work.b, work.staged_b, crew);
        a_stager.seek(job.matrix, job.row << work.interleaved, job.first_k >> work.interleaved);
        b_stager.seek(job.matrix, job.col, job.first_k);
#pragma unroll 1
        for (int ahead = 0, job_depth = mki_job_depth(&work, job); ahead < work.steps + STAGES - 1; ahead++) {
            int step = ahead - (STAGES - 1);
            if (step >= 0) {
                ptx::wait_for_copies<STAGES - 2>();
                __syncthreads();
            }
            if (ahead * depth < job_depth) {
                uint32_t to = first_stage + ahead % STAGES * stage_size * sizeof(T);
                a_stager.copy_next(to, (job_depth - ahead * depth) >> work.interleaved);
                b_stager.copy_next(to + work.staged_a.elements * sizeof(T), job_depth - ahead * depth);
            }
            ptx::commit_copies();
            if (step < 0) continue;
            const T *a = stages + step % STAGES * stage_size, *b = a + work.staged_a.elements;
            int end = min(job_depth - step * depth, depth);
            int stride = stream.depth_warps * MMA_DEPTH, p = slice * MMA_DEPTH;
#pragma unroll 1
            for (; p + (AT_ONCE - 1) * stride < end; p += AT_ONCE * stride)
                accumulate<AT_ONCE>(a_reader, a, b_reader, b, p, stride);
#pragma unroll 1
            for (; p < end; p += stride) accumulate<1>(a_reader, a, b_reader, b, p, stride);
        }
    }

    // All the loads go first: a warp may have nothing else to hide them behind.
    template <int COUNT>
    __device__ void accumulate(const Reader<T, SIDE> &a_reader, const T *a, const Reader<T, SIDE> &b_reader, const T *b,
                               int first, int stride) {
        T rows[COUNT][SIDE / 8][2], cols[COUNT][SIDE / 8][2];
#pragma unroll
        for (int n = 0; n < COUNT; n++) {
            a_reader.read(a, first + n * stride, rows[n]);
            b_reader.read(b, first + n * stride, cols[n]);
        }
#pragma unroll
        for (int n = 0; n < COUNT; n++)
#pragma unroll
            for (int i = 0; i < SIDE / 8; i += 2)
#pragma unroll
                for (int j = 0; j < SIDE / 8; j++)
                    ptx::mma_f64(sums[i / 2][j], {rows[n][i][0], rows[n][i + 1][0], rows[n][i][1], rows[n][i + 1][1]},
                                 {cols[n][j][0], cols[n][j][1]});
    }

    __device__ void deposit(const SumTile &tile) const {
        int lane = threadIdx.x % WARP;
        double *corner = tile.sums + slice * tile.size + tile.place(first_row + lane / 4, first_col + lane % 4 * 2);
        int below = tile.place(1, 0), beside = tile.place(0, 1);
#pragma unroll
        for (int i = 0; i < SIDE / 16; i++)
#pragma unroll
            for (int j = 0; j < SIDE / 8; j++)
#pragma unroll
                for (int e = 0; e < 4; e++)
                    corner[(16 * i + e / 2 * 8) * below + (8 * j + e % 2) * beside] = sums[i][j][e];
    }
};

// Adds the warps' sums and then the cluster's, each in order. Each block of a cluster stores a share of the tile.
template <class T>
__device__ void store_tile(const mki_stream_work &stream, mki_staged_job job, const SumTile &tile, Crew crew) {
    const mki_staged_work &work = stream.staged;
    int rows = int(mki_min(work.c.rows - job.row, work.tile_rows));
    int cols = int(mki_min(work.c.cols - job.col, work.tile_cols));
    int length = tile.down ? rows : cols, runs = tile.down ? cols : rows, length_log2 = mki_ceil_log2(length);
    int at = crew.thread & ((1 << length_log2) - 1), run = crew.thread >> length_log2;
    int run_step = 1 << (crew.size_log2 - length_log2), blocks = mki_cluster_size(&work);
    if (at >= length) runs = 0;
    if (stream.depth_warps > 1) {
        for (int r = run; r < runs; r += run_step) {
            double *place = tile.sums + r * tile.pitch + at, sum = *place;
#pragma unroll
            for (int slice = 1; slice < MKI_STREAM_WARPS; slice++)
                if (slice < stream.depth_warps) sum += place[slice * tile.size];
            *place = sum;
        }
    }
    auto output = output_at<T>(work, mki_output_matrix(&work, job), job.row, job.col);
    if (blocks == 1) {
        const double *first = tile.sums + run * tile.pitch + at;
        int count = (runs - run + run_step - 1) >> (crew.size_log2 - length_log2);
        output.store_line(tile.down ? at : run, tile.down ? run : at, tile.down ? 0 : run_step,
                          tile.down ? run_step : 0, count, [&](int i) { return first[i * run_step * tile.pitch]; });
        __syncthreads();
        return;
    }
    auto cluster = cooperative_groups::this_cluster();
    cluster.sync();
    for (run += job.piece * run_step; run < runs; run += blocks * run_step) {
        double sum = 0;
#pragma unroll
        for (int block = 0; block < MKI_LARGEST_CLUSTER; block++)
            if (block < blocks) sum += *cluster.map_shared_rank(tile.sums + run * tile.pitch + at, block);
        output.store(tile.down ? at : run, tile.down ? run : at, sum);
    }
    ptx::cluster_sync_relaxed(); // the others have read this block's sums: their stores depend on them
}

template <class T, int SIDE>
__global__ __launch_bounds__(MKI_STREAM_WARPS *WARP,
                             SIDE == 16 ? 3 : 2) void stream_gemm(const __grid_constant__ mki_stream_work stream) {
    extern __shared__ __align__(16) char memory[];
    const mki_staged_work &work = stream.staged;
    Crew crew = {int(threadIdx.x), __ffs(blockDim.x) - 1};
    mki_staged_job job = mki_staged_job_at(&work, blockIdx.x);
    ptx::follow_previous_kernel();
    for (uint32_t index = blockIdx.x;;) {
        Warp<T, SIDE> warp(work);
        warp.multiply(stream, job, (T *)memory, crew);
        SumTile tile(work, memory);
        __syncthreads();
        warp.deposit(tile);
        __syncthreads();
        store_tile<T>(stream, job, tile, crew);
        if ((index += gridDim.x) >= work.jobs) return;
        job = mki_staged_job_at(&work, index);
    }
}

template <class T> cudaError_t launch_as(const mki_queue *queue, const mki_stream_work &stream) {
    const mki_staged_work &work = stream.staged;
    int warps = work.tile_rows * work.tile_cols / (stream.warp_side * stream.warp_side) * stream.depth_warps;
    int cluster = mki_cluster_size(&work);
    // Enough blocks to even out the last wave; past that, starting a block costs more than a tiny tile does.
    int64_t most_blocks = int64_t(queue->facts->multiprocessors) * 256 * cluster;
    Grid grid = {mki_min(work.jobs, most_blocks), warps * WARP, stream.shared_bytes, cluster};
    return stream.warp_side == 16 ? launch<stream_gemm<T, 16>>(queue, grid, stream)
                                  : launch<stream_gemm<T, 32>>(queue, grid, stream);
}

} // namespace

cudaError_t mki_launch_stream_gemm(const mki_queue *queue, const mki_stream_work *work) {
    return work->staged.c.dtype == MK_F32 ? launch_as<float>(queue, *work) : launch_as<double>(queue, *work);
}
