// The last step of every product: c = alpha * sum + beta * c + bias, worked out in the type of the sum.
#pragma once
#include "cuda/kernels/lines.cuh"

struct Place {
    int row, col;
    bool exists;
};

// A corner of c. `Product` is anything with the fields alpha, beta, c and bias.
template <class T, class Product> struct Output {
    const Product &product;
    T *c;
    const T *bias;

    __device__ Output(const Product &whole, int64_t matrix, int64_t row, int64_t col)
        : product(whole), c(element_at<T>(whole.c, matrix, row, col)),
          bias(element_at<T>(whole.bias, matrix, row, col)) {}

    __device__ bool has_addend() const { return product.beta != 0 || product.bias.data; }
    __device__ T *at(int row, int col) const { return c + row * product.c.row_stride + col * product.c.col_stride; }

    // beta * c + bias at COUNT places, which `place_of(i)` gives. Nothing uses a value of c until all are on their way:
    // a sum behind each load's branch would make it wait for the load before.
    template <class Sum, int COUNT, class Places>
    __device__ void load_addends(Sum (&added)[COUNT], Places place_of) const {
        T old[COUNT], biases[COUNT];
#pragma unroll
        for (int i = 0; i < COUNT; i++) {
            Place place = place_of(i);
            old[i] = place.exists && product.beta != 0 ? *at(place.row, place.col) : 0;
            biases[i] = place.exists && product.bias.data
                            ? bias[place.row * product.bias.row_stride + place.col * product.bias.col_stride]
                            : 0;
        }
#pragma unroll
        for (int i = 0; i < COUNT; i++) added[i] = fma(Sum(product.beta), Sum(old[i]), Sum(biases[i]));
    }

    template <class Sum> __device__ void store(int row, int col, Sum sum) const {
        Sum added[1];
        load_addends(added, [&](int) { return Place{row, col, true}; });
        *at(row, col) = T(fma(Sum(product.alpha), sum, added[0]));
    }

    // Stores sum_at(0) to sum_at(count - 1) along a straight line of elements.
    template <class Sums>
    __device__ void store_line(int row, int col, int row_step, int col_step, int count, Sums sum_at) const {
        using Sum = decltype(sum_at(0));
        constexpr int AT_ONCE = 4; // a store holds up the loads after it, which might be to the same place
        Sum alpha = Sum(product.alpha);
        T *to = at(row, col);
        int64_t step = row_step * product.c.row_stride + col_step * product.c.col_stride;
#pragma unroll 1
        for (int first = 0; first < count; first += AT_ONCE) {
            Sum values[AT_ONCE] = {};
            if (has_addend())
                load_addends(values, [&](int i) {
                    return Place{row + (first + i) * row_step, col + (first + i) * col_step, first + i < count};
                });
#pragma unroll
            for (int i = 0; i < AT_ONCE; i++) values[i] = fma(alpha, sum_at(min(first + i, count - 1)), values[i]);
#pragma unroll
            for (int i = 0; i < AT_ONCE; i++, to += step)
                if (first + i < count) *to = T(values[i]);
        }
    }
};

template <class T, class Product>
__device__ inline Output<T, Product> output_at(const Product &product, int64_t matrix, int64_t row, int64_t col) {
    return {product, matrix, row, col};
}

// Whether neighbours in memory lie down a column of c.
__device__ inline bool runs_down(const mk_matrix &c) {
    return !mki_runs_along_k(c.row_stride, c.col_stride);
}
