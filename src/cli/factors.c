#include "cli/factors.h"

#include "cli/conversion.h"
#include "cli/progress.h"
#include "cli/types.h"

#include <float.h>
#include <inttypes.h>
#include <stdlib.h>

static cli_exit parse_scalar(const char *text, const char *option, double *real, double *imaginary) {
    char *end = NULL;
    *real = strtod(text, &end);
    *imaginary = 0;
    bool read = end != text;
    if (read && (*end == 'i' || *end == 'j')) {
        *imaginary = *real;
        *real = 0;
        end++;
    } else if (read && (*end == '+' || *end == '-')) {
        *imaginary = strtod(end, &end);
        read = *end == 'i' || *end == 'j';
        end += read;
    }
    if (read && !*end && isfinite(*real) && isfinite(*imaginary)) return CLI_OK;
    return CLI_FAIL(CLI_USAGE, "%s is '%s': give a finite number, such as 0.5 or 1+2j", option, text);
}

static bool has_complex_scalars(const cli_product *product) {
    return product->options.alpha_imag != 0 || product->options.beta_imag != 0;
}

static cli_exit parse_options(const cli_arguments *arguments, cli_product *product) {
    const char *const *values = arguments->values;
    *product = (cli_product){.alpha = 1, .beta = values[CLI_ADD] ? 1 : 0, .options = MK_GEMM_DEFAULTS};
    if (values[CLI_BETA] && !values[CLI_ADD]) return CLI_FAIL(CLI_USAGE, "--beta needs a matrix to scale: give --add");
    if (values[CLI_ALPHA])
        CLI_TRY(parse_scalar(values[CLI_ALPHA], "--alpha", &product->alpha, &product->options.alpha_imag));
    if (values[CLI_BETA])
        CLI_TRY(parse_scalar(values[CLI_BETA], "--beta", &product->beta, &product->options.beta_imag));
    if (!arguments->dtype) return CLI_OK;
    if (!cli_is_product_type(arguments->dtype))
        return CLI_FAIL(CLI_USAGE, "--dtype is '%s': a product takes f32, f64, c64 or c128",
                        mk_dtype_name(arguments->dtype));
    if (!has_complex_scalars(product) || mki_is_complex(arguments->dtype)) return CLI_OK;
    return CLI_FAIL(CLI_USAGE, "--dtype is '%s', but --alpha or --beta is complex", mk_dtype_name(arguments->dtype));
}

/* As in NumPy, a vector is a row on the left and a column on the right, and transposing it changes nothing. */
static mk_matrix as_factor(const cli_arguments *arguments, const cli_operand *factor, bool on_the_right) {
    bool transposed = arguments->values[on_the_right ? CLI_TRANSPOSE_B : CLI_TRANSPOSE_A];
    return (factor->rank == 1 ? on_the_right : transposed) ? mk_transposed(factor->view) : factor->view;
}

static cli_label shape_label(mk_matrix view, int rank, bool transposed) {
    cli_label label;
    if (rank == 1)
        (void)snprintf(label.text, sizeof label.text, "a vector of %" PRId64, view.rows * view.cols);
    else if (view.batch != 1)
        (void)snprintf(label.text, sizeof label.text, "%" PRId64 " matrices of %" PRId64 "x%" PRId64, view.batch,
                       view.rows, view.cols);
    else
        (void)snprintf(label.text, sizeof label.text, "%" PRId64 "x%" PRId64 "%s", view.rows, view.cols,
                       transposed ? " once transposed" : "");
    return label;
}

/* The result has a batch axis if either factor has one, and lacks the axis that each vector was lent. */
static cli_exit find_shape(const cli_arguments *arguments, cli_factors *factors) {
    const cli_operand *left = &factors->a, *right = &factors->b;
    if (left->rank == 0 || right->rank == 0)
        return CLI_FAIL(CLI_FAILURE, "%s holds a single number, not a vector or a matrix",
                        (left->rank ? right : left)->name);
    mk_matrix a = as_factor(arguments, left, false), b = as_factor(arguments, right, true);
    if (a.cols != b.rows)
        return CLI_FAIL(CLI_FAILURE, "%s is %s but %s is %s: the first's columns must equal the second's rows",
                        left->name, shape_label(a, left->rank, arguments->values[CLI_TRANSPOSE_A]).text, right->name,
                        shape_label(b, right->rank, arguments->values[CLI_TRANSPOSE_B]).text);
    if (a.batch != b.batch && a.batch != 1 && b.batch != 1)
        return CLI_FAIL(CLI_FAILURE,
                        "%s holds %" PRId64 " matrices but %s holds %" PRId64 ": batches must be equal, or 1",
                        left->name, a.batch, right->name, b.batch);
    int64_t batch = a.batch == 1 ? b.batch : a.batch;
    factors->rank = 2 + (left->rank == 3 || right->rank == 3) - (left->rank == 1) - (right->rank == 1);
    factors->shape = (mk_matrix){.rows = a.rows, .cols = b.cols, .batch = batch};
    if (left->rank == 1 || right->rank == 1)
        factors->shape = (mk_matrix){.rows = batch, .cols = a.rows * b.cols, .batch = 1};
    return CLI_OK;
}

mk_matrix cli_as_product(const cli_factors *factors, mk_matrix view) {
    if (factors->a.rank != 1 && factors->b.rank != 1) return view;
    mk_matrix rows = mk_batched(mk_strided(view.data, view.dtype, MK_CPU, 1, view.cols, 0, view.col_stride), view.rows,
                                view.row_stride);
    return factors->b.rank == 1 ? mk_transposed(rows) : rows;
}

static bool fit_axis(int64_t *size, int64_t *stride, int64_t wanted, bool spread) {
    if (*size == wanted) return true;
    if (*size != 1 || !spread) return false;
    *size = wanted;
    *stride = 0;
    return true;
}

cli_exit cli_fit_to_product(const cli_factors *factors, const cli_operand *operand, bool spread, mk_matrix *view) {
    mk_matrix fitted = operand->view, shape = factors->shape;
    if (factors->rank == 1 && fitted.cols == 1) fitted = mk_transposed(fitted); /* text holds a vector as a column */
    if (operand->rank == 1 && !spread && shape.cols == 1) fitted = mk_transposed(fitted);
    if (!fit_axis(&fitted.rows, &fitted.row_stride, shape.rows, spread) ||
        !fit_axis(&fitted.cols, &fitted.col_stride, shape.cols, spread) ||
        !fit_axis(&fitted.batch, &fitted.batch_stride, shape.batch, spread))
        return CLI_FAIL(CLI_FAILURE, "%s is %s but %s times %s is %s", operand->name,
                        shape_label(operand->view, operand->rank, false).text, factors->a.name, factors->b.name,
                        shape_label(shape, factors->rank, false).text);
    *view = cli_as_product(factors, fitted);
    return CLI_OK;
}

/* Integers multiply as f64, and half-precision numbers as f32. */
static cli_exit find_type(const cli_arguments *arguments, cli_factors *factors) {
    const cli_product *product = &factors->product;
    cli_operand all[] = {factors->a, factors->b, factors->addend};
    mk_dtype dtype = cli_result_type(arguments, all, factors->addend.array ? 3 : 2);
    dtype = cli_promote(dtype, mki_kind_of(dtype) < MKI_REAL ? MK_F64 : MK_F32);
    factors->shape.dtype = has_complex_scalars(product) ? cli_promote(dtype, MK_C64) : dtype;
    double largest = fmax(fmax(fabs(product->alpha), fabs(product->options.alpha_imag)),
                          fmax(fabs(product->beta), fabs(product->options.beta_imag)));
    if (mki_real_dtype(dtype) == MK_F64 || largest <= FLT_MAX) return CLI_OK;
    return CLI_FAIL(CLI_FAILURE, "--alpha or --beta overflows f32: give --dtype f64 or --dtype c128");
}

static cli_exit load(const cli_arguments *arguments, cli_factors *factors) {
    CLI_TRY(parse_options(arguments, &factors->product));
    CLI_TRY(cli_load(arguments, arguments->operands[0], &factors->a));
    CLI_TRY(cli_load(arguments, arguments->operands[1], &factors->b));
    CLI_TRY(find_shape(arguments, factors));
    if (arguments->values[CLI_ADD]) CLI_TRY(cli_load(arguments, arguments->values[CLI_ADD], &factors->addend));
    CLI_TRY(find_type(arguments, factors));
    if (factors->addend.array) {
        CLI_TRY(cli_convert_operand(arguments, &factors->addend, factors->shape.dtype));
        CLI_TRY(cli_fit_to_product(factors, &factors->addend, true, &factors->product.addend));
    }
    CLI_TRY(cli_convert_operand(arguments, &factors->a, factors->shape.dtype));
    CLI_TRY(cli_convert_operand(arguments, &factors->b, factors->shape.dtype));
    factors->product.a = as_factor(arguments, &factors->a, false);
    factors->product.b = as_factor(arguments, &factors->b, true);
    return CLI_OK;
}

cli_exit cli_with_factors(const cli_arguments *arguments, void *job,
                          cli_exit (*work)(const cli_arguments *arguments, cli_factors *factors, void *job)) {
    cli_factors factors = {0};
    cli_exit code = load(arguments, &factors);
    if (code == CLI_OK) code = work(arguments, &factors, job);
    mk_free(factors.addend.array);
    mk_free(factors.b.array);
    mk_free(factors.a.array);
    return code;
}

cli_exit cli_judge(const cli_factors *factors, const char *detail, FILE *stream) {
    mk_check_report report = {0};
    cli_start_progress("checking", 0);
    const cli_product *p = &factors->product;
    mk_context *context = NULL;
    mk_status status = mk_create(MK_CPU, &context);
    if (status == MK_OK)
        status = mk_check_gemm_with(context, p->alpha, p->a, p->b, p->beta, p->addend, p->c, &p->options, &report);
    mk_destroy(context);
    cli_end_progress();
    if (status != MK_OK)
        return CLI_FAIL(CLI_FAILURE, "cannot check %s times %s: %s", factors->a.name, factors->b.name, mk_last_error());
    (void)fprintf(stream, "check %s: %s, worst error %.3g, bound %.0f, %" PRId64 " elements checked\n",
                  report.passed ? "passed" : "FAILED", detail, report.worst_error, report.bound, report.checked);
    if (report.passed) return CLI_OK;
    (void)fprintf(stream,
                  "%" PRId64 " failed, the worst at row %" PRId64 ", column %" PRId64 " of matrix %" PRId64
                  ", counting from 0\n",
                  report.failed, report.worst_row, report.worst_col, report.worst_batch);
    return CLI_FAILURE;
}
