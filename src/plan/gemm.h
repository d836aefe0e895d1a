#pragma once
#include "core/dtype.h"

/* A product as back ends and planners see it: c = alpha * a * b + beta * c + bias. The entry point guarantees that:
 * - the views are valid, of one type and on the context's device, and c is not empty and overlaps nothing;
 *   a GPU's back end also gets views on the CPU, which it stages before its routes see them;
 * - an axis of length one has stride 0, and a and b have c's batch (a broadcast operand has batch stride 0);
 * - c's columns are the closer of its axes (|col_stride| <= |row_stride|), unless one of them has length one;
 * - the scalars are rounded to the element type, and both parts of alpha are 0 exactly when k (a.cols and b.rows) is;
 * - a bias has c's shape and batch, with stride 0 along its rows, its columns or both; without one it is all zeros;
 * - for a real type the imaginary parts are 0 and nothing is conjugated. */
typedef struct {
    double alpha, beta;
    mk_matrix a, b, c;
    mk_matrix bias; /* data is null for none */
    double alpha_imag, beta_imag;
    bool conjugate_a, conjugate_b;
    /* Only in the real product that stands for a complex one, and only the stream route takes it: a's rows are two
     * apart, its columns come in neighbouring pairs, and its col_stride leads from pair to pair. */
    bool a_is_interleaved;
} mki_gemm;

static inline void mki_swap_axes(mk_matrix *view) {
    int64_t rows = view->rows, row_stride = view->row_stride;
    view->rows = view->cols;
    view->cols = rows;
    view->row_stride = view->col_stride;
    view->col_stride = row_stride;
}

/* Turns the product into that of the transposes, which computes the same elements. */
static inline void mki_transpose_gemm(mki_gemm *product) {
    mk_matrix a = product->a;
    bool conjugate_a = product->conjugate_a;
    product->a = product->b;
    product->b = a;
    product->conjugate_a = product->conjugate_b;
    product->conjugate_b = conjugate_a;
    mki_swap_axes(&product->a);
    mki_swap_axes(&product->b);
    mki_swap_axes(&product->c);
    mki_swap_axes(&product->bias);
}

/* A block of c: the first index and the count along each axis. */
typedef struct {
    int64_t row, rows, col, cols, matrix, batch;
} mki_gemm_part;

/* The product that computes one block of c. An axis cut to length one keeps its stride. */
static inline mki_gemm mki_slice_gemm(const mki_gemm *product, mki_gemm_part part) {
    mki_gemm block = *product;
    block.a = mk_slice_rows(mk_slice_batch(block.a, part.matrix, part.batch), part.row, part.rows);
    block.b = mk_slice_cols(mk_slice_batch(block.b, part.matrix, part.batch), part.col, part.cols);
    mk_matrix *like_c[] = {&block.c, &block.bias};
    for (int i = 0; i < (block.bias.data ? 2 : 1); i++) {
        mk_matrix rows = mk_slice_rows(mk_slice_batch(*like_c[i], part.matrix, part.batch), part.row, part.rows);
        *like_c[i] = mk_slice_cols(rows, part.col, part.cols);
    }
    return block;
}
