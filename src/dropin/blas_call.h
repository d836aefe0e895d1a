/* A product in BLAS's terms, which are cuBLAS's too: column-major operands with leading dimensions. */
#pragma once
#include "dropin/dropin.h"

/* Numbered as cublasOperation_t is. */
typedef enum { MKI_AS_IS, MKI_TRANSPOSED, MKI_CONJUGATE_TRANSPOSED } mki_operation;

typedef struct {
    const void *data;
    int operation; /* an mki_operation, unless the caller is at fault; MKI_AS_IS for c */
    int64_t leading, batch_stride;
} mki_blas_operand;

typedef struct {
    mk_dtype dtype; /* MK_F32, MK_F64, MK_C64 or MK_C128 */
    int device;
    int64_t m, n, k, batch;
    const void *alpha, *beta; /* of type dtype, in host memory */
    mki_blas_operand a, b, c;
} mki_blas_call;

/* 0 if BLAS accepts the operations, sizes and leading dimensions, else the place in ?gemm_ of the first that is bad. */
int mki_bad_argument(const mki_blas_call *call);

static inline bool mki_is_complex_call(const mki_blas_call *call) {
    return call->dtype == MK_C64 || call->dtype == MK_C128;
}

static inline bool mki_is_single_call(const mki_blas_call *call) {
    return call->dtype == MK_F32 || call->dtype == MK_C64;
}

static inline double mki_element_bytes_of(const mki_blas_call *call) {
    return (mki_is_single_call(call) ? 4 : 8) * (mki_is_complex_call(call) ? 2 : 1);
}

static inline double mki_flops_of(const mki_blas_call *call) {
    return (mki_is_complex_call(call) ? 8 : 2) * (double)call->m * (double)call->n * (double)call->k *
           (double)call->batch;
}

/* The call in libmatkiln's terms. */
typedef struct {
    double alpha[2], beta[2]; /* the real and imaginary parts */
    mk_matrix a, b, c;        /* m x k, k x n and m x n */
    bool conjugate_a, conjugate_b;
} mki_blas_views;

static inline bool mki_reads_c(const mki_blas_views *views) {
    return views->beta[0] != 0 || views->beta[1] != 0;
}

/* For a call with no bad argument. */
mki_blas_views mki_views_of(const mki_blas_call *call);
/* The imaginary parts and the conjugations. */
mk_gemm_options mki_options_of(const mki_blas_views *views);
