#include "dropin/blas_call.h"

static bool is_operation(int operation) {
    return operation >= MKI_AS_IS && operation <= MKI_CONJUGATE_TRANSPOSED;
}

static bool leading_fits(const mki_blas_operand *operand, int64_t rows, int64_t cols) {
    return operand->leading >= 1 && operand->leading >= (operand->operation == MKI_AS_IS ? rows : cols);
}

int mki_bad_argument(const mki_blas_call *call) {
    enum { TRANSA = 1, TRANSB = 2, M = 3, N = 4, K = 5, LDA = 8, LDB = 10, LDC = 13 };
    if (!is_operation(call->a.operation)) return TRANSA;
    if (!is_operation(call->b.operation)) return TRANSB;
    if (call->m < 0) return M;
    if (call->n < 0) return N;
    if (call->k < 0) return K;
    if (!leading_fits(&call->a, call->m, call->k)) return LDA;
    if (!leading_fits(&call->b, call->k, call->n)) return LDB;
    return leading_fits(&call->c, call->m, call->n) ? 0 : LDC;
}

static mk_matrix view_of(const mki_blas_call *call, const mki_blas_operand *operand, int64_t rows, int64_t cols) {
    bool as_is = operand->operation == MKI_AS_IS;
    return (mk_matrix){.data = call->batch > 0 ? (void *)operand->data : NULL,
                       .rows = rows,
                       .cols = cols,
                       .batch = call->batch,
                       .row_stride = as_is ? 1 : operand->leading,
                       .col_stride = as_is ? operand->leading : 1,
                       .batch_stride = operand->batch_stride,
                       .dtype = call->dtype,
                       .device = call->device};
}

static void read_scalar(const mki_blas_call *call, const void *scalar, double parts[2]) {
    for (int i = 0; i < (mki_is_complex_call(call) ? 2 : 1); i++)
        parts[i] = mki_is_single_call(call) ? ((const float *)scalar)[i] : ((const double *)scalar)[i];
}

mki_blas_views mki_views_of(const mki_blas_call *call) {
    mki_blas_views views = {
        .conjugate_a = mki_is_complex_call(call) && call->a.operation == MKI_CONJUGATE_TRANSPOSED,
        .conjugate_b = mki_is_complex_call(call) && call->b.operation == MKI_CONJUGATE_TRANSPOSED,
    };
    read_scalar(call, call->alpha, views.alpha);
    read_scalar(call, call->beta, views.beta);
    /* With alpha = 0, BLAS lets a and b be any pointers. */
    int64_t k = views.alpha[0] == 0 && views.alpha[1] == 0 ? 0 : call->k;
    views.a = view_of(call, &call->a, call->m, k);
    views.b = view_of(call, &call->b, k, call->n);
    views.c = view_of(call, &call->c, call->m, call->n);
    return views;
}

mk_gemm_options mki_options_of(const mki_blas_views *views) {
    mk_gemm_options options = MK_GEMM_DEFAULTS;
    options.alpha_imag = views->alpha[1];
    options.beta_imag = views->beta[1];
    options.conjugate_a = views->conjugate_a;
    options.conjugate_b = views->conjugate_b;
    return options;
}
