#include "plan/stream_route.h"

enum { LEAST_DEPTH = 8, MOST_DEPTH = 256, STAGE_BYTES = 12 << 10, CLUSTER_LEAST_US = 5 };

/* In cycles, but for `short_run` and `misaligned_run`, which are bytes lost on each run. */
static const struct {
    double start, cluster, step, copy, round, wide_round, wide_start;
    double start_per_warp, wide_start_per_warp, step_per_warp, copy_per_warp, round_per_warp, wide_round_per_warp;
    double short_run, misaligned_run;
} cost = {2500, 2900, 1000, 25, 230, 520, 1800, 280, 200, 20, 6.9, 25, 71, 12, 34};

static int tile_warps(mki_tile_choice tile) {
    return tile.rows * tile.cols >> (tile.warp_side == 16 ? 8 : 10);
}

/* Two rounds of the tensor cores each, and in any case a thread for each element of a run. */
static int depth_warps(mki_tile_choice tile) {
    int warps_log2 = mki_ceil_log2(tile_warps(tile));
    return (int)mki_max(mki_ceil_shift(tile.depth, 5 + warps_log2),
                        mki_min(MKI_STREAM_WARPS >> warps_log2, tile.depth / 16));
}

static int staged_lines(int64_t count, int side) {
    return 1 << mki_ceil_log2(mki_min(count, side));
}

static double estimate(const mki_staged_shape *shape, mki_tile_choice tile, bool in_cluster,
                       const mki_gpu_facts *facts) {
    bool wide = tile.warp_side > 16;
    double size = shape->element_bytes, steps = mki_steps_of(shape, tile), slices = depth_warps(tile);
    double warps = tile_warps(tile) * slices, rounds = mki_lesser(tile.depth, (double)shape->depth + 7) / 8 / slices;
    double a_lines = staged_lines(shape->rows, tile.rows), b_lines = staged_lines(shape->cols, tile.cols);
    double copies =
        (a_lines * (shape->a_in_vectors ? size / 16 : 1) + b_lines * (shape->b_in_vectors ? size / 16 : 1)) *
        tile.depth / (32 * warps);
    double shared = mki_greater(mki_lesser(steps, MKI_STREAM_STAGES) * (a_lines + b_lines) * (tile.depth + 4) * size,
                                slices * mki_stream_sums_per_warp(tile.rows, tile.cols) * sizeof(double));
    double run_bytes = (shape->a_along_k ? tile.depth : a_lines) * size;
    double step = cost.step + cost.copy * copies + (wide ? cost.wide_round : cost.round) * rounds;
    double step_per_warp = cost.step_per_warp + cost.copy_per_warp * copies +
                           (wide ? cost.wide_round_per_warp : cost.round_per_warp) * rounds;
    mki_load load = {mki_jobs_of(shape, tile) * (in_cluster ? mki_cluster_crowding(tile.pieces) : 1),
                     mki_floor(mki_lesser((wide ? 16 : 28) / warps, 225e3 / (shared + 1024))),
                     cost.start + wide * cost.wide_start + in_cluster * cost.cluster + steps * step,
                     warps * (cost.start_per_warp + wide * cost.wide_start_per_warp + steps * step_per_warp),
                     shape->bytes * (1 + (shape->a_is_aligned ? cost.short_run : cost.misaligned_run) / run_bytes)};
    return mki_kernel_us(load, facts);
}

static void consider(const mki_staged_shape *shape, const mki_gpu_terms *terms, mki_tile_choice tile, int blocks,
                     bool in_workspace, mki_gpu_plan *plan) {
    int line_bytes =
        (staged_lines(shape->rows, tile.rows) + staged_lines(shape->cols, tile.cols)) * shape->element_bytes;
    /* With few blocks there is room for deeper stages, and nothing else to hide a step's latency. */
    int stage_bytes = mki_greater(mki_jobs_of(shape, tile), blocks) > 2 * terms->facts->multiprocessors
                          ? STAGE_BYTES
                          : 2 * STAGE_BYTES;
    while (tile.depth < mki_min(shape->depth, MOST_DEPTH) && 2 * tile.depth * line_bytes <= stage_bytes)
        tile.depth *= 2;
    tile.pieces = mki_pieces_to_fill(shape, tile, blocks, 1);
    if (blocks > 0 && tile.pieces == 1) return;
    if (!in_workspace && tile.pieces > 2) tile.pieces = (int)mki_min(tile.pieces * 9 / 10, MKI_LARGEST_CLUSTER);
    mki_consider(shape, terms, tile, in_workspace,
                 estimate(shape, tile, !in_workspace && tile.pieces > 1, terms->facts), plan);
}

bool mki_offer_stream(const mki_gemm *product, const mki_gpu_terms *terms, mki_gpu_plan *plan) {
    static const int sides[][3] = {{16, 16, 16}, {32, 16, 16}, {64, 16, 16}, {64, 32, 16}, {64, 32, 32}, {64, 64, 32}};
    mki_staged_shape shape;
    if (terms->facts->block_pairs == 0 || !mki_shape_for_staging(product, true, &shape)) return false;
    for (size_t i = 0; i < sizeof sides / sizeof *sides && plan->microseconds > MKI_QUICK_ENOUGH_US; i++) {
        mki_tile_choice tile = {sides[i][0], sides[i][1], LEAST_DEPTH, 1, sides[i][2], false};
        if (i > 0 && (2 * shape.rows <= tile.rows || (tile.cols > 16 && 2 * shape.cols <= tile.cols))) break;
        int processors = terms->facts->multiprocessors;
        consider(&shape, terms, tile, 0, false, plan);
        if (shape.bytes > 1e8) consider(&shape, terms, tile, 18 * processors, true, plan);
        if (mki_jobs_of(&shape, tile) > 3 * processors || plan->microseconds < CLUSTER_LEAST_US) continue;
        consider(&shape, terms, tile, processors, false, plan);
        consider(&shape, terms, tile, 2 * processors, false, plan);
        if (plan->microseconds < 2 * MKI_LAUNCH_US + MKI_WORKSPACE_US) continue;
        consider(&shape, terms, tile, 2 * processors, true, plan);
        if (shape.bytes > 2e7) consider(&shape, terms, tile, 6 * processors, true, plan);
    }
    return plan->microseconds < INFINITY;
}

void mki_lay_out_stream(const mki_gemm *product, const mki_gpu_plan *plan, void *workspace, mki_stream_work *work) {
    const mki_staged_work *staged = &work->staged;
    mki_lay_out_staged(product, plan, false, workspace, &work->staged);
    work->warp_side = plan->tile.warp_side;
    work->depth_warps = depth_warps(plan->tile);
    int64_t stages =
        mki_min(staged->steps, MKI_STREAM_STAGES) * (staged->staged_a.elements + staged->staged_b.elements);
    int64_t sums = (int64_t)work->depth_warps * mki_stream_sums_per_warp(staged->tile_rows, staged->tile_cols);
    work->shared_bytes =
        (int)mki_max(stages * (int64_t)mk_dtype_size(product->c.dtype), sums * (int64_t)sizeof(double));
}
