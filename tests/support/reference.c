#include "support/reference.h"

#include "core/arithmetic.h"
#include "support/operand.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

_Static_assert(LDBL_MANT_DIG >= 64, "the reference for FP64 needs a wider long double");

typedef struct {
    double unit, largest, smallest;
} precision;

static precision precision_of(mk_dtype dtype) {
    if (dtype == MK_F32) return (precision){0x1p-24, FLT_MAX, FLT_TRUE_MIN};
    return (precision){0x1p-53, DBL_MAX, DBL_TRUE_MIN};
}

static double rounded(mk_dtype dtype, double x) {
    volatile float narrow = (float)x; /* GCC 12's vectoriser drops a pair of conversions to float and back */
    return dtype == MK_F32 ? narrow : x;
}

/* ---- Dot products ---- */

typedef struct {
    const double *values;
    int64_t non_zeros;
    bool small_integers, finite;
} line;

static line *gather_rows(mk_matrix matrix, int64_t rows, int64_t batch) {
    line *lines = test_alloc((size_t)(batch * rows) * sizeof *lines);
    double *values = test_alloc((size_t)(batch * rows * matrix.cols) * sizeof *values);
#pragma omp parallel for if (batch * rows * matrix.cols > WORTH_THREADS)
    for (int64_t index = 0; index < batch * rows; index++) {
        double *row = values + index * matrix.cols;
        line gathered = {row, 0, true, true};
        for (int64_t l = 0; l < matrix.cols; l++) {
            row[l] = real_at(&matrix, index / rows, index % rows, l);
            gathered.finite = gathered.finite && isfinite(row[l]);
            gathered.non_zeros += row[l] != 0;
            gathered.small_integers = gathered.small_integers && fabs(row[l]) <= 2048 && row[l] == (int)row[l];
        }
        lines[index] = gathered;
    }
    return lines;
}

#define DEFINE_DOT(name, element, wide, absolute)                                                                      \
    static dot_product name(const double *x, const double *y, int64_t k) {                                             \
        wide value = 0, magnitude = 0;                                                                                 \
        element plain = 0;                                                                                             \
        for (int64_t l = 0; l < k; l++) {                                                                              \
            wide term = (wide)x[l] * y[l];                                                                             \
            value += term;                                                                                             \
            magnitude += absolute(term);                                                                               \
            plain += (element)(x[l] * y[l]);                                                                           \
        }                                                                                                              \
        return (dot_product){value, magnitude, plain, false};                                                          \
    }
DEFINE_DOT(dot_f32, float, double, fabs)
DEFINE_DOT(dot_f64, double, long double, fabsl)

/* An Inf or a NaN decides the value. The finite terms matter only if they overflow, and so may cancel an Inf. */
static dot_product dot_not_finite(const double *x, const double *y, int64_t k) {
    double value = 0;
    long double magnitude = 0;
    for (int64_t l = 0; l < k; l++) {
        if (isfinite(x[l]) && isfinite(y[l]))
            magnitude += fabsl((long double)x[l] * y[l]);
        else
            value += x[l] * y[l];
    }
    return (dot_product){value, magnitude, value, false};
}

static reference compute_real(mk_matrix a, mk_matrix b, int64_t period) {
    reference sums = {NULL, mki_min(a.rows, period), mki_min(b.cols, period),
                      mki_min(mki_max(a.batch, b.batch), period), a.cols};
    int64_t count = sums.batch * sums.rows * sums.cols;
    sums.table = test_alloc((size_t)count * sizeof *sums.table);
    size_t mark = test_mark();
    const line *rows = gather_rows(a, sums.rows, sums.batch),
               *cols = gather_rows(mk_transposed(b), sums.cols, sums.batch);
    double unit = precision_of(a.dtype).unit;
#pragma omp parallel for if (count * sums.k > 8 * (int64_t)WORTH_THREADS)
    for (int64_t index = 0; index < count; index++) {
        const line *x = &rows[index / sums.cols];
        const line *y = &cols[index / sums.cols / sums.rows * sums.cols + index % sums.cols];
        dot_product sum = (!x->finite || !y->finite ? dot_not_finite
                           : a.dtype == MK_F32      ? dot_f32
                                                    : dot_f64)(x->values, y->values, sums.k);
        sum.exact = x->non_zeros <= 1 || y->non_zeros <= 1 ||
                    (x->small_integers && y->small_integers && sum.magnitude * unit < 1);
        sums.table[index] = sum;
    }
    test_release_to(mark);
    return sums;
}

static mk_matrix new_real(mk_dtype dtype, int64_t rows, int64_t cols, int64_t batch) {
    void *data = test_alloc((size_t)(batch * rows * cols + 1) * mk_dtype_size(dtype));
    return mk_batched(mk_row_major(data, dtype, MK_CPU, rows, cols), batch, rows * cols);
}

/* x + yi becomes the row (x, y), or as a `square` also the row (-y, x) below it. */
static mk_matrix as_real(mk_matrix matrix, int64_t rows, int64_t cols, int64_t batch, bool conjugate, bool square) {
    const mk_matrix real = part_of(matrix, 0), imag = part_of(matrix, 1);
    int64_t height = square ? 2 : 1;
    mk_matrix spread = new_real(real.dtype, height * rows, 2 * cols, batch);
    for (int64_t index = 0; index < batch * rows * cols; index++) {
        int64_t p = index / cols / rows, i = index / cols % rows, j = index % cols;
        double x = real_at(&real, p, i, j), y = (conjugate ? -1 : 1) * real_at(&imag, p, i, j);
        for (int64_t down = 0; down < height; down++) {
            set_real(&spread, p, height * i + down, 2 * j, down ? -y : x);
            set_real(&spread, p, height * i + down, 2 * j + 1, down ? x : y);
        }
    }
    return spread;
}

reference reference_compute_with(mk_matrix a, mk_matrix b, int64_t period, const mk_gemm_options *options) {
    if (!mki_is_complex(a.dtype)) return compute_real(a, b, period);
    return compute_real(
        as_real(a, mki_min(a.rows, period), a.cols, mki_min(a.batch, period), options->conjugate_a, false),
        as_real(b, b.rows, mki_min(b.cols, period), mki_min(b.batch, period), options->conjugate_b, true), INT64_MAX);
}

reference reference_compute(mk_matrix a, mk_matrix b, int64_t period) {
    return reference_compute_with(a, b, period, &(mk_gemm_options)MK_GEMM_DEFAULTS);
}

/* ---- Judging ---- */

typedef struct {
    mk_dtype dtype;
    precision limits;
    double alpha, beta, alpha_imag, beta_imag, bound;
    long double underflow; /* what rounding each operation to a subnormal can add */
    bool bare;             /* alpha = 1 and beta = 0, without a bias */
    int64_t parts;
} rules;

typedef struct {
    const char *fault; /* null for a right element */
    long double expected;
    double found;
    double value, error, plain_error; /* over |alpha||a||b| + |beta||c| + |bias|; errors in u, with their signs */
} verdict;

static double error_of(const rules *rule, double found, long double expected, long double scale) {
    long double difference = found - expected, excess = fabsl(difference) - rule->underflow;
    if (excess <= 0) return 0;
    return (double)((difference < 0 ? -excess : excess) / (scale * rule->limits.unit));
}

/* What one real number of c should be. */
typedef struct {
    long double value, scale;
    double plain;
    long double peak; /* the largest magnitude on the way */
} expectation;

static void add_term(const rules *rule, expectation *total, double factor, const dot_product *term) {
    total->value += factor * term->value;
    if (isfinite(factor)) total->scale += fabs(factor) * term->magnitude;
    total->plain = rounded(rule->dtype, total->plain + rounded(rule->dtype, factor * term->plain));
    if (term->magnitude > total->peak) total->peak = term->magnitude;
    if (total->scale > total->peak) total->peak = total->scale;
}

static void add_number(const rules *rule, expectation *total, double factor, double number) {
    add_term(rule, total, factor, &(dot_product){number, isfinite(number) ? fabs(number) : 0, number, false});
}

static verdict judge_number(const rules *rule, expectation wanted, bool exact, double found) {
    verdict result = {.expected = wanted.value, .found = found};
    /* Rounding can carry a sum that is just short of the largest number beyond it. */
    bool overflows = wanted.peak * (exact ? 1 : 1 + rule->bound * rule->limits.unit) > rule->limits.largest;
    if (!isfinite(wanted.value)) {
        bool same = isnan(wanted.value) ? isnan(found) : found == wanted.value || (overflows && isnan(found));
        if (rule->alpha_imag != 0 || rule->beta_imag != 0 ? isfinite(found) : !same)
            result.fault = "a misplaced Inf or NaN";
        return result;
    }
    if (!isfinite(found)) {
        if (!overflows) result.fault = "not finite, or never written";
        return result;
    }
    result.error = error_of(rule, found, wanted.value, wanted.scale);
    if (fabs(result.error) > rule->bound) result.fault = "beyond the bound";
    if (exact && !overflows && found != wanted.plain) result.fault = "not correctly rounded";
    if (wanted.scale > 0) result.value = (double)(wanted.value / wanted.scale);
    if (isfinite(wanted.plain)) result.plain_error = error_of(rule, wanted.plain, wanted.value, wanted.scale);
    return result;
}

static rules rules_for(mk_dtype type_of_c, double alpha, double beta, int64_t k, const mk_gemm_options *options) {
    mk_dtype dtype = mki_real_dtype(type_of_c);
    rules rule = {dtype, precision_of(dtype), k == 0 ? 0 : rounded(dtype, alpha), .beta = rounded(dtype, beta)};
    rule.alpha_imag = k == 0 ? 0 : rounded(dtype, options->alpha_imag);
    rule.beta_imag = rounded(dtype, options->beta_imag);
    rule.parts = parts_of(type_of_c);
    rule.bare = rule.alpha == 1 && rule.beta == 0 && rule.alpha_imag == 0 && rule.beta_imag == 0 && !options->bias.data;
    rule.bound = (double)k + (rule.bare ? 2 : 4);
    double gain = fmax(fabs(rule.alpha) + fabs(rule.alpha_imag), 1);
    rule.underflow = (long double)rule.limits.smallest * ((double)k * gain / 2 + (double)rule.parts);
    return rule;
}

typedef struct {
    double worst, squares, along_value;
} tally;

typedef struct {
    tally found, plain;
    double value_squares;
    int64_t faults, first_fault;
} totals;

static void add_tally(tally *sum, tally part) {
    if (part.worst > sum->worst) sum->worst = part.worst;
    sum->squares += part.squares;
    sum->along_value += part.along_value;
}

static error_summary summarise(tally sum, double value_squares) {
    if (value_squares == 0) return (error_summary){.worst = sum.worst};
    return (error_summary){sum.worst, sqrt(sum.squares / value_squares), sum.along_value / value_squares};
}

typedef struct {
    rules rule;
    const reference *sums;
    mk_matrix before[2], after[2], bias[2]; /* by part */
    int64_t rows, cols;                     /* in real numbers */
} evidence;

static verdict judge_at(const evidence *seen, int64_t p, int64_t i, int64_t column) {
    const rules *rule = &seen->rule;
    int64_t part = column & (rule->parts - 1), j = rule->parts == 2 ? column / 2 : column;
    double other_sign = part ? 1 : -1;
    const dot_product *sum = reference_at(seen->sums, p, i, column);
    expectation wanted = {0};
    if (rule->alpha != 0 || rule->alpha_imag != 0) add_term(rule, &wanted, rule->alpha, sum);
    if (rule->alpha_imag != 0)
        add_term(rule, &wanted, other_sign * rule->alpha_imag, reference_at(seen->sums, p, i, column ^ 1));
    if (rule->beta != 0 || rule->beta_imag != 0)
        add_number(rule, &wanted, rule->beta, real_at(&seen->before[part], p, i, j));
    if (rule->beta_imag != 0)
        add_number(rule, &wanted, other_sign * rule->beta_imag, real_at(&seen->before[1 - part], p, i, j));
    const mk_matrix *bias = &seen->bias[part];
    if (bias->data) add_number(rule, &wanted, 1, real_at(bias, p, i % bias->rows, j % bias->cols));
    bool exact = rule->bare && rule->parts == 1 && sum->exact;
    return judge_number(rule, wanted, exact, real_at(&seen->after[part], p, i, j));
}

static void add_row(totals *total, const evidence *seen, int64_t row) {
    int64_t p = row / seen->rows, i = row % seen->rows;
    for (int64_t j = 0; j < seen->cols; j++) {
        verdict one = judge_at(seen, p, i, j);
        if (one.fault && total->faults++ == 0) total->first_fault = row * seen->cols + j;
        add_tally(&total->found, (tally){fabs(one.error), one.error * one.error, one.error * one.value});
        add_tally(&total->plain,
                  (tally){fabs(one.plain_error), one.plain_error * one.plain_error, one.plain_error * one.value});
        total->value_squares += one.value * one.value;
    }
}

static void report_fault(const evidence *seen, int64_t index, int64_t faults) {
    int64_t j = index % seen->cols, row = index / seen->cols;
    int64_t p = row / seen->rows, i = row % seen->rows;
    verdict first = judge_at(seen, p, i, j);
    test_fail(__FILE__, __LINE__,
              "%" PRId64 " wrong elements; (%" PRId64 ", %" PRId64 ") of matrix %" PRId64
              "%s is %s: %.17g for %.17Lg, an error of %.3g",
              faults, i, j / seen->rule.parts, p, j % seen->rule.parts ? ", in its imaginary part," : "", first.fault,
              first.found, first.expected, first.error);
}

errors reference_judge(const reference *sums, double alpha, double beta, mk_matrix c_before, mk_matrix c) {
    return reference_judge_with(sums, alpha, beta, c_before, c, &(mk_gemm_options)MK_GEMM_DEFAULTS);
}

errors reference_judge_with(const reference *sums, double alpha, double beta, mk_matrix c_before, mk_matrix c,
                            const mk_gemm_options *options) {
    evidence seen = {rules_for(c.dtype, alpha, beta, sums->k, options), sums, .rows = c.rows,
                     .cols = c.cols * parts_of(c.dtype)};
    for (int64_t part = 0; part < seen.rule.parts; part++) {
        seen.before[part] = part_of(c_before, part);
        seen.after[part] = part_of(c, part);
        if (options->bias.data) seen.bias[part] = part_of(options->bias, part);
    }
    totals total = {.first_fault = INT64_MAX};
#pragma omp parallel if (c.batch * c.rows * c.cols > WORTH_THREADS / 4)
    {
        totals part = {.first_fault = INT64_MAX};
#pragma omp for nowait
        for (int64_t row = 0; row < c.batch * c.rows; row++) add_row(&part, &seen, row);
#pragma omp critical
        {
            add_tally(&total.found, part.found);
            add_tally(&total.plain, part.plain);
            total.value_squares += part.value_squares;
            total.faults += part.faults;
            total.first_fault = mki_min(total.first_fault, part.first_fault);
        }
    }
    if (total.faults > 0) report_fault(&seen, total.first_fault, total.faults);
    return (errors){summarise(total.found, total.value_squares), summarise(total.plain, total.value_squares),
                    seen.rule.bound};
}
