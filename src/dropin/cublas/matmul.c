/* cublasLtMatmul: d = alpha * op(a) * op(b) + beta * c + bias, with its arguments in opaque descriptors. */
#include "dropin/cublas/entry.h"

/* Attributes that only some versions' headers name. */
enum { LAYOUT_BATCH_MODE = 8, IN_COUNTERS_POINTER = 29, OUT_COUNTERS_POINTER = 30, D_OUT_SCALE_POINTER = 36 };

typedef struct {
    const void *data;
    cublasLtMatrixLayout_t layout;
} operand;

typedef struct {
    cublasLtHandle_t handle;
    cublasLtMatmulDesc_t operation;
    const void *alpha, *beta;
    operand a, b, c, d;
    cudaStream_t stream;

    __typeof__(cublasLtMatmulDescGetAttribute) *get_setting;
    __typeof__(cublasLtMatrixLayoutGetAttribute) *get_layout;
} request;

/* Each reads an attribute of 32 or 64 bits. One that this version of cuBLASLt lacks reads as 0. */

static int64_t setting(const request *from, int attribute, size_t bytes) {
    int64_t value = 0;
    size_t written = 0;
    (void)from->get_setting(from->operation, attribute, &value, bytes, &written);
    return bytes == 4 ? (int32_t)value : value;
}

static int64_t property(const request *from, operand of, int attribute, size_t bytes) {
    int64_t value = 0;
    size_t written = 0;
    (void)from->get_layout(of.layout, attribute, &value, bytes, &written);
    return bytes == 4 ? (int32_t)value : value;
}

/* As few reads as will do, because tiny calls pay for them. */
static mki_blas_call read_sizes(const request *from) {
    mki_blas_call call = {.alpha = from->alpha, .beta = from->beta};
    call.a.operation = (int)setting(from, CUBLASLT_MATMUL_DESC_TRANSA, 4);
    int depth = call.a.operation == MKI_AS_IS ? CUBLASLT_MATRIX_LAYOUT_COLS : CUBLASLT_MATRIX_LAYOUT_ROWS;
    call.dtype = mki_dtype_of(property(from, from->d, CUBLASLT_MATRIX_LAYOUT_TYPE, 4));
    call.m = property(from, from->d, CUBLASLT_MATRIX_LAYOUT_ROWS, 8);
    call.n = property(from, from->d, CUBLASLT_MATRIX_LAYOUT_COLS, 8);
    call.k = property(from, from->a, depth, 8);
    call.batch = property(from, from->d, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, 4);
    return call;
}

/* This and the functions below return null, or the reason to forward. */
static const char *check_settings(const request *from, mk_dtype dtype) {
    static const int scales[] = {CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, CUBLASLT_MATMUL_DESC_B_SCALE_POINTER,
                                 CUBLASLT_MATMUL_DESC_C_SCALE_POINTER, CUBLASLT_MATMUL_DESC_D_SCALE_POINTER,
                                 CUBLASLT_MATMUL_DESC_AMAX_D_POINTER,  D_OUT_SCALE_POINTER};
    if (setting(from, CUBLASLT_MATMUL_DESC_COMPUTE_TYPE, 4) != mki_compute_type_of(dtype)) return MKI_OTHER_MODE;
    if (mki_dtype_of(setting(from, CUBLASLT_MATMUL_DESC_SCALE_TYPE, 4)) != dtype) return MKI_OTHER_TYPES;
    if (setting(from, CUBLASLT_MATMUL_DESC_POINTER_MODE, 4) != CUBLASLT_POINTER_MODE_HOST) return MKI_DEVICE_SCALARS;
    for (size_t i = 0; i < sizeof scales / sizeof *scales; i++)
        if (setting(from, scales[i], 8) != 0) return MKI_DEVICE_SCALARS;
    if (setting(from, CUBLASLT_MATMUL_DESC_SM_COUNT_TARGET, 4) != 0) return MKI_SHARED_GPU;
    /* In cuBLAS 12, kernels that run beside the product can feed it, or wait for it, through counters. */
    if (setting(from, IN_COUNTERS_POINTER, 8) != 0 || setting(from, OUT_COUNTERS_POINTER, 8) != 0)
        return "atomic synchronisation";
    if (setting(from, CUBLASLT_MATMUL_DESC_FILL_MODE, 4) != CUBLAS_FILL_MODE_FULL) return "other layouts";
    bool c_as_is = setting(from, CUBLASLT_MATMUL_DESC_TRANSC, 4) == CUBLAS_OP_N;
    return c_as_is && from->handle && from->alpha && from->beta ? NULL : MKI_BAD_ARGUMENTS;
}

/* Fills in the data and strides of `view` from op(operand), which must have the view's shape, batch and type. */
static const char *read_view(const request *from, operand of, int operation, mk_matrix *view) {
    int64_t order = property(from, of, CUBLASLT_MATRIX_LAYOUT_ORDER, 4);
    if (mki_dtype_of(property(from, of, CUBLASLT_MATRIX_LAYOUT_TYPE, 4)) != view->dtype) return MKI_OTHER_TYPES;
    if ((order != CUBLASLT_ORDER_COL && order != CUBLASLT_ORDER_ROW) || property(from, of, LAYOUT_BATCH_MODE, 4) != 0 ||
        property(from, of, CUBLASLT_MATRIX_LAYOUT_PLANE_OFFSET, 8) != 0)
        return "other layouts";

    bool as_is = operation == MKI_AS_IS, by_columns = as_is == (order == CUBLASLT_ORDER_COL);
    int64_t leading = property(from, of, CUBLASLT_MATRIX_LAYOUT_LD, 8);
    view->data = (void *)of.data;
    view->row_stride = by_columns ? 1 : leading;
    view->col_stride = by_columns ? leading : 1;
    view->batch_stride = property(from, of, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, 8);
    bool valid = operation >= MKI_AS_IS && operation <= MKI_CONJUGATE_TRANSPOSED &&
                 leading >= (by_columns ? view->rows : view->cols) &&
                 property(from, of, CUBLASLT_MATRIX_LAYOUT_ROWS, 8) == (as_is ? view->rows : view->cols) &&
                 property(from, of, CUBLASLT_MATRIX_LAYOUT_COLS, 8) == (as_is ? view->cols : view->rows) &&
                 property(from, of, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, 4) == view->batch;
    return valid ? NULL : MKI_BAD_ARGUMENTS;
}

static const char *read_addend(const request *from, mki_product *product) {
    mk_matrix d = product->views.c, c = d;
    const char *objection = read_view(from, from->c, MKI_AS_IS, &c);
    if (objection) return objection;
    if (property(from, from->c, CUBLASLT_MATRIX_LAYOUT_ORDER, 4) !=
        property(from, from->d, CUBLASLT_MATRIX_LAYOUT_ORDER, 4))
        return MKI_BAD_ARGUMENTS;
    bool is_d = c.data == d.data && c.row_stride == d.row_stride && c.col_stride == d.col_stride &&
                (d.batch == 1 || c.batch_stride == d.batch_stride);
    if (!is_d && mki_reads_c(&product->views)) product->addend = c;
    return NULL;
}

static const char *read_epilogue(const request *from, const mki_blas_call *call, mk_matrix *bias) {
    int64_t epilogue = setting(from, CUBLASLT_MATMUL_DESC_EPILOGUE, 4);
    if (epilogue == CUBLASLT_EPILOGUE_DEFAULT) return NULL;
    /* cuBLASLt itself has no bias for a complex or a row-major d. */
    if (epilogue != CUBLASLT_EPILOGUE_BIAS || mki_is_complex_call(call) ||
        property(from, from->d, CUBLASLT_MATRIX_LAYOUT_ORDER, 4) != CUBLASLT_ORDER_COL)
        return "other epilogues";
    int64_t type = setting(from, CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE, 4);
    if (type != -1 && mki_dtype_of(type) != call->dtype) return MKI_OTHER_TYPES; /* -1 stands for d's */
    *bias = (mk_matrix){.data = (void *)setting(from, CUBLASLT_MATMUL_DESC_BIAS_POINTER, 8),
                        .rows = call->m,
                        .cols = 1,
                        .batch = call->batch,
                        .row_stride = 1,
                        .batch_stride = setting(from, CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE, 8),
                        .dtype = call->dtype};
    return bias->data ? NULL : MKI_BAD_ARGUMENTS;
}

static const char *read_product(const request *from, mki_blas_call *call, mki_product *product) {
    const char *objection = check_settings(from, call->dtype);
    if (objection) return objection;
    call->b.operation = (int)setting(from, CUBLASLT_MATMUL_DESC_TRANSB, 4);
    *product = (mki_product){.views = mki_views_of(call), .stream = from->stream};
    if (product->views.a.cols == 0) return "too little arithmetic"; /* alpha is 0 */
    objection = read_view(from, from->a, call->a.operation, &product->views.a);
    if (!objection) objection = read_view(from, from->b, call->b.operation, &product->views.b);
    if (!objection) objection = read_view(from, from->d, MKI_AS_IS, &product->views.c);
    if (!objection) objection = read_addend(from, product);
    return objection ? objection : read_epilogue(from, call, &product->bias);
}

static mki_answer offer(const void *caller, request *from) {
    /* cuBLAS builds its other routines on this one, and may rely on settings that we cannot read. */
    static mki_symbol of_cublas = {"cublasCreate_v2", .versioned = true};
    if (mki_caller_defines(&of_cublas, caller)) return MKI_DECLINED;

    from->get_setting = MKI_ORIGINAL(cublasLtMatmulDescGetAttribute, caller);
    from->get_layout = MKI_ORIGINAL(cublasLtMatrixLayoutGetAttribute, caller);
    if (!from->get_setting || !from->get_layout || !from->operation || !from->a.layout || !from->b.layout ||
        !from->c.layout || !from->d.layout)
        return mki_decline(&(mki_blas_call){0}, MKI_BAD_ARGUMENTS);
    mki_blas_call call = read_sizes(from);
    if (mki_declines_at_sight(&call)) return MKI_DECLINED;
    mki_product product;
    const char *objection = read_product(from, &call, &product);
    return objection ? mki_decline(&call, objection) : mki_offer(&call, &product);
}

MKI_EXPORT cublasStatus_t cublasLtMatmul(cublasLtHandle_t lightHandle, cublasLtMatmulDesc_t computeDesc,
                                         const void *alpha, const void *A, cublasLtMatrixLayout_t Adesc, const void *B,
                                         cublasLtMatrixLayout_t Bdesc, const void *beta, const void *C,
                                         cublasLtMatrixLayout_t Cdesc, void *D, cublasLtMatrixLayout_t Ddesc,
                                         const cublasLtMatmulAlgo_t *algo, void *workspace, size_t workspaceSizeInBytes,
                                         cudaStream_t stream) {
    request from = {lightHandle, computeDesc, alpha, beta, {A, Adesc}, {B, Bdesc}, {C, Cdesc}, {D, Ddesc}, stream};
    MKI_TAKE_OR_FORWARD(cublasLtMatmul,
                        (lightHandle, computeDesc, alpha, A, Adesc, B, Bdesc, beta, C, Cdesc, D, Ddesc, algo, workspace,
                         workspaceSizeInBytes, stream),
                        offer(caller, &from));
}
