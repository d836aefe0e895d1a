// The ring of stages in shared memory through which a tile's operands pass, a step of k in each.
#pragma once
#include "cuda/kernels/ptx/memory.cuh"
#include "cuda/kernels/ring.cuh"
#include "cuda/kernels/tensor64_operand.cuh"

template <int ROWS, int COLS, int STAGES> struct alignas(16) SquareRing {
    struct Stage {
        double a[ROWS * MKI_SQUARE], b[COLS * MKI_SQUARE];
    };

    using Cursor = RingPlace<STAGES>;

    Stage stages[STAGES];
    ptx::Barrier full[STAGES], empty[STAGES];

    // The whole block opens and closes the ring.
    __device__ void open(int filling_threads, int reading_warps) {
        if (threadIdx.x < STAGES) {
            full[threadIdx.x].init(filling_threads);
            empty[threadIdx.x].init(reading_warps);
        }
        __syncthreads();
    }

    __device__ void close() {
        __syncthreads();
        if (threadIdx.x < STAGES) {
            full[threadIdx.x].retire();
            empty[threadIdx.x].retire();
        }
    }

    template <int THREADS, bool A_IN_PAIRS, bool B_IN_PAIRS> struct Filler {
        SquareRing &ring;
        SquareCopier<ROWS, THREADS, A_IN_PAIRS> a;
        SquareCopier<COLS, THREADS, B_IN_PAIRS> b;
        int64_t depth_left;
        Cursor at;

        __device__ Filler(SquareRing &to, const Lines<double> &rows, const Lines<double> &cols)
            : ring(to), a(rows), b(cols), depth_left(rows.depth) {}

        __device__ bool is_done() const { return depth_left <= 0; }

        __device__ void fill_next() {
            int step_depth = int(mki_min(depth_left, MKI_SQUARE));
            ring.empty[at.stage].wait(at.phase ^ 1);
            a.copy(ptx::shared_address(ring.stages[at.stage].a), step_depth);
            b.copy(ptx::shared_address(ring.stages[at.stage].b), step_depth);
            ring.full[at.stage].arrive_after_copies();
            at = at.next();
            depth_left -= MKI_SQUARE;
        }
    };

    // Calls `use` with the quickest filler that these operands allow.
    template <int THREADS, class Use>
    __device__ void with_filler(const Lines<double> &rows, const Lines<double> &cols, Use use) {
        bool a_in_pairs = comes_in_pairs(rows, ROWS), b_in_pairs = comes_in_pairs(cols, COLS);
        if (a_in_pairs && b_in_pairs)
            use(Filler<THREADS, true, true>(*this, rows, cols));
        else if (a_in_pairs)
            use(Filler<THREADS, true, false>(*this, rows, cols));
        else if (b_in_pairs)
            use(Filler<THREADS, false, true>(*this, rows, cols));
        else
            use(Filler<THREADS, false, false>(*this, rows, cols));
    }
};
