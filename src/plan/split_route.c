#include "plan/split_route.h"

#include "plan/blocks.h"

#include <stdio.h>

/* Measured on an H100. */
static const double piece_launch_us = 3, cycles_per_step = 900, cycles_per_tile = 600;
static const double cycles_per_store = 7000;

/* In microseconds, and as factors on the ideal times of splitting and multiplying. */
static const struct { double launches, band, splitting, multiplying; } cost = {6.8, 0.053, 1.1, 1.35};

static double waves_us(int64_t jobs, int steps, const mki_gpu_facts *facts) {
    double job_cycles = fmax(steps * cycles_per_step + cycles_per_tile, cycles_per_store);
    return (double)mki_ceil_div(jobs, facts->block_pairs) * job_cycles / facts->clock_mhz;
}

static double products_us(const mki_tiling *tiling, const mki_gpu_facts *facts) {
    int jobs = mki_cut_pairs(tiling) * tiling->pieces;
    double whole_us = waves_us(tiling->whole_pairs, tiling->steps, facts);
    if (jobs == 0) return whole_us;
    double partial_bytes = 2.0 * jobs * MKI_TILE_ELEMENTS * sizeof(float);
    return whole_us + waves_us(jobs, (int)mki_ceil_div(tiling->steps, tiling->pieces), facts) + piece_launch_us +
           partial_bytes / facts->bytes_per_us;
}

/* Cuts the pairs of a part-empty last wave along k, if that is quicker. */
static mki_tiling choose_tiling(const mki_gemm *block, const mki_gpu_facts *facts) {
    mki_tiling best = {.row_bands = (int)mki_ceil_div(block->c.rows, MKI_BAND),
                       .col_bands = (int)mki_ceil_div(block->c.cols, MKI_BAND),
                       .batch = (int)block->c.batch,
                       .steps = (int)mki_ceil_div(block->a.cols, MKI_STEP),
                       .pieces = 1,
                       .stripe_pairs = 6};
    best.whole_pairs = mki_pairs_per_matrix(&best) * best.batch;
    int left_over = best.whole_pairs % facts->block_pairs;
    mki_tiling cut = best;
    cut.whole_pairs -= left_over;
    for (int waves = 1; waves <= 3 && left_over > 0; waves++) {
        cut.pieces = (int)mki_min(waves * facts->block_pairs / left_over, cut.steps / 2);
        if (cut.pieces > 1 && products_us(&cut, facts) < products_us(&best, facts)) best = cut;
    }
    return best;
}

static mki_packed take_packed(mki_arena *from, mk_matrix operand, int bands, int steps) {
    mki_packed packed = {.bands = bands};
    if (operand.batch_stride != 0) {
        packed.batch_bands = bands;
        packed.bands *= (int)operand.batch;
    }
    packed.panels = mki_take(from, (int64_t)packed.bands * steps, MKI_PANEL_BYTES);
    packed.lines = mki_take(from, (int64_t)packed.bands * MKI_BAND, sizeof(mki_line));
    packed.summaries = mki_take(from, packed.bands, sizeof(mki_band_summary));
    return packed;
}

size_t mki_lay_out_split(const mki_gemm *block, const mki_gpu_facts *facts, void *workspace, mki_split_work *work) {
    mki_arena space = mki_open_arena(workspace);
    mki_tiling tiling = choose_tiling(block, facts);
    work->product = *block;
    work->tiling = tiling;
    work->a = take_packed(&space, block->a, tiling.row_bands, tiling.steps);
    work->b = take_packed(&space, block->b, tiling.col_bands, tiling.steps);
    work->repairs = mki_take_repair_queue(&space, &tiling);
    work->partial_sums =
        mki_take(&space, (int64_t)2 * mki_cut_pairs(&tiling) * tiling.pieces * MKI_TILE_ELEMENTS, sizeof(float));
    return mki_arena_bytes(&space);
}

int mki_segments_per_block(const mki_split_work *work, const mki_gpu_facts *facts) {
    enum { BLOCKS_PER_PROCESSOR = 4, MOST_SEGMENTS = 3 }; /* that many blocks fit in shared memory */
    int64_t strips = (int64_t)(work->a.bands + work->b.bands) * MKI_STRIPS_PER_BAND;
    int64_t segments = mki_ceil_div(work->product.a.cols, MKI_SEGMENT);
    int64_t to_fill = mki_ceil_div(strips * segments, (int64_t)BLOCKS_PER_PROCESSOR * facts->multiprocessors);
    return (int)mki_max(mki_ceil_div(segments, MKI_LARGEST_CLUSTER),
                        mki_min(mki_min(to_fill, segments), MOST_SEGMENTS));
}

static size_t bytes_for(const mki_gemm *block, const mki_gpu_facts *facts) {
    mki_split_work work;
    return mki_lay_out_split(block, facts, NULL, &work);
}

bool mki_offer_split(const mki_gemm *product, const mki_gpu_terms *terms, mki_gpu_plan *plan) {
    const mki_gpu_facts *facts = terms->facts;
    int64_t depth = product->a.cols;
    if (product->c.dtype != MK_F32 || terms->plain || facts->block_pairs == 0 || depth < MKI_SPLIT_LEAST_DEPTH ||
        depth > MKI_MOST_DEPTH)
        return false;
    if (!mki_fit_blocks(product, terms, bytes_for, plan)) return false;

    mki_gemm block = mki_gpu_block_at(product, plan, 0);
    mki_split_work work;
    (void)mki_lay_out_split(&block, facts, NULL, &work);
    double passes =
        depth > (int64_t)MKI_LARGEST_CLUSTER * MKI_SEGMENTS_HELD * MKI_SEGMENT ? 3 : 2; /* reads and writes */
    double split_bytes = passes * (work.a.bands + work.b.bands) * work.tiling.steps * MKI_PANEL_BYTES;
    double block_us = cost.launches + cost.band * (work.a.bands + work.b.bands) +
                      cost.splitting * split_bytes / facts->bytes_per_us +
                      cost.multiplying * products_us(&work.tiling, facts);
    plan->microseconds = (double)mki_count_blocks(product, plan) * block_us;
    return true;
}

void mki_describe_split(const mki_gemm *block, const mki_gpu_plan *plan, const mki_gpu_facts *facts, char *text,
                        size_t capacity) {
    (void)plan;
    mki_tiling tiling = choose_tiling(block, facts);
    char pieces[64] = "";
    int cut = mki_cut_pairs(&tiling);
    if (cut > 0) (void)snprintf(pieces, sizeof pieces, ", %d pairs of them in %d pieces of k", cut, tiling.pieces);
    (void)snprintf(text, capacity, "%d tiles of %dx%d as three FP16 products on tensor cores%s, in %d launches",
                   mki_tile_count(&tiling), MKI_BAND, MKI_BAND, pieces, cut > 0 ? 4 : 3);
}
