/* The shape, layouts, scalars and addends of a hostile product. */
#include "support/hostile.h"
#include "core/arithmetic.h"
#include "support/hostile_lines.h"

#include <string.h>

/* The residue route reduces its sums at this depth. */
enum { DEEPEST = 1 << 15 };
enum { MOST_TERMS = 1 << 20, MOST_OPERAND_ELEMENTS = 33 << 10, MOST_RESULTS = 20 << 10 };

/* The bound is tightest at the least depth. A deep product is cut into pieces. */
static int64_t choose_depth(dice *source, route_limits limits) {
    if (limits.most_k > DEEPEST && one_in(source, 2000)) return DEEPEST + roll(source, -1, 200);
    int64_t luck = roll(source, 0, 99), extra = luck < 35 ? 2 : luck < 88 ? 70 : luck < 96 ? 500 : 2500;
    return roll(source, limits.least_k, mki_min(limits.least_k + extra, limits.most_k));
}

/* Mostly a few lines, because one distrusted element can send all its neighbours to plain arithmetic. */
static int64_t choose_lines(dice *source) {
    int64_t luck = roll(source, 0, 99);
    return luck < 90 ? roll(source, 1, 8) : luck < 99 ? roll(source, 9, 40) : roll(source, 60, 270);
}

static bool is_too_large(const product *is) {
    int64_t parts = is->is_complex ? 2 : 1, results = is->m * is->n * is->batch * parts;
    return results > MOST_RESULTS || results * is->k * parts > MOST_TERMS ||
           mki_max(is->m, is->n) * is->k * is->batch * parts > MOST_OPERAND_ELEMENTS;
}

static product choose_shape(dice *source, const target *on) {
    route_limits limits = target_limits(on);
    product wanted = product_of(0, 0, 0);
    wanted.is_complex = one_in(source, on->device == MK_CPU ? 3 : 8) || (on->route && !strcmp(on->route, "complex"));
    int64_t parts = wanted.is_complex ? 2 : 1;
    wanted.k = mki_ceil_div(choose_depth(source, limits), parts);
    /* With fewer lines the residue route finds it cheapest to repair every element. */
    int64_t extra = on->groups & RESIDUE_ROUTE && !one_in(source, 16) ? 8 : 0;
    wanted.m = choose_lines(source) + extra;
    wanted.n = choose_lines(source) + extra / parts;
    if (one_in(source, 500)) wanted.m = wanted.n = roll(source, 120, 140);
    if (mki_min(wanted.m, wanted.n) * parts > limits.narrow_side)
        *(wanted.m < wanted.n ? &wanted.m : &wanted.n) = roll(source, 1, limits.narrow_side / parts);
    if (one_in(source, 8)) wanted.batch = roll(source, 2, 5);
    while (is_too_large(&wanted)) {
        int64_t *longest = wanted.batch > 1 ? &wanted.batch : wanted.m > wanted.n ? &wanted.m : &wanted.n;
        *longest = *longest * 3 / 4;
    }
    return wanted;
}

/* Padding would make a deep and narrow operand many times larger. */
static layout choose_layout(dice *source, const product *is, layout count) {
    layout any = (layout)roll(source, 0, one_in(source, 8) ? count - 1 : OUTPUT_LAYOUTS - 1);
    return is->k * is->batch > 1500 ? any % 2 : any;
}

static void choose_layouts(dice *source, product *wanted) {
    wanted->a = choose_layout(source, wanted, INPUT_LAYOUTS);
    wanted->b = choose_layout(source, wanted, INPUT_LAYOUTS);
    wanted->c = choose_layout(source, wanted, OUTPUT_LAYOUTS);
    wanted->bias_layout = choose_layout(source, wanted, OUTPUT_LAYOUTS);
    wanted->one_a = one_in(source, 4);
    wanted->one_b = one_in(source, 4);
    wanted->one_bias = one_in(source, 2);
    wanted->conjugate_a = wanted->is_complex && one_in(source, 2);
    wanted->conjugate_b = wanted->is_complex && one_in(source, 2);
}

/* Never zero, or the product would take no route. */
static double choose_scalar(dice *source, mk_dtype dtype) {
    number_format is = format_of(dtype);
    const int exponents[] = {
        0,  0,   0,   0,          0,         0,           60,
        59, -60, -61, is.highest, is.lowest, is.smallest, (int)roll(source, is.smallest, is.highest)};
    const double mantissas[] = {1, 1 + ldexp(1, -is.digits / 2 - 1), 2 - ldexp(1, 1 - is.digits),
                                roll_mantissa(source)};
    double sign = roll_sign(source), mantissa = PICK(source, mantissas);
    return representable(dtype, sign * ldexp(mantissa, PICK(source, exponents)));
}

static void choose_scalars(dice *source, mk_dtype dtype, product *wanted) {
    if (one_in(source, 2)) return;
    if (!one_in(source, 4)) wanted->alpha = choose_scalar(source, dtype);
    if (!one_in(source, 4)) wanted->beta = choose_scalar(source, dtype);
    if (one_in(source, 2)) wanted->bias = (bias_kind)roll(source, BIAS_OF_COLS, BIAS_OF_ALL);
    if (!wanted->is_complex) return;
    if (one_in(source, 2)) wanted->alpha_imag = choose_scalar(source, dtype);
    if (one_in(source, 2)) wanted->beta_imag = choose_scalar(source, dtype);
    if (wanted->alpha_imag != 0 && one_in(source, 4)) wanted->alpha = 0;
}

/* Fills c or the bias so that, times `factor`, it cancels the product, is just lost beside it, or is anything. */
static void draw_addend(dice *source, const trial *run, mk_matrix to, double factor) {
    enum { CANCELLING, LOST, ALIKE, ANY_SIZE, SOME_NOT_FINITE } style = roll(source, CANCELLING, SOME_NOT_FINITE);
    static const double not_finite[] = {INFINITY, -INFINITY, NAN};
    number_format is = format_of(to.dtype);
    int64_t parts = parts_of(to.dtype);
    const mk_matrix by_part[] = {part_of(to, 0), part_of(to, parts - 1)};
    for (int64_t row = 0; row < to.batch * to.rows; row++) {
        int64_t p = row / to.rows, i = row % to.rows;
        for (int64_t j = 0; j < parts * to.cols; j++) {
            long double term = run->wanted.alpha * reference_at(&run->sums, p, i, j)->value, value = 0;
            if (!isfinite(term) || term == 0) term = 1;
            if (style == CANCELLING) {
                value = -term / factor;
            } else if (style == LOST) {
                value = ldexpl(term < 0 ? -1 : 1, ilogbl(term) - is.digits) / factor;
            } else {
                value = roll_sign(source);
                value *= roll_mantissa(source);
                value *= style == ANY_SIZE ? ldexp(1, (int)roll(source, is.smallest, is.highest)) : term / factor;
                if (style == SOME_NOT_FINITE && one_in(source, 16)) value = PICK(source, not_finite);
            }
            set_real(&by_part[j & 1], p, i, j / parts, representable(to.dtype, value));
        }
    }
}

trial hostile_prepare(const target *on, uint64_t seed, const char *name) {
    dice source = {seed};
    product wanted = with_family(choose_shape(&source, on), name);
    choose_layouts(&source, &wanted);
    choose_scalars(&source, on->dtype, &wanted);
    trial run = trial_allocate(on, wanted);
    draw_hostile_lines(&source, run.a.before, run.b.before);
    trial_update(&run);
    if (wanted.beta != 0 || wanted.beta_imag != 0) {
        draw_addend(&source, &run, run.c.before, wanted.beta != 0 ? wanted.beta : wanted.beta_imag);
        operand_send(&run.c);
    }
    if (wanted.bias) {
        draw_addend(&source, &run, run.bias.before, 1);
        operand_send(&run.bias);
    }
    return run;
}
