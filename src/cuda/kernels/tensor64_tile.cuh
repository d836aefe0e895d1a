// One tile of an FP64 product on the tensor cores of sm_90, each element summed in the order of k.
#pragma once
#include "cuda/kernels/ptx/mma64.cuh"
#include "cuda/kernels/tensor64_ring.cuh"

// The elements of a pair that have a bit in `mask`. WHOLE promises an aligned pair, all of which exists if any is
// wanted.
template <bool WHOLE> __device__ inline double2 load_pair(const double *from, int64_t stride, unsigned mask) {
    if (WHOLE) return mask ? *(const double2 *)from : double2{};
    return {mask & 1 ? from[0] : 0, mask & 2 ? from[stride] : 0};
}

template <bool WHOLE> __device__ inline void store_pair(double *to, int64_t stride, unsigned mask, double2 pair) {
    if (WHOLE && mask == 3) *(double2 *)to = pair;
    if (WHOLE ? mask == 1 : mask & 1) to[0] = pair.x;
    if (WHOLE ? mask == 2 : mask & 2) to[stride] = pair.y;
}

// The sums of a tile, in the registers of a block's first THREADS threads.
template <int SHAPE> struct Tensor64Sums {
    static constexpr mki_tensor64_shape SIZES = mki_tensor64_shapes[SHAPE];
    static constexpr int ROWS = SIZES.rows, COLS = SIZES.cols, STAGES = SIZES.stages;
    static constexpr int WARP_ROWS = SIZES.warp_rows, WARP_COLS = SIZES.warp_cols, WARPS_ACROSS = COLS / WARP_COLS;
    static constexpr int WARPS = ROWS / WARP_ROWS * WARPS_ACROSS, THREADS = WARPS * WARP;
    static constexpr int BLOCKS_PER_PROCESSOR = SIZES.resident;
    // A warp's instructions in a step lie DOWN by ACROSS, and two deep. Those of one row make a turn.
    static constexpr int DOWN = WARP_ROWS / 16, ACROSS = WARP_COLS / 8, TURNS = 2 * DOWN;

    using Ring = SquareRing<ROWS, COLS, STAGES>;

    struct Fragments {
        const Ring &ring;
        SquareReader rows, cols;

        __device__ void read_a(double (&a)[4], int stage, int turn) const {
#pragma unroll
            for (int v = 0; v < 4; v++)
                a[v] = rows.read(ring.stages[0].a, stage * sizeof ring.stages[0], turn % DOWN * 2 + v % 2,
                                 turn / DOWN * 2 + v / 2);
        }

        __device__ void read_b(double (&b)[2], int stage, int turn, int j) const {
#pragma unroll
            for (int v = 0; v < 2; v++)
                b[v] = cols.read(ring.stages[0].b, stage * sizeof ring.stages[0], j, turn / DOWN * 2 + v);
        }
    };

    double sums[DOWN][ACROSS][4] = {};

    static __device__ int warp_top() {
        return threadIdx.x / WARP / WARPS_ACROSS * WARP_ROWS;
    }
    static __device__ int warp_left() {
        return threadIdx.x / WARP % WARPS_ACROSS * WARP_COLS;
    }
    // Where sums[i / 2][j][i % 2 * 2] and the sum after it lie in the tile.
    static __device__ int row_of(int i) {
        return warp_top() + i * 8 + threadIdx.x % WARP / 4;
    }
    static __device__ int col_of(int j) {
        return warp_left() + j * 8 + threadIdx.x % 4 * 2;
    }

    // Multiplies what comes through the ring, which must be a step at least. Each turn reads the next one's fragments.
    template <class Hook>
    __device__ void multiply(Ring &ring, const Lines<double> &rows, const Lines<double> &cols, Hook before_turn) {
        Fragments fragments = {ring, {rows, warp_top() / MKI_SQUARE}, {cols, warp_left() / MKI_SQUARE}};
        typename Ring::Cursor at;
        double a[2][4], b[ACROSS][2];
        ring.full[0].wait(0);
        fragments.read_a(a[0], 0, 0);
#pragma unroll
        for (int j = 0; j < ACROSS; j++) fragments.read_b(b[j], 0, 0, j);
#pragma unroll 1
        for (int steps_left = int(mki_ceil_div(rows.depth, MKI_SQUARE)); steps_left > 0; steps_left--) {
            auto next = at.next();
            bool is_ready = ring.full[next.stage].has_ended(next.phase); // asked early, for the answer takes a while
#pragma unroll
            for (int turn = 0; turn < TURNS; turn++) {
                before_turn(turn);
                int next_turn = (turn + 1) % TURNS;
                if (next_turn == 0) { // after the last step, what is read of the next stage goes unused
                    __syncwarp();
                    if (threadIdx.x % WARP == 0) ring.empty[at.stage].arrive();
                    at = next;
                    if (!is_ready && steps_left > 1) ring.full[at.stage].wait(at.phase);
                }
                fragments.read_a(a[next_turn % 2], at.stage, next_turn);
#pragma unroll
                for (int j = 0; j < ACROSS; j++) {
                    ptx::mma_f64(sums[turn % DOWN][j], a[turn % 2], b[j]);
                    if (next_turn % DOWN == 0) fragments.read_b(b[j], at.stage, next_turn, j);
                }
            }
        }
    }

    // IN_PAIRS needs c's neighbours aligned, and no edge between them.
    template <bool IN_PAIRS, bool ADDS, class Wanted>
    __device__ void store_as(const mki_gemm &product, int64_t matrix, int64_t top, int64_t left, Wanted wanted) const {
        const mk_matrix &c = product.c, &bias = product.bias;
        int rows = int(mki_min(c.rows - top, ROWS)), cols = int(mki_min(c.cols - left, COLS));
        double *first = element_at<double>(c, matrix, top + row_of(0), left + col_of(0));
        const double *first_bias = element_at<double>(bias, matrix, top + row_of(0), left + col_of(0));
        int64_t col_stride = IN_PAIRS ? 1 : c.col_stride;
#pragma unroll
        for (int i = 0; i < 2 * DOWN; i++, first += 8 * c.row_stride, first_bias += 8 * bias.row_stride) {
            if (row_of(i) >= rows) break;
            unsigned masks[ACROSS];
            double2 addends[ACROSS] = {}; // all read before any store, so that the reads overlap
#pragma unroll
            for (int j = 0; j < ACROSS; j++) {
                int col = col_of(j);
                masks[j] =
                    col < cols ? wanted(row_of(i), col & ~3) >> col % 4 & (IN_PAIRS || col + 1 < cols ? 3 : 1) : 0;
                if (ADDS && product.beta != 0)
                    addends[j] = load_pair<IN_PAIRS>(first + j * 8 * col_stride, col_stride, masks[j]);
            }
#pragma unroll
            for (int j = 0; j < ACROSS; j++) {
                if (!ADDS) break;
                double2 biases = {};
                if (bias.data)
                    biases = load_pair<false>(first_bias + j * 8 * bias.col_stride, bias.col_stride, masks[j]);
                addends[j] = {fma(product.beta, addends[j].x, biases.x), fma(product.beta, addends[j].y, biases.y)};
            }
#pragma unroll
            for (int j = 0; j < ACROSS; j++) {
                double2 pair = {fma(product.alpha, sums[i / 2][j][i % 2 * 2], addends[j].x),
                                fma(product.alpha, sums[i / 2][j][i % 2 * 2 + 1], addends[j].y)};
                store_pair<IN_PAIRS>(first + j * 8 * col_stride, col_stride, masks[j], pair);
            }
        }
    }

    // `wanted(row, col)` gives a bit for each of the four elements from there on in the tile.
    template <class Wanted>
    __device__ void store(const mki_gemm &product, int64_t matrix, int64_t top, int64_t left, Wanted wanted) const {
        const mk_matrix &c = product.c;
        uintptr_t starts = uintptr_t(element_at<double>(c, matrix, 0, 0)) | c.row_stride * sizeof(double);
        bool in_pairs = c.col_stride == 1 && starts % 16 == 0 && mki_min(c.cols - left, COLS) % 2 == 0;
        if (product.beta != 0 || product.bias.data)
            in_pairs ? store_as<true, true>(product, matrix, top, left, wanted)
                     : store_as<false, true>(product, matrix, top, left, wanted);
        else
            in_pairs ? store_as<true, false>(product, matrix, top, left, wanted)
                     : store_as<false, false>(product, matrix, top, left, wanted);
    }

    __device__ void store_sums(double *tile) const {
#pragma unroll
        for (int i = 0; i < 2 * DOWN; i++)
#pragma unroll
            for (int j = 0; j < ACROSS; j++)
                (double2 &)tile[row_of(i) * COLS + col_of(j)] = {sums[i / 2][j][i % 2 * 2],
                                                                 sums[i / 2][j][i % 2 * 2 + 1]};
    }
};

// The largest tile, with the interface of PlainTile<double>, for a kernel that has no warps to spare for copying.
struct Tensor64Tile : Tensor64Sums<0> {
    static constexpr int SIDE = ROWS;
    static_assert(ROWS == COLS);
    using Shared = Ring; // too large to be static

    template <class Wanted>
    static __device__ void compute(Shared &ring, const mki_gemm &product, int64_t matrix, int64_t row_band,
                                   int64_t col_band, Wanted wanted) {
        auto rows = Lines<double>::rows_of(product.a, matrix, row_band * SIDE);
        auto cols = Lines<double>::cols_of(product.b, matrix, col_band * SIDE);
        Tensor64Tile tile;
        ring.open(THREADS, WARPS);
        if (rows.depth > 0)
            ring.with_filler<THREADS>(rows, cols, [&](auto filler) {
                auto fill = [&] {
                    if (!filler.is_done()) filler.fill_next();
                };
                for (int ahead = 0; ahead < STAGES - 2; ahead++) fill(); // the spare stage lets warps drift apart
                // The two warps that share a tensor core copy at different turns, so that one of them feeds it.
                tile.multiply(ring, rows, cols, [&](int turn) {
                    if (turn % DOWN == 1 && turn / DOWN == threadIdx.x / (THREADS / 2)) fill();
                });
            });
        ring.close();
        tile.store(product, matrix, row_band * SIDE, col_band * SIDE, wanted);
    }
};
