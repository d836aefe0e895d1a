// Products with a short k, which are bound by writing c. A block loads its operands once, then each warp multiplies
// and stores by itself. Neighbouring lanes have neighbouring columns, so stores are whole at any alignment.
#include "cuda/kernels/fetch.cuh"
#include "cuda/kernels/launch.cuh"
#include "cuda/kernels/output.cuh"

namespace {

constexpr int THREADS = MKI_SHALLOW_THREADS, ROWS = MKI_SHALLOW_ROWS;

// One thread's part in loading an operand's tile to shared memory, where a row holds one value of k of each line.
template <class T> struct Loader {
    const T *from;
    int64_t step;
    int place, place_step, count;

    __device__ Loader(const mk_matrix &rows, const mki_staging &tile, int64_t matrix, int64_t first) {
        int lines = int(mki_min(rows.rows - first, tile.lines)), depth = int(rows.cols);
        int run_log2 = tile.run_log2, pitch = tile.lines + MKI_SHALLOW_PADDING;
        int at = threadIdx.x & ((1 << run_log2) - 1), run = threadIdx.x >> run_log2,
            runs_log2 = __ffs(THREADS) - 1 - run_log2;
        int line = tile.along_k ? run : at, p = tile.along_k ? at : run;
        from = element_at<T>(rows, matrix, first + line, p);
        step = (tile.along_k ? rows.row_stride : rows.col_stride) << runs_log2;
        place = p * pitch + line, place_step = (tile.along_k ? 1 : pitch) << runs_log2;
        count = line < lines && p < depth ? (((tile.along_k ? lines : depth) - run - 1) >> runs_log2) + 1 : 0;
    }

    __device__ void start(T *to) {
#pragma unroll 4
        for (int i = 0; i < count; i++, from += step, place += place_step)
            start_fetching<T>((char *)(to + place), (const char *)from);
    }
};

template <class T> struct alignas(16) Column { T values[ROWS]; };

template <class T, int COLS>
__device__ void store(const Output<T, mki_staged_work> &output, int row, int rows, int col, int cols,
                      T (&sums)[ROWS][COLS]) {
    const mki_staged_work &work = output.product;
    if (output.has_addend() || work.c.col_stride != 1) {
        // Rolled, with the sums moving up, because addresses for all the rows would not fit in registers.
        constexpr int PAIR = 2;
#pragma unroll 1
        for (int end = min(rows, row + ROWS); row < end; row += PAIR) {
            auto place_of = [&](int e) {
                int r = row + e / COLS, c = col + e % COLS * WARP;
                return Place{r, c, r < rows && c < cols};
            };
            T added[PAIR * COLS];
            output.load_addends(added, place_of);
#pragma unroll
            for (int e = 0; e < PAIR * COLS; e++)
                if (Place place = place_of(e); place.exists)
                    *output.at(place.row, place.col) = fma(T(work.alpha), sums[e / COLS][e % COLS], added[e]);
#pragma unroll
            for (int e = 0; e < (ROWS - PAIR) * COLS; e++) sums[e / COLS][e % COLS] = sums[e / COLS + PAIR][e % COLS];
        }
        return;
    }
    T *to = output.at(row, col), alpha = T(work.alpha);
#pragma unroll
    for (int i = 0; i < ROWS; i++, to += work.c.row_stride)
#pragma unroll
        for (int j = 0; j < COLS; j++)
            if (row + i < rows && col + j * WARP < cols) to[j * WARP] = fma(alpha, sums[i][j], T(0));
}

template <class T, int COLS>
__global__ __launch_bounds__(THREADS, sizeof(T) * COLS <= 8 ? 4
                                      : sizeof(T) * COLS == 16
                                          ? 3
                                          : 2) void shallow_gemm(const __grid_constant__ mki_staged_work work) {
    extern __shared__ __align__(16) char memory[];
    int depth = int(work.a.cols);
    int a_pitch = work.tile_rows + MKI_SHALLOW_PADDING, b_pitch = work.tile_cols + MKI_SHALLOW_PADDING;
    T *a = (T *)memory, *b = a + depth * a_pitch;
    mki_staged_job job = mki_staged_job_at(&work, blockIdx.x);
    Loader<T> a_loader(work.a, work.staged_a, job.matrix, job.row),
        b_loader(work.b, work.staged_b, job.matrix, job.col);
    ptx::follow_previous_kernel();
    a_loader.start(a);
    b_loader.start(b);
    finish_fetching();

    int rows = int(mki_min(work.c.rows - job.row, work.tile_rows)),
        cols = int(mki_min(work.c.cols - job.col, work.tile_cols));
    int across_log2 = __ffs(work.tile_cols / COLS) - 1, col = threadIdx.x & ((1 << across_log2) - 1);
    auto output = output_at<T>(work, job.matrix, job.row, job.col);
#pragma unroll 1
    for (int row = (threadIdx.x >> across_log2) * ROWS; row < rows; row += (THREADS >> across_log2) * ROWS) {
        T sums[ROWS][COLS] = {};
        const T *of_a = a + row, *of_b = b + col; // past an edge these are unwritten, and so are their results
#pragma unroll 2
        for (int p = 0; p < depth; p++, of_a += a_pitch, of_b += b_pitch) {
            Column<T> column = *(const Column<T> *)of_a;
#pragma unroll
            for (int j = 0; j < COLS; j++)
#pragma unroll
                for (int i = 0; i < ROWS; i++) sums[i][j] = fma(column.values[i], of_b[j * WARP], sums[i][j]);
        }
        store(output, row, rows, col, cols, sums);
    }
}

template <class T> cudaError_t launch_as(const mki_queue *queue, const mki_staged_work &work) {
    Grid grid = {work.jobs, THREADS, mki_shallow_bytes(work.tile_rows, work.tile_cols, int(work.a.cols), sizeof(T))};
    return work.tile_cols == MKI_SHALLOW_WIDE ? launch<shallow_gemm<T, MKI_SHALLOW_WIDE / WARP>>(queue, grid, work)
                                              : launch<shallow_gemm<T, 1>>(queue, grid, work);
}

} // namespace

cudaError_t mki_launch_shallow_gemm(const mki_queue *queue, const mki_staged_work *work) {
    return work->c.dtype == MK_F32 ? launch_as<float>(queue, *work) : launch_as<double>(queue, *work);
}
