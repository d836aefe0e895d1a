/* The accuracy contract, element by element. It shares no code with the library or its checker. */
#pragma once
#include "support/harness.h"

/* One element of a * b. */
typedef struct {
    long double value, magnitude; /* in higher precision; the magnitude is |a||b|'s, over the finite terms */
    double plain;                 /* by a sequential sum in the element type */
    bool exact;                   /* the contract promises the plain sum's value */
} dot_product;

/* Lines and matrices repeat, so that a small table judges every element of a large product. A complex
 * product has twice the k, and two columns for each of its own: the real parts, then the imaginary ones. */
typedef struct {
    dot_product *table;
    int64_t rows, cols, batch, k;
} reference;

/* Takes views on the CPU, in which rows of a, columns of b and matrices repeat after `period`. */
reference reference_compute(mk_matrix a, mk_matrix b, int64_t period);

/* The same with the options' conjugations. */
reference reference_compute_with(mk_matrix a, mk_matrix b, int64_t period, const mk_gemm_options *options);

static inline const dot_product *reference_at(const reference *sums, int64_t p, int64_t i, int64_t j) {
    return &sums->table[(p % sums->batch * sums->rows + i % sums->rows) * sums->cols + j % sums->cols];
}

/* In units of u. Each element counts in proportion to its own |a||b|, so that no few large ones decide. */
typedef struct {
    double worst, rms, bias;
} error_summary;

typedef struct {
    error_summary found, plain;
    double bound;
} errors;

/* Fails the test unless every element of c keeps the bound, spreads Inf and NaN, and is exact where promised. */
errors reference_judge(const reference *sums, double alpha, double beta, mk_matrix c_before, mk_matrix c);
/* The options' bias is on the CPU. A complex element is judged a part at a time. A scalar without an imaginary part
 * scales each part by itself; one with an imaginary part may turn an infinity into NaN or the other infinity. */
errors reference_judge_with(const reference *sums, double alpha, double beta, mk_matrix c_before, mk_matrix c,
                            const mk_gemm_options *options);
