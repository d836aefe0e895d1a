#include "plan/cpu_method.h"

#include "plan/estimate.h"

#include <math.h>
#include <string.h>

enum {
    FEW_ROWS = 18,       /* of a: so few uses do not repay packing b */
    SOME_ROWS = 192,     /* nor do so many, if b is small enough to stay in a cache as it lies */
    FEW_COLUMNS = 16,    /* of a, whose lines all stay in the level-1 cache */
    COMPACT_BYTES = 512, /* between the columns of an a that is as good in place */
};

/* In cycles. */
static const double cost_of_a_tile = 12, cost_of_a_dot_row = 6, cost_of_a_pass = 60;
static const double cost_to_copy_a_vector = 3, cost_to_transpose_a_vector = 6, cost_to_gather_an_element = 2;

/* A matrix as the cost model sees it. An axis of length one counts as contiguous. */
typedef struct {
    int64_t rows, cols, row_stride, col_stride;
} outline;

typedef struct {
    outline a, b, c, bias;
    int64_t parts; /* real numbers in an element */
    bool needs_staging;
} problem;

static outline outline_of(const mk_matrix *view) {
    return (outline){view->rows, view->cols, view->rows == 1 ? 1 : view->row_stride,
                     view->cols == 1 ? 1 : view->col_stride};
}

static outline flipped(outline x) {
    return (outline){x.cols, x.rows, x.col_stride, x.row_stride};
}

/* How many of a power of two cover the length. Division would cost a small product much of its time. */
static double covering(int64_t length, int64_t unit) {
    return (double)((length + unit - 1) >> __builtin_ctzll((uint64_t)unit));
}

static double cost_to_pack(outline x, int64_t parts, const mki_cpu_facts *facts) {
    double rows = (double)x.rows;
    if (x.col_stride == 1)
        return cost_of_a_pass + cost_to_copy_a_vector * rows * covering(x.cols * parts, facts->lanes);
    if (x.row_stride != 1) return cost_of_a_pass + cost_to_gather_an_element * rows * (double)(x.cols * parts);
    double squares = covering(x.rows * parts, facts->lanes) * covering(x.cols, facts->lanes);
    return cost_of_a_pass + cost_to_transpose_a_vector * squares * (double)facts->lanes;
}

static bool spans_at_most(outline x, int64_t bytes, const mki_cpu_facts *facts) {
    return ((x.rows - 1) * mki_abs(x.row_stride) + (x.cols - 1) * mki_abs(x.col_stride)) * facts->element_bytes <=
           bytes;
}

static bool tiles_repay_packing_a(const problem *is, const mki_cpu_facts *facts) {
    if (is->a.cols <= FEW_COLUMNS || spans_at_most(is->a, facts->level1_bytes / 4, facts)) return false;
    if (is->c.cols > 4 * facts->tile_cols) return true;
    return mki_abs(is->a.col_stride) * facts->element_bytes > COMPACT_BYTES &&
           !spans_at_most(is->a, facts->level1_bytes, facts);
}

static bool tiles_repay_packing_b(const problem *is, const mki_cpu_facts *facts) {
    if (is->c.rows <= FEW_ROWS || mki_abs(is->b.row_stride) <= facts->tile_cols) return false;
    return is->c.rows > SOME_ROWS || !spans_at_most(is->b, facts->level2_bytes / 4, facts);
}

/* Each cycle does two multiply-adds of vectors, and two loads. */
static mki_cpu_method by_tiles(const problem *is, const mki_cpu_facts *facts, double row_tiles) {
    double m = (double)is->c.rows, k = (double)(is->a.cols * is->parts);
    double vectors = covering(is->c.cols * is->parts, facts->lanes);
    double col_tiles = covering(is->c.cols * is->parts, facts->tile_cols);
    mki_cpu_method method = {.pack_a = is->a.col_stride != 1 && (is->parts == 2 || tiles_repay_packing_a(is, facts)),
                             .pack_b = is->b.col_stride != 1 || is->parts == 2 || tiles_repay_packing_b(is, facts)};
    method.cycles = k * mki_greater(m * vectors, m * col_tiles + vectors * row_tiles) / 2 + m * vectors +
                    cost_of_a_tile * row_tiles * col_tiles;
    return method;
}

static mki_cpu_method by_dots(const problem *is, const mki_cpu_facts *facts, double row_tiles) {
    double m = (double)is->c.rows, n = (double)(is->c.cols * is->parts);
    double col_tiles = covering(is->c.cols * is->parts, facts->dot_cols);
    mki_cpu_method method = {
        .dots = true, .pack_a = is->a.col_stride != 1, .pack_b = is->b.row_stride != 1 || is->parts == 2};
    /* Loads along k are seldom aligned, and both operands come from beyond the level-1 cache. */
    method.cycles =
        covering(is->a.cols * is->parts, facts->lanes) * mki_greater(0.6 * m * n, m * col_tiles + n * row_tiles) +
        (cost_of_a_dot_row * m + cost_of_a_tile * row_tiles) * col_tiles;
    return method;
}

bool mki_cpu_forces(const mki_cpu_facts *facts, const char *word) {
    return facts->forced && strstr(facts->forced, word);
}

static void obey(const problem *is, const mki_cpu_facts *facts, mki_cpu_method *method) {
    if (mki_cpu_forces(facts, method->dots ? "tiles" : "dots") ||
        mki_cpu_forces(facts, method->transposed ? "straight" : "transposed"))
        method->cycles = INFINITY;
    if (mki_cpu_forces(facts, "packed")) method->pack_a = method->pack_b = true;
    if (mki_cpu_forces(facts, "in place") && !method->dots && is->parts == 1) {
        method->pack_a = false;
        method->pack_b = is->b.col_stride != 1;
    }
}

static void consider(const problem *is, const mki_cpu_facts *facts, bool transposed, mki_cpu_method *best) {
    bool plain_bias = is->bias.col_stride == 1 || (is->bias.col_stride == 0 && is->parts == 1);
    bool staged = is->needs_staging || is->c.col_stride != 1 || (is->bias.rows > 0 && !plain_bias);
    double row_tiles = (double)mki_ceil_div(is->c.rows, facts->tile_rows);
    double staging =
        staged ? cost_to_pack((outline){is->c.rows, is->c.cols, 0, is->c.col_stride}, is->parts, facts) : 0;
    mki_cpu_method methods[] = {by_tiles(is, facts, row_tiles), by_dots(is, facts, row_tiles)};
    for (mki_cpu_method *method = methods; method < methods + 2; method++) {
        method->transposed = transposed;
        method->staged = staged;
        if (facts->forced) obey(is, facts, method);
        method->cycles += staging;
        if (method->pack_a) method->cycles += cost_to_pack(is->a, is->parts, facts);
        if (method->pack_b)
            method->cycles += (double)is->parts * cost_to_pack(method->dots ? flipped(is->b) : is->b, is->parts, facts);
        if (method->cycles < best->cycles) *best = *method;
    }
}

mki_cpu_method mki_choose_cpu_method(const mki_gemm *product, const mki_cpu_facts *facts) {
    const mk_matrix *bias = &product->bias;
    problem straight = {outline_of(&product->a),
                        outline_of(&product->b),
                        outline_of(&product->c),
                        {bias->rows, bias->cols, bias->row_stride, bias->col_stride},
                        mki_is_complex(product->c.dtype) ? 2 : 1,
                        product->alpha_imag != 0 || product->beta_imag != 0};
    mki_cpu_method best = {.cycles = INFINITY};
    consider(&straight, facts, false, &best);
    if (best.cycles < 2 * cost_of_a_pass) return best; /* thinking on would take longer */
    problem transposed = {flipped(straight.b),    flipped(straight.a), flipped(straight.c),
                          flipped(straight.bias), straight.parts,      straight.needs_staging};
    consider(&transposed, facts, true, &best);
    return best;
}
