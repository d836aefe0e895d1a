/* Scales staged sums and stores them in c: the general case of strides, scalars and bias. */
#pragma once
#include "cpu/kernels.h"
#include "cpu/kernels/vector.h"

typedef struct {
    vector real_part, imag_part; /* the second is negated in the even lanes */
    bool is_real, is_zero;
} scalar;

KERNEL_INLINE scalar scalar_of(double real_part, double imag_part) {
    return (scalar){broadcast((real)real_part), alternate((real)-imag_part, (real)imag_part), imag_part == 0,
                    real_part == 0 && imag_part == 0};
}

KERNEL_INLINE vector add_scaled(const scalar *factor, vector x, vector sum) {
    sum = multiply_add(factor->real_part, x, sum);
    return factor->is_real ? sum : multiply_add(factor->imag_part, FLIP(x, 1), sum);
}

KERNEL_INLINE real *row_at(const mk_matrix *view, int64_t p, int64_t i, int64_t parts) {
    return (real *)view->data + (p * view->batch_stride + i * view->row_stride) * parts;
}

KERNEL_INLINE void finish_rows(const mki_gemm *product, const mki_cpu_sums *sums, int64_t parts) {
    const scalar alpha = scalar_of(product->alpha, product->alpha_imag),
                 beta = scalar_of(product->beta, product->beta_imag);
    const mk_matrix c = product->c, bias = product->bias;
    int64_t stride = c.cols == 1 ? 1 : c.col_stride, width = c.cols * parts, pieces = sums->pieces;
    for (int64_t p = 0; p < c.batch; p++) {
        for (int64_t i = 0; i < c.rows; i++) {
            for (int64_t j = 0; j < width; j += LANES) {
                vector result = broadcast(pieces == 0 && beta.is_zero ? 0 : (real)-0.0); /* -0 changes no sum */
                real *at = row_at(&c, p, i, parts) + j * stride;
                /* The sum goes last: with complex scalars, its bound has no room for three more roundings. */
                if (bias.data)
                    result +=
                        load_some(row_at(&bias, p, i, parts) + j * bias.col_stride, bias.col_stride, parts, width - j);
                if (!beta.is_zero) result = add_scaled(&beta, load_some(at, stride, parts, width - j), result);
                if (pieces > 0) {
                    const real *first = row_at(&sums->first, p, i, parts) + j;
                    vector sum = load_some(first, 1, parts, width - j);
                    for (int64_t piece = 1; piece < pieces; piece++)
                        sum += load_some(first + piece * sums->piece_stride * parts, 1, parts, width - j);
                    result = add_scaled(&alpha, sum, result);
                }
                store_some(at, stride, parts, width - j, result);
            }
        }
    }
}

static void finish(const mki_gemm *product, const mki_cpu_sums *sums) {
    if (mki_is_complex(product->c.dtype))
        finish_rows(product, sums, 2);
    else
        finish_rows(product, sums, 1);
}
