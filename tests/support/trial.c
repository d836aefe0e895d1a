#include "support/trial.h"

#include "core/arithmetic.h"
#include "core/random.h"
#include "support/families.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

/* A prime, so that no tile is in step with it, and large enough for a few whole tiles. */
enum { PERIOD = 389 };

product product_of(int64_t m, int64_t n, int64_t k) {
    return (product){m, n, k, .batch = 1, .alpha = 1, .family = "normal", .period = INT64_MAX};
}

product large_product_of(int64_t m, int64_t n, int64_t k) {
    product wanted = product_of(m, n, k);
    wanted.period = PERIOD;
    return wanted;
}

product with_scalars(product wanted) {
    wanted.alpha = -0.7;
    wanted.beta = 1.3;
    if (wanted.is_complex) {
        wanted.alpha_imag = 0.4;
        wanted.beta_imag = -1.1;
    }
    return wanted;
}

product with_family(product wanted, const char *family_name) {
    wanted.family = family_name;
    return wanted;
}

product with_bias(product wanted, bias_kind kind) {
    wanted.bias = kind;
    return wanted;
}

product as_complex(product wanted) {
    wanted.is_complex = true;
    return wanted;
}

static void name_case(const product *is) {
    static const char *const biases[BIAS_KINDS] = {"", "columns", "rows", "all"};
    char imaginary[96] = "", bias[64] = "";
    if (is->is_complex)
        (void)snprintf(imaginary, sizeof imaginary, "; complex, with imaginary parts %g and %g%s%s", is->alpha_imag,
                       is->beta_imag, is->conjugate_a ? ", a conjugated" : "", is->conjugate_b ? ", b conjugated" : "");
    if (is->bias)
        (void)snprintf(bias, sizeof bias, "; bias of %s, %s%s", biases[is->bias], layout_name(is->bias_layout),
                       is->one_bias ? " (broadcast)" : "");
    test_case("m %" PRId64 ", n %" PRId64 ", k %" PRId64 ", batch %" PRId64
              ", alpha %g, beta %g, %s; a %s%s, b %s%s, c %s%s%s",
              is->m, is->n, is->k, is->batch, is->alpha, is->beta, is->family, layout_name(is->a),
              is->one_a ? " (broadcast)" : "", layout_name(is->b), is->one_b ? " (broadcast)" : "", layout_name(is->c),
              imaginary, bias);
}

/* The rows of `lines` are the rows of a or the columns of b. A complex line is drawn as a real one of twice the length.
 */
static void draw_lines(const product *wanted, mk_matrix lines, bool of_a) {
    const family *source = family_named(wanted->family);
    int64_t period = wanted->period, count = lines.batch * lines.rows, parts = parts_of(lines.dtype);
    const mk_matrix by_part[] = {part_of(lines, 0), part_of(lines, parts - 1)};
    bool overlaps_itself = (of_a ? wanted->a : wanted->b) >= OUTPUT_LAYOUTS;
    REQUIRE(!overlaps_itself || period == INT64_MAX);
    for (int repeats = 0; repeats < 2; repeats++) { /* first the lines that are drawn, then their copies */
#pragma omp parallel for schedule(static, 16) if (!overlaps_itself && count * lines.cols > WORTH_THREADS / 4)
        for (int64_t index = 0; index < count; index++) {
            int64_t p = index / lines.rows, i = index % lines.rows;
            if ((p >= period || i >= period) != repeats) continue;
            entry at = {of_a, i % period, 0, parts * lines.cols, (uint64_t)(2 * p + of_a), by_part[0].dtype};
            for (int64_t first = p % period; at.inner < at.k; at.inner++) {
                const mk_matrix *part = &by_part[at.inner & 1];
                int64_t l = parts == 2 ? at.inner / 2 : at.inner;
                set_real(part, p, i, l, repeats ? real_at(part, first, at.line, l) : source->draw(&at));
            }
        }
    }
}

/* Fills c or the bias. */
static void draw_addend(const trial *run, mk_matrix to, uint64_t seed) {
    const reference *sums = &run->sums;
    if (sums->batch == 0) return; /* an empty product */
    int64_t parts = parts_of(to.dtype), cols = parts * to.cols;
    const mk_matrix by_part[] = {part_of(to, 0), part_of(to, parts - 1)};
    double most = (by_part[0].dtype == MK_F32 ? FLT_MAX : DBL_MAX) / 8;
#pragma omp parallel for if (to.batch * to.rows * to.cols > WORTH_THREADS)
    for (int64_t row = 0; row < to.batch * to.rows; row++) {
        int64_t p = row / to.rows, i = row % to.rows;
        for (int64_t j = 0; j < cols; j++) {
            double size = fabs((double)reference_at(sums, p, i, j)->value);
            double factor = 2 * mki_random_value(MK_UNIFORM, MK_F64, seed, row * cols + j) - 1;
            set_real(&by_part[j & 1], p, i, parts == 2 ? j / 2 : j, factor * (size > 0 && size < most ? size : 1));
        }
    }
}

static void send_operands(const trial *run) {
    operand_send(&run->a);
    operand_send(&run->b);
    operand_send(&run->c);
    if (run->wanted.bias) operand_send(&run->bias);
}

mk_gemm_options trial_options(const trial *run) {
    const product *is = &run->wanted;
    return (mk_gemm_options){sizeof(mk_gemm_options), is->alpha_imag,  is->beta_imag,
                             is->conjugate_a,         is->conjugate_b, run->bias.view};
}

static void compute_reference(trial *run) {
    mk_gemm_options options = trial_options(run);
    run->sums = reference_compute_with(run->a.before, run->b.before, run->wanted.period, &options);
}

void trial_update(trial *run) {
    compute_reference(run);
    send_operands(run);
}

void trial_refill(trial *run, const char *family_name) {
    run->wanted.family = family_name;
    name_case(&run->wanted);
    draw_lines(&run->wanted, run->a.before, true);
    draw_lines(&run->wanted, mk_transposed(run->b.before), false);
    compute_reference(run);
    if (run->wanted.beta != 0 || run->wanted.beta_imag != 0) draw_addend(run, run->c.before, UINT64_MAX);
    if (run->wanted.bias) draw_addend(run, run->bias.before, UINT64_MAX - 1);
    send_operands(run);
}

trial trial_allocate(const target *on, product wanted) {
    trial run = {.wanted = wanted, .context = on->context};
    mk_dtype dtype = !wanted.is_complex ? on->dtype : mki_real_dtype(on->dtype) == MK_F32 ? MK_C64 : MK_C128;
    run.a = operand_create(wanted.host_a ? MK_CPU : on->device, dtype, wanted.a, wanted.m, wanted.k,
                           wanted.one_a ? 1 : wanted.batch);
    run.b = operand_create(wanted.host_b ? MK_CPU : on->device, dtype, wanted.b, wanted.k, wanted.n,
                           wanted.one_b ? 1 : wanted.batch);
    run.c = operand_create(wanted.host_c ? MK_CPU : on->device, dtype, wanted.c, wanted.m, wanted.n, wanted.batch);
    if (wanted.bias)
        run.bias = operand_create(wanted.host_bias ? MK_CPU : on->device, dtype, wanted.bias_layout,
                                  wanted.bias == BIAS_OF_ROWS ? wanted.m : 1,
                                  wanted.bias == BIAS_OF_COLS ? wanted.n : 1, wanted.one_bias ? 1 : wanted.batch);
    return run;
}

trial trial_prepare(const target *on, product wanted) {
    trial run = trial_allocate(on, wanted);
    trial_refill(&run, wanted.family);
    return run;
}

mk_plan_info trial_plan(const trial *run) {
    mk_plan_info plan;
    mk_gemm_options options = trial_options(run);
    REQUIRE_OK(mk_plan_gemm_with(run->context, run->wanted.alpha, run->a.view, run->b.view, run->wanted.beta,
                                 run->c.view, &options, &plan));
    return plan;
}

mk_status trial_multiply(const trial *run) {
    mk_gemm_options options = trial_options(run);
    return mk_gemm_with(run->context, run->wanted.alpha, run->a.view, run->b.view, run->wanted.beta, run->c.view,
                        &options);
}

errors trial_judge(const trial *run) {
    name_case(&run->wanted);
    REQUIRE_OK(mk_sync(run->context));
    operand_check_unwritten(&run->a, "a");
    operand_check_unwritten(&run->b, "b");
    if (run->wanted.bias) operand_check_unwritten(&run->bias, "bias");
    operand_fetch(&run->c, "c");
    mk_gemm_options options = trial_options(run);
    options.bias = run->bias.before;
    return reference_judge_with(&run->sums, run->wanted.alpha, run->wanted.beta, run->c.before, run->c.after, &options);
}

static errors multiply_and_judge(const trial *run) {
    mk_status status = trial_multiply(run);
    REQUIRE_OK(status);
    return trial_judge(run);
}

errors trial_run(const trial *run) {
    name_case(&run->wanted);
    operand_send(&run->c);
    return multiply_and_judge(run);
}

errors check_product(const target *on, product wanted) {
    if (wanted.k < on->least_k && 2 * wanted.k >= on->least_k) wanted.k += on->least_k / 2;
    size_t mark = test_mark();
    trial run = trial_prepare(on, wanted);
    errors found = multiply_and_judge(&run);
    test_release_to(mark);
    return found;
}

void check_beside_plain(const target *on, product wanted) {
    errors measured = check_product(on, wanted);
    CHECK_THAT(measured.found.worst <= fmax(16, 2 * measured.plain.worst), "the worst error is %.3g, and plain's %.3g",
               measured.found.worst, measured.plain.worst);
    CHECK_THAT(measured.found.rms <= fmax(4, 2 * measured.plain.rms), "the rms error is %.3g, and plain's %.3g",
               measured.found.rms, measured.plain.rms);
}

void check_each_operand_in_each_layout(const target *on, product base) {
    for (layout arrangement = 0; arrangement < INPUT_LAYOUTS; arrangement++) {
        product in_a = base, in_b = base, in_c = base;
        in_a.a = in_b.b = in_c.c = arrangement;
        check_product(on, in_a);
        check_product(on, in_b);
        if (arrangement >= OUTPUT_LAYOUTS) continue;
        check_product(on, in_c);
        check_product(on, with_scalars(in_c));
    }
}
