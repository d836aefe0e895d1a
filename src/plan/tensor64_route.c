#include "plan/tensor64_route.h"

#include "plan/arena.h"
#include "plan/estimate.h"
#include "plan/staging.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* With these, counts of blocks and of steps fit in an int. */
static const int64_t most_tiles = INT32_MAX / 2, most_depth = INT64_C(1) << 34;

/* Fitted to an H100, like the cycles of the shapes. */
static const double launch_us = 1.5, adding_launch_us = 1.9, least_us_with_workspace = 8.5;
static const double wave_cycles = 2340, paired_line_cycles = 4.0, single_line_cycles = 4.75;
static const double cached_bytes = 35e6, cache_speedup = 2.3, last_wave_crowding = 0.32;

typedef struct {
    const mki_gpu_facts *facts;
    size_t workspace_limit;
    mki_gemm product;
    int steps;
    double row_cycles, col_cycles; /* to copy a step of one line */
    double memory_us;
    mki_gpu_plan *best;
} search;

/* The kernel stores aligned pairs along a row or, if it need not read c, any contiguous row. Failing that, its accesses
 * fill more of their sectors if they run down a column. */
static bool is_better_transposed(const mki_gemm *product) {
    const mk_matrix *c = &product->c;
    bool is_aligned = (uintptr_t)c->data % 16 == 0 && (c->row_stride | c->batch_stride) % 2 == 0;
    return c->col_stride != 1 || (!is_aligned && product->beta != 0);
}

static double line_cycles(const void *data, int64_t line_stride, int64_t depth_stride) {
    bool along_k = mki_runs_along_k(line_stride, depth_stride);
    int64_t near = along_k ? depth_stride : line_stride, far = along_k ? line_stride : depth_stride;
    return near == 1 && far % 2 == 0 && (uintptr_t)data % 16 == 0 ? paired_line_cycles : single_line_cycles;
}

static double bytes_of(mk_matrix matrix) {
    return (double)matrix.rows * (double)matrix.cols * (double)(matrix.batch_stride ? matrix.batch : 1) *
           sizeof(double);
}

static double memory_us(const mki_gemm *product, const mki_gpu_facts *facts) {
    double bytes = bytes_of(product->a) + bytes_of(product->b) + bytes_of(product->c) * (product->beta != 0 ? 2 : 1);
    return bytes / facts->bytes_per_us / (bytes > cached_bytes ? 1 : cache_speedup);
}

/* For a multiprocessor to run this many blocks side by side. */
static double wave(const search *in, const mki_tensor64_shape *shape, double blocks, int steps) {
    double copying = shape->rows * in->row_cycles + shape->cols * in->col_cycles;
    double step = mki_greater(shape->lone_step_cycles, blocks * mki_greater(shape->step_cycles, copying));
    return steps * step + blocks * shape->tile_cycles + wave_cycles / blocks;
}

static double waves(const search *in, const mki_tensor64_tiling *tiling, int blocks, int steps) {
    const mki_tensor64_shape *shape = &mki_tensor64_shapes[tiling->shape];
    int processors = in->facts->multiprocessors, slots = processors * tiling->resident;
    int full = blocks / slots, last = (blocks % slots + processors - 1) / processors;
    double cycles = full > 0 ? full * wave(in, shape, tiling->resident, steps) : 0;
    /* Late blocks go to the multiprocessors that come free first, rather than evenly. */
    if (last > 0) cycles += wave(in, shape, last + (full > 0) * last_wave_crowding * (tiling->resident - last), steps);
    return cycles;
}

static size_t partial_bytes(const mki_tensor64_tiling *tiling) {
    const mki_tensor64_shape *shape = &mki_tensor64_shapes[tiling->shape];
    return (size_t)tiling->cut_tiles * (size_t)(tiling->pieces * shape->rows * shape->cols) * sizeof(double);
}

static void consider(const search *in, const mki_tensor64_tiling *tiling) {
    size_t partial = partial_bytes(tiling), workspace = partial > 0 ? partial + MKI_ARENA_ALIGNMENT : 0;
    if (workspace > in->workspace_limit) return;
    double cycles = waves(in, tiling, tiling->whole_tiles, in->steps);
    if (partial > 0) cycles += waves(in, tiling, tiling->cut_tiles * tiling->pieces, tiling->piece_steps);
    /* The larger of the two times, and a little more where they are close. */
    double computing = cycles / in->facts->clock_mhz, moving = in->memory_us;
    double us =
        launch_us + sqrt(sqrt(computing * computing * computing * computing + moving * moving * moving * moving));
    if (partial > 0) {
        us += adding_launch_us + 2 * (double)partial / in->facts->bytes_per_us / cache_speedup;
        us = mki_greater(us, least_us_with_workspace);
    }
    if (us >= in->best->microseconds) return;
    in->best->microseconds = us;
    in->best->workspace_bytes = workspace;
    in->best->tensor64 = *tiling;
}

/* Cuts the tiles of a part-empty last wave into enough pieces for one wave, or for two. */
static void consider_cuts(const search *in, mki_tensor64_tiling tiling) {
    int slots = in->facts->multiprocessors * tiling.resident;
    tiling.cut_tiles = tiling.whole_tiles % slots;
    tiling.whole_tiles -= tiling.cut_tiles;
    for (int rounds = 1; rounds <= 2 && tiling.cut_tiles > 0; rounds++) {
        int pieces = (int)mki_min(rounds * slots / tiling.cut_tiles, in->steps / 2);
        if (pieces < 2) continue;
        tiling.piece_steps = (in->steps + pieces - 1) / pieces;
        tiling.pieces = (in->steps + tiling.piece_steps - 1) / tiling.piece_steps;
        consider(in, &tiling);
    }
}

static void consider_shape(const search *in, int index) {
    const mki_tensor64_shape *shape = &mki_tensor64_shapes[index];
    const mk_matrix *c = &in->product.c;
    int processors = in->facts->multiprocessors;
    int64_t down = mki_ceil_div(c->rows, shape->rows), across = mki_ceil_div(c->cols, shape->cols);
    int64_t tiles = down * across * c->batch;
    double least_cycles = mki_greater((double)tiles / processors * in->steps * shape->step_cycles, shape->tile_cycles);
    if (tiles > most_tiles || launch_us + least_cycles / in->facts->clock_mhz >= in->best->microseconds) return;
    mki_tensor64_tiling tiling = {index, (int)down, (int)across, .whole_tiles = (int)tiles};
    for (tiling.resident = 1; tiling.resident <= shape->resident; tiling.resident++) {
        if (tiles > (int64_t)processors * (tiling.resident - 1)) consider(in, &tiling);
        if (in->best->microseconds > least_us_with_workspace) consider_cuts(in, tiling);
    }
}

static mki_gemm oriented(const mki_gemm *product) {
    mki_gemm turned = *product;
    if (is_better_transposed(product)) mki_transpose_gemm(&turned);
    return turned;
}

/* With a shorter k, storing c takes all the time, and the shallow route does that better than this model can tell. */
enum { LEAST_DEPTH = 24 };

bool mki_offer_tensor64(const mki_gemm *product, const mki_gpu_terms *terms, mki_gpu_plan *plan) {
    int64_t depth = product->a.cols;
    if (product->c.dtype != MK_F64 || terms->facts->block_pairs == 0 || depth == 0 || depth > most_depth) return false;
    if (depth < LEAST_DEPTH && !terms->forced_route) return false;
    search in = {terms->facts, terms->workspace_limit, oriented(product), (int)mki_ceil_div(depth, MKI_SQUARE),
                 .best = plan};
    in.row_cycles = line_cycles(in.product.a.data, in.product.a.row_stride, in.product.a.col_stride);
    in.col_cycles = line_cycles(in.product.b.data, in.product.b.col_stride, in.product.b.row_stride);
    in.memory_us = memory_us(product, terms->facts);
    const char *forced_shape = terms->forced_route ? strchr(terms->forced_route, ':') : NULL;
    plan->microseconds = INFINITY;
    for (int index = MKI_TENSOR64_SHAPES - 1; index >= 0; index--)
        if (!forced_shape || forced_shape[1] == 'a' + index) consider_shape(&in, index);
    return isfinite(plan->microseconds);
}

void mki_describe_tensor64(const mki_gemm *block, const mki_gpu_plan *plan, const mki_gpu_facts *facts, char *text,
                           size_t capacity) {
    (void)block, (void)facts;
    const mki_tensor64_tiling *tiling = &plan->tensor64;
    const mki_tensor64_shape *shape = &mki_tensor64_shapes[tiling->shape];
    char ending[64] = "in 1 launch";
    if (tiling->cut_tiles > 0)
        (void)snprintf(ending, sizeof ending, "%d of them in %d pieces of k, in 2 launches", tiling->cut_tiles,
                       tiling->pieces);
    (void)snprintf(text, capacity, "%d tiles of %dx%d on FP64 tensor cores, %d to a multiprocessor, %s",
                   tiling->whole_tiles + tiling->cut_tiles, shape->rows, shape->cols, tiling->resident, ending);
}

mki_tensor64_work mki_lay_out_tensor64(const mki_gemm *product, const mki_gpu_plan *plan, void *workspace) {
    mki_arena space = mki_open_arena(workspace);
    return (mki_tensor64_work){oriented(product), plan->tensor64, mki_take(&space, 1, partial_bytes(&plan->tensor64))};
}
