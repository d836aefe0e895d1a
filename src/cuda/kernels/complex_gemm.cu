// A complex product by ordinary multiply-adds, straight from the cache, with a few lanes of a warp on each element.
#include "cuda/kernels/complex.cuh"

namespace {

constexpr int THREADS = 128;

// The terms from `first` on, `stride` apart. Their loads go out several at once, with zeros past the end.
template <class T, class Number>
__device__ Complex<T> dot(const mki_gemm &product, const Lines<Number> &row, const Lines<Number> &col, int first,
                          int stride) {
    constexpr int AT_ONCE = 32 / sizeof(T);
    T a_sign = product.conjugate_a ? -1 : 1, b_sign = product.conjugate_b ? -1 : 1;
    const Number *a = row.at(0, first), *b = col.at(0, first);
    int64_t a_step = stride * row.depth_stride, b_step = stride * col.depth_stride;
    Complex<T> sum = {};
#pragma unroll 1
    for (int64_t left = row.depth - first; left > 0; left -= AT_ONCE * stride) {
        int near = int(mki_min(left, AT_ONCE * WARP));
        Number x[AT_ONCE] = {}, y[AT_ONCE] = {};
#pragma unroll
        for (int i = 0; i < AT_ONCE; i++, a += a_step, b += b_step) {
            if (i * stride >= near) continue;
            x[i] = *a;
            y[i] = *b;
        }
#pragma unroll
        for (int i = 0; i < AT_ONCE; i++) {
            T x_imag = a_sign * x[i].imag, y_imag = b_sign * y[i].imag;
            sum.real = fma(-x_imag, y_imag, fma(x[i].real, y[i].real, sum.real));
            sum.imag = fma(x_imag, y[i].real, fma(x[i].real, y_imag, sum.imag));
        }
    }
    return sum;
}

template <class T, bool ALIGNED>
__global__ __launch_bounds__(THREADS) void complex_gemm(const __grid_constant__ mki_gemm product, int lanes) {
    using Number = Complex<T, ALIGNED>;
    const mk_matrix &c = product.c;
    int per_warp = WARP / lanes, share = threadIdx.x % WARP / per_warp;
    int64_t count = c.batch * c.rows * c.cols, warp = (int64_t(blockIdx.x) * THREADS + threadIdx.x) / WARP;
    ptx::follow_previous_kernel();
    for (int64_t first = warp * per_warp; first < count; first += int64_t(gridDim.x) * (THREADS / lanes)) {
        int64_t index = first + threadIdx.x % per_warp;
        Position at(mki_min(index, count - 1), c.rows, c.cols);
        auto row = Lines<Number>::rows_of(product.a, at.matrix, at.row);
        auto col = Lines<Number>::cols_of(product.b, at.matrix, at.col);
        Complex<T> sum = dot<T>(product, row, col, share, lanes);
        for (int distance = per_warp; distance < WARP; distance *= 2) {
            sum.real += __shfl_xor_sync(ALL_LANES, sum.real, distance);
            sum.imag += __shfl_xor_sync(ALL_LANES, sum.imag, distance);
        }
        if (share == 0 && index < count) finish_element(product, at, sum);
    }
}

template <class T> cudaError_t launch_elements(const mki_queue *queue, const mki_gemm &product, int lanes) {
    Grid grid = {mki_ceil_div(product.c.batch * product.c.rows * product.c.cols, THREADS / lanes), THREADS};
    // The assembler would make each 16-byte load wait for the sums of the one before.
    if constexpr (sizeof(T) == 4)
        if (is_aligned(product.a) && is_aligned(product.b))
            return launch<complex_gemm<T, true>>(queue, grid, product, lanes);
    return launch<complex_gemm<T, false>>(queue, grid, product, lanes);
}

} // namespace

cudaError_t mki_launch_complex_gemm(const mki_queue *queue, const mki_gemm *product, int lanes_per_element) {
    return product->c.dtype == MK_C64 ? launch_elements<float>(queue, *product, lanes_per_element)
                                      : launch_elements<double>(queue, *product, lanes_per_element);
}
