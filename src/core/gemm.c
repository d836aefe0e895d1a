/* The entry points of the product: validate, normalise, dispatch. */
#include "core/gemm.h"

#include "core/arithmetic.h"
#include "core/context.h"
#include "core/error.h"
#include "core/overlap.h"
#include "core/view.h"

const mk_gemm_options mki_default_gemm_options = MK_GEMM_DEFAULTS;

static mk_status check_types(const mki_gemm *product) {
    mk_dtype a = product->a.dtype, b = product->b.dtype, c = product->c.dtype;
    if (a != b || a != c)
        return MKI_FAIL(MK_INVALID, "a is %s, b is %s and c is %s: a product takes one type", mk_dtype_name(a),
                        mk_dtype_name(b), mk_dtype_name(c));
    if (a != MK_F32 && a != MK_F64 && !mki_is_complex(a))
        return MKI_FAIL(MK_UNSUPPORTED, "the operands are %s: a product takes f32, f64, c64 or c128", mk_dtype_name(a));
    return MK_OK;
}

static mk_status check_shapes(const mki_gemm *product) {
    const mk_matrix *a = &product->a, *b = &product->b, *c = &product->c;
    if (a->cols != b->rows)
        return MKI_FAIL(MK_INVALID, "a is %s but b is %s: a's columns must equal b's rows", mki_shape_label(*a).text,
                        mki_shape_label(*b).text);
    if (c->rows != a->rows || c->cols != b->cols || (a->batch != 1 && a->batch != c->batch) ||
        (b->batch != 1 && b->batch != c->batch))
        return MKI_FAIL(MK_INVALID, "a is %s and b is %s but c is %s", mki_shape_label(*a).text,
                        mki_shape_label(*b).text, mki_shape_label(*c).text);
    return MK_OK;
}

static double rounded_to(mk_dtype dtype, double value) {
    /* Volatile, because GCC 12's vectoriser drops a pair of conversions to float and back. */
    volatile float narrow = (float)value;
    return mki_real_dtype(dtype) == MK_F32 ? narrow : value;
}

static bool is_zeroed(const mk_matrix *view) {
    return !view->data && view->dtype == 0 && view->rows == 0 && view->cols == 0;
}

static mk_status accept_bias(mki_gemm *product, mk_matrix bias) {
    const mk_matrix *c = &product->c;
    MKI_TRY(mki_accept(&bias, "bias"));
    if (bias.dtype != c->dtype)
        return MKI_FAIL(MK_INVALID, "bias is %s but c is %s", mk_dtype_name(bias.dtype), mk_dtype_name(c->dtype));
    bool for_columns = bias.rows == 1 && (bias.cols == c->cols || bias.cols == 1);
    bool for_rows = bias.cols == 1 && bias.rows == c->rows;
    if (!(for_columns || for_rows) || (bias.batch != 1 && bias.batch != c->batch))
        return MKI_FAIL(MK_INVALID, "bias is %s but c is %s: a bias is one row or one column of c",
                        mki_shape_label(bias).text, mki_shape_label(*c).text);
    product->bias = bias;
    return MK_OK;
}

static mk_status accept_options(mki_gemm *product, const mk_gemm_options *options) {
    mk_dtype dtype = product->c.dtype;
    if (options->size != sizeof *options)
        return MKI_FAIL(MK_INVALID, "options has size %zu, not %zu: start from MK_GEMM_DEFAULTS", options->size,
                        sizeof *options);
    if (mki_is_complex(dtype)) {
        product->alpha_imag = rounded_to(dtype, options->alpha_imag);
        product->beta_imag = rounded_to(dtype, options->beta_imag);
        product->conjugate_a = options->conjugate_a;
        product->conjugate_b = options->conjugate_b;
    } else if (options->alpha_imag != 0 || options->beta_imag != 0) {
        return MKI_FAIL(MK_INVALID, "alpha or beta has an imaginary part but the operands are %s",
                        mk_dtype_name(dtype));
    }
    return is_zeroed(&options->bias) ? MK_OK : accept_bias(product, options->bias);
}

mk_status mki_accept_gemm_operands(mki_gemm *product, const mk_gemm_options *options) {
    MKI_REQUIRE(options);
    MKI_TRY(mki_accept(&product->a, "a"));
    MKI_TRY(mki_accept(&product->b, "b"));
    MKI_TRY(mki_accept(&product->c, "c"));
    MKI_TRY(check_types(product));
    MKI_TRY(check_shapes(product));
    MKI_TRY(accept_options(product, options));
    product->alpha = rounded_to(product->c.dtype, product->alpha);
    product->beta = rounded_to(product->c.dtype, product->beta);
    if (product->a.cols == 0) product->alpha = product->alpha_imag = 0;
    return MK_OK;
}

void mki_drop_idle_terms(mki_gemm *product) {
    if (product->alpha == 0 && product->alpha_imag == 0) product->a.cols = product->b.rows = 0;
}

void mki_broadcast_bias(mki_gemm *product) {
    if (!product->bias.data) return;
    product->bias.rows = product->c.rows;
    product->bias.cols = product->c.cols;
    product->bias.batch = product->c.batch;
}

static void normalise(mki_gemm *product) {
    mki_drop_idle_terms(product);
    product->a.batch = product->b.batch = product->c.batch;
    mki_broadcast_bias(product);
    if (product->c.rows > 1 && mki_abs(product->c.col_stride) > mki_abs(product->c.row_stride))
        mki_transpose_gemm(product);
}

/* The usual case, decided without a call: every operand is on the context's device and clear of c. */
static bool is_plainly_placed(const mk_context *context, const mki_gemm *product) {
    const mk_matrix *c = &product->c, *inputs[] = {&product->a, &product->b, &product->bias};
    int64_t size = (int64_t)mk_dtype_size(c->dtype);
    for (int i = 0; i < (product->bias.data ? 3 : 2); i++)
        if (inputs[i]->device != context->device || !mki_are_plainly_apart(c, inputs[i], size)) return false;
    return c->device == context->device && mki_is_plainly_nested(c);
}

static mk_status check_places(const mk_context *context, const mki_gemm *product) {
    MKI_TRY(mki_require_device(context, product->a, "a", true));
    MKI_TRY(mki_require_device(context, product->b, "b", true));
    MKI_TRY(mki_require_device(context, product->c, "c", true));
    MKI_TRY(mki_refuse_self_overlap(product->c, "c"));
    MKI_TRY(mki_refuse_overlap(product->c, "c", product->a, "a"));
    MKI_TRY(mki_refuse_overlap(product->c, "c", product->b, "b"));
    if (product->bias.data) {
        MKI_TRY(mki_require_device(context, product->bias, "bias", true));
        MKI_TRY(mki_refuse_overlap(product->c, "c", product->bias, "bias"));
    }
    return MK_OK;
}

static mk_status prepare(const mk_context *context, const mk_gemm_options *options, mki_gemm *product) {
    MKI_REQUIRE(context);
    MKI_TRY(mki_accept_gemm_operands(product, options));
    if (!is_plainly_placed(context, product)) MKI_TRY(check_places(context, product));
    normalise(product);
    return MK_OK;
}

static bool changes_nothing(const mki_gemm *product) {
    return mki_is_empty(product->c) ||
           (product->a.cols == 0 && product->beta == 1 && product->beta_imag == 0 && !product->bias.data);
}

/* Names every field, because the compiler would otherwise clear it all first, which takes as long as a tiny product. */
static inline mki_gemm describe(double alpha, const mk_matrix *a, const mk_matrix *b, double beta, const mk_matrix *c) {
    static const mk_matrix none = {0};
    return (mki_gemm){alpha, beta, *a, *b, *c, none, 0, 0, false, false, false};
}

static __attribute__((flatten)) mk_status run(mk_context *context, const mk_gemm_options *options, mki_gemm *product) {
    MKI_TRY(prepare(context, options, product));
    return changes_nothing(product) ? MK_OK : context->backend->gemm(context, product);
}

mk_status mk_gemm(mk_context *context, double alpha, mk_matrix a, mk_matrix b, double beta, mk_matrix c) {
    mki_gemm product = describe(alpha, &a, &b, beta, &c);
    return run(context, &mki_default_gemm_options, &product);
}

mk_status mk_gemm_with(mk_context *context, double alpha, mk_matrix a, mk_matrix b, double beta, mk_matrix c,
                       const mk_gemm_options *options) {
    mki_gemm product = describe(alpha, &a, &b, beta, &c);
    return run(context, options, &product);
}

mk_status mk_plan_gemm(mk_context *context, double alpha, mk_matrix a, mk_matrix b, double beta, mk_matrix c,
                       mk_plan_info *plan) {
    return mk_plan_gemm_with(context, alpha, a, b, beta, c, &mki_default_gemm_options, plan);
}

mk_status mk_plan_gemm_with(mk_context *context, double alpha, mk_matrix a, mk_matrix b, double beta, mk_matrix c,
                            const mk_gemm_options *options, mk_plan_info *plan) {
    MKI_REQUIRE(plan);
    mki_gemm product = describe(alpha, &a, &b, beta, &c);
    MKI_TRY(prepare(context, options, &product));
    *plan = (mk_plan_info){.route = "none", .description = "nothing to do"};
    if (!changes_nothing(&product)) context->backend->plan_gemm(context, &product, plan);
    return MK_OK;
}
