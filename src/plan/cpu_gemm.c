#include "plan/cpu_gemm.h"

enum {
    CACHE_LINE = 64,
    /* In real terms. Longer sums would touch c less often, but their rounding error grows. */
    MOST_DEPTH = 512,
    /* Tiles across a strip: each row of a, which comes from far away, serves at least so many. */
    LEAST_STRIP_TILES = 4,
    /* A task's rows of a serve every strip, so they should stay in the level-3 cache, within these limits. */
    ROWS_REPAYING_A_STRIP = 1024,
    MOST_TASK_ROWS = 4096,
    MOST_STAGED_BYTES = 2 << 20, /* of a task's sums, or of all the pieces' */
    MOST_PIECES = 64,
    DOT_BYTES = 16384, /* of a line, in one step: long enough for the processor to prefetch */
    NARROW_COLS = 24,
    /* A streamed b. Rows that lie a power of two apart share the sets of a cache, so a step takes few of them. */
    WIDE_ROW_BYTES = 512,
    SAME_SET_BYTES = 4096,
    STREAMED_ROWS = 16,
    STREAMED_PIECES = 16,
    STREAMED_STRIP_BYTES = 16384,
    WHOLE_ROWS_BYTES = 65536, /* if that many fit in this, a step takes as many whole ones as do */
    GROUP_BYTES = 8192,       /* of the small matrices in one task */
    /* Where tasks abound, a thread comes back for more about so often. */
    TURNS_A_THREAD = 32,
    BRIEF_CYCLES = 500000, /* a shorter share is taken at once, and a repeated call finds it in the same core's cache */
    CYCLES_A_THREAD = 12000, /* that repay waking one */
};

/* The product as the method takes it. */
typedef struct {
    int64_t m, n, k, batch, parts;
    int64_t b_row_bytes; /* from one row of b to the next */
    int size_bits;       /* the logarithm of an element's bytes */
    double cycles;
} sizes;

static int64_t elements_in(int64_t bytes, const sizes *is) {
    return bytes >> is->size_bits;
}

static int64_t up_to_power(int64_t x, int64_t power_of_two) {
    return (x + power_of_two - 1) & -power_of_two;
}

/* The size of the fewest equal parts of `length` that are no larger than `most`: all of it, or a multiple of `unit`. */
static int64_t even_part(int64_t length, int64_t most, int64_t unit) {
    if (length <= most) return length;
    int64_t units = mki_ceil_div(length, unit), parts = mki_ceil_div(units, mki_max(1, most / unit));
    return mki_min(length, mki_ceil_div(units, parts) * unit);
}

/* ---- Along k ---- */

/* Whether b passes through once, in rows so long that a strip takes only a part of each. */
static bool streams_b(const mki_cpu_plan *plan, const sizes *is) {
    return !plan->method.dots && !plan->method.pack_b && plan->distant_b && is->b_row_bytes > WIDE_ROW_BYTES;
}

/* With one row of a, such a b is read so evenly that prefetches only get in the way of the processor's own. */
static bool prefetches_itself(const mki_cpu_plan *plan, const sizes *is) {
    return streams_b(plan, is) && is->m == 1 && is->b_row_bytes >= WHOLE_ROWS_BYTES / STREAMED_ROWS;
}

/* The rest of the level-2 cache is for the rows of a and c that pass through. */
static int64_t strip_elements(const mki_cpu_plan *plan, const sizes *is, const mki_cpu_facts *facts) {
    if (streams_b(plan, is) && is->m > facts->tile_rows && is->b_row_bytes >= WHOLE_ROWS_BYTES / STREAMED_ROWS)
        return elements_in(mki_min(STREAMED_STRIP_BYTES, facts->level2_bytes), is);
    return elements_in(facts->level2_bytes * 5 / 8, is) >> (is->parts - 1);
}

static int64_t most_depth(const mki_cpu_plan *plan, const sizes *is, const mki_cpu_facts *facts) {
    if (plan->method.dots) return elements_in(DOT_BYTES, is);
    if (streams_b(plan, is) && is->b_row_bytes % SAME_SET_BYTES == 0 && is->m <= 2 * facts->tile_rows)
        return STREAMED_ROWS / 2;
    if (streams_b(plan, is)) /* more rows of a have more sums to load and store at each step */
        return mki_max(is->m * is->parts > facts->tile_rows ? 2 * STREAMED_ROWS : STREAMED_ROWS,
                       WHOLE_ROWS_BYTES / is->b_row_bytes);
    if (is->k * is->parts <= MOST_DEPTH / 8) return is->k;
    int64_t most =
        mki_min(MOST_DEPTH / is->parts, strip_elements(plan, is, facts) / (LEAST_STRIP_TILES * plan->tile_cols));
    /* Rows of a stay in the level-1 cache only if a panel of b fits beside them. Wide tiles do without. */
    int64_t fitting = elements_in(facts->level1_bytes * 7 / 8, is) / (facts->tile_rows + facts->tile_cols);
    return fitting * is->parts >= MOST_DEPTH / 2 ? mki_min(most, fitting) : most;
}

static int64_t count_pieces(const mki_cpu_plan *plan, const sizes *is, const mki_cpu_facts *facts) {
    if (mki_cpu_forces(facts, "pieces")) return 3;
    int64_t pieces = 1, least_depth = mki_max(MOST_DEPTH, 2 * mki_max(is->m, is->n));
    /* Memory serves threads best when each reads whole rows, and the sums of a few rows of a cost little to add. */
    if (streams_b(plan, is))
        least_depth = mki_min(least_depth, mki_max(mki_max(MOST_DEPTH / 2, 32 * is->m), is->k / STREAMED_PIECES));
    if (is->k < 2 * least_depth) return 1;
    double sums = (double)is->batch * (double)is->m * (double)(is->n * facts->element_bytes + CACHE_LINE);
    while (2 * pieces * is->batch <= MOST_PIECES && 2 * pieces * least_depth <= is->k &&
           (double)(2 * pieces) * sums <= MOST_STAGED_BYTES && (double)(2 * pieces * CYCLES_A_THREAD) <= is->cycles)
        pieces *= 2;
    return pieces;
}

static void cut_depth(mki_cpu_plan *plan, const sizes *is, const mki_cpu_facts *facts) {
    int64_t line = elements_in(CACHE_LINE, is), pieces = count_pieces(plan, is, facts);
    plan->pieces = 1;
    plan->piece_depth = is->k;
    if (pieces > 1) {
        plan->piece_depth = up_to_power(mki_ceil_div(is->k, pieces), line);
        plan->pieces = mki_ceil_div(is->k, plan->piece_depth);
        plan->method.staged |= plan->pieces > 1;
    }
    plan->depth =
        even_part(mki_min(is->k, plan->piece_depth), most_depth(plan, is, facts), streams_b(plan, is) ? 4 : line);
    /* Threads that came back to c after every short step would fight over the cache lines where their tasks meet. */
    plan->method.staged |= streams_b(plan, is) && is->k >= 8 * plan->depth;
}

/* ---- Tasks ---- */

/* The busiest thread's time for one value of k, in multiply-adds. */
static double cost(const mki_cpu_plan *plan) {
    const double pack = 24, fetch = 8; /* for one element; a fetch overlaps the sums, but uses shared bandwidth */
    double rows = (double)plan->task_rows, cols = (double)plan->task_cols;
    double task =
        rows * cols + (plan->method.pack_b ? pack : fetch) * cols + (plan->method.pack_a ? pack : fetch) * rows;
    /* Tasks side by side share a cache line in each row of c, and a short step cannot hide the wait for it. */
    const double shared_line = 8000;
    if (plan->col_tasks > 1 && !plan->method.staged && plan->depth <= MOST_DEPTH / 8)
        task += shared_line * rows / (double)plan->depth;
    return (double)mki_ceil_div(plan->pieces * plan->batch_tasks * plan->row_tasks * plan->col_tasks, plan->threads) *
           task;
}

static void cut(mki_cpu_plan *plan, const sizes *is, int64_t down, int64_t across) {
    plan->task_rows = down == 1 ? is->m : mki_min(is->m, mki_round_up(mki_ceil_div(is->m, down), plan->tile_rows));
    plan->task_cols = across == 1 ? is->n : mki_min(is->n, mki_round_up(mki_ceil_div(is->n, across), plan->tile_cols));
    plan->row_tasks = down == 1 ? 1 : mki_ceil_div(is->m, plan->task_rows);
    plan->col_tasks = across == 1 ? 1 : mki_ceil_div(is->n, plan->task_cols);
}

static int64_t least_cuts_down(const mki_cpu_plan *plan, const sizes *is, const mki_cpu_facts *facts) {
    if (is->m <= ROWS_REPAYING_A_STRIP / 4) return 1;
    int64_t cached_rows = elements_in(facts->level3_bytes / 2, is) / plan->depth;
    int64_t most = mki_min(mki_max(cached_rows, ROWS_REPAYING_A_STRIP), MOST_TASK_ROWS);
    if (plan->method.staged) most = ROWS_REPAYING_A_STRIP;
    /* Packed rows that serve only one strip are best used while they are near. */
    if (plan->method.pack_a && is->n * plan->depth <= strip_elements(plan, is, facts))
        most = mki_min(most, mki_max(ROWS_REPAYING_A_STRIP / 4,
                                     mki_max(8 * is->n, elements_in(facts->level2_bytes / 4, is) / plan->depth)));
    return mki_ceil_div(is->m, most);
}

/* Sums that are revisited after short steps should stay in the level-2 cache. */
static int64_t least_cuts_across(const mki_cpu_plan *plan, const sizes *is, const mki_cpu_facts *facts, int64_t down) {
    if (!plan->method.staged && !streams_b(plan, is)) return 1;
    int64_t room = elements_in(streams_b(plan, is) ? facts->level2_bytes / 4 : MOST_STAGED_BYTES, is);
    if (is->m * is->n <= room) return 1;
    return mki_ceil_div(is->n, mki_max(plan->tile_cols, room / mki_ceil_div(is->m, down)));
}

/* Small matrices go to the kernel many at a time. */
static void group_matrices(mki_cpu_plan *plan, const sizes *is) {
    plan->task_batch = plan->batch_tasks = 1;
    if (is->batch == 1) return;
    int64_t elements = is->m * is->k + is->k * is->n + is->m * is->n;
    int64_t fitting = elements_in(GROUP_BYTES, is) / elements;
    plan->task_batch = mki_max(1, mki_min(fitting, is->batch / plan->threads));
    plan->batch_tasks = mki_ceil_div(is->batch, plan->task_batch);
}

/* Tries each grid of tasks that gives the threads about one each, or a whole number where the rows need more cuts. */
static void choose_tasks(mki_cpu_plan *plan, const sizes *is, const mki_cpu_facts *facts) {
    double worthwhile = is->cycles / CYCLES_A_THREAD;
    plan->threads = worthwhile < facts->threads ? (int)mki_max(1, (int64_t)worthwhile) : facts->threads;
    group_matrices(plan, is);
    int64_t least_down = least_cuts_down(plan, is, facts),
            least_across = least_cuts_across(plan, is, facts, least_down);
    cut(plan, is, least_down, least_across);
    for (int64_t across = 1; plan->threads > 1 && across <= plan->threads; across++) {
        int64_t share = plan->threads / across, down = share / mki_gcd(share, plan->pieces * plan->batch_tasks);
        mki_cpu_plan other = *plan;
        cut(&other, is, mki_round_up(least_down, down), mki_round_up(least_across, across));
        if (cost(&other) < cost(plan)) *plan = other;
    }
    plan->tasks = plan->pieces * plan->batch_tasks * plan->row_tasks * plan->col_tasks;
    plan->threads = (int)mki_min(plan->threads, plan->tasks);
    int64_t turns = is->cycles < (double)plan->threads * BRIEF_CYCLES ? 1 : TURNS_A_THREAD;
    plan->tasks_a_turn = plan->threads <= 1 ? plan->tasks : mki_max(1, plan->tasks / plan->threads / turns);
}

/* A long batch of matrices that each take one call of the kernel. */
static int64_t count_streamed_tiles(const mki_cpu_plan *plan, const sizes *is, const mki_cpu_facts *facts) {
    if (is->batch == 1 || plan->depth < is->k || plan->task_rows < is->m || plan->strip_cols < is->n) return 0;
    int64_t elements = is->m * is->k + is->k * is->n + is->m * is->n, cached = elements_in(facts->level2_bytes, is);
    if (elements > cached / 4 || is->batch <= cached / elements) return 0;
    return mki_ceil_div(is->m, plan->tile_rows) * mki_ceil_div(is->n, plan->tile_cols);
}

/* ---- Workspace ---- */

static void lay_out_workspace(mki_cpu_plan *plan, const sizes *is, const mki_cpu_facts *facts) {
    const mki_cpu_method *method = &plan->method;
    int64_t size = facts->element_bytes, line = elements_in(CACHE_LINE, is), lanes = facts->lanes >> (is->parts - 1);
    /* An odd number of lines spreads the rows over the sets of a cache. */
    plan->line_stride = up_to_power(plan->depth, line) | line;
    plan->panel_cols = mki_min(plan->tile_cols, up_to_power(is->n, lanes));
    int64_t cols = is->n < plan->tile_cols ? plan->panel_cols : up_to_power(plan->strip_cols, plan->tile_cols);
    int64_t strip = method->dots ? plan->strip_cols * plan->line_stride : cols * plan->depth;
    plan->packed_b_size = method->pack_b ? up_to_power(is->parts * strip, line) : 0;
    plan->packed_a_size = method->pack_a ? plan->task_rows * plan->line_stride : 0;
    plan->packed_a_offset = plan->task_batch * plan->packed_b_size * size;
    plan->thread_bytes = plan->sums_offset = plan->packed_a_offset + plan->task_batch * plan->packed_a_size * size;
    plan->sums_stride = up_to_power(plan->pieces > 1 ? is->n : plan->task_cols, line) | line;
    plan->shared_bytes = plan->pieces > 1 ? plan->pieces * is->batch * is->m * plan->sums_stride * size : 0;
    if (method->staged && plan->pieces == 1)
        plan->thread_bytes += plan->task_batch * plan->task_rows * plan->sums_stride * size;
}

void mki_plan_cpu_gemm(const mki_gemm *product, const mki_cpu_facts *facts, mki_cpu_plan *plan) {
    mki_cpu_method method = plan->method = mki_choose_cpu_method(product, facts);
    const mk_matrix *c = &product->c;
    sizes is = {.m = method.transposed ? c->cols : c->rows,
                .n = method.transposed ? c->rows : c->cols,
                .k = product->a.cols,
                .batch = c->batch,
                .parts = mki_is_complex(c->dtype) ? 2 : 1,
                .b_row_bytes =
                    mki_abs(method.transposed ? product->a.col_stride : product->b.row_stride) * facts->element_bytes,
                .size_bits = __builtin_ctzll((uint64_t)facts->element_bytes),
                .cycles = method.cycles * (double)c->batch};
    plan->tile_rows = facts->tile_rows;
    plan->tile_cols = (method.dots ? facts->dot_cols : facts->tile_cols) >> (is.parts - 1);
    int64_t near = elements_in(facts->level2_bytes / 4, &is);
    /* Over a wider c, the processor has time to fetch the rows of a by itself. */
    plan->distant_a = !method.pack_a && is.m * is.k > near && is.n <= NARROW_COLS;
    plan->distant_b = is.k * is.n > (method.pack_b ? near : 4 * near);
    plan->distant_c = is.m * is.n > 4 * near;
    cut_depth(plan, &is, facts);
    choose_tasks(plan, &is, facts);
    int64_t strip = strip_elements(plan, &is, facts);
    plan->strip_cols = plan->task_cols * plan->depth <= strip
                           ? plan->task_cols
                           : even_part(plan->task_cols, strip / plan->depth, plan->tile_cols);
    lay_out_workspace(plan, &is, facts);
    plan->streamed_tiles = count_streamed_tiles(plan, &is, facts);
    if (prefetches_itself(plan, &is)) plan->distant_b = false;
}
