#include "plan/residue_route.h"

#include "plan/blocks.h"

#include <stdio.h>

enum { SAMPLE_STRIDE = 4, WAVES_PER_ROUND = 16, USUAL_MODULI = 14 };

/* Measured on an H100. The cycles are those of its top clock, which it cannot hold under this load. */
static const double launches_us = 40, cycles_per_step = 1380, cycles_per_job = 2900, copy_share = 0.9;

static mki_tiling tiling_of(const mki_gemm *block, int band_cols) {
    mki_tiling tiling = {.row_bands = (int)mki_ceil_div(block->c.rows, MKI_BAND),
                         .col_bands = (int)mki_ceil_div(block->c.cols, band_cols),
                         .batch = (int)block->c.batch,
                         .steps = (int)mki_ceil_div(block->a.cols, MKI_RESIDUE_STEP),
                         .pieces = 1,
                         .stripe_pairs = 8};
    tiling.whole_pairs = mki_pairs_per_matrix(&tiling) * tiling.batch;
    return tiling;
}

static mki_residue_operand take_operand(mki_arena *from, mk_matrix view, int bands, int band_lines, int steps) {
    bool is_broadcast = view.batch_stride == 0;
    int64_t lines = (int64_t)bands * band_lines * (is_broadcast ? 1 : view.batch);
    mki_residue_operand operand = {.layer_bytes = lines * steps * MKI_RESIDUE_STEP,
                                   .band_lines = band_lines,
                                   .matrix_bands = bands,
                                   .batch_bands = is_broadcast ? 0 : bands,
                                   .strips = (int)(lines / MKI_RESIDUE_STRIP)};
    operand.panels = mki_take(from, operand.layer_bytes, MKI_MOST_MODULI);
    operand.lines = mki_take(from, lines, sizeof(mki_profile));
    return operand;
}

size_t mki_lay_out_residue(const mki_gemm *block, const mki_gpu_facts *facts, void *workspace, mki_residue_work *work) {
    mki_arena space = mki_open_arena(workspace);
    mki_tiling tiling = tiling_of(block, MKI_WIDE_BAND);
    int64_t tiles = (int64_t)tiling.whole_pairs * MKI_TILES_PER_PAIR;
    int64_t rounds = mki_ceil_div(tiling.whole_pairs, (int64_t)WAVES_PER_ROUND * facts->block_pairs);
    work->product = *block;
    work->tiling = tiling;
    work->repair_tiling = tiling_of(block, MKI_BAND);
    work->a = take_operand(&space, block->a, tiling.row_bands, MKI_BAND, tiling.steps);
    work->b = take_operand(&space, block->b, tiling.col_bands, MKI_WIDE_BAND, tiling.steps);
    work->sample_stride = (int)mki_max(SAMPLE_STRIDE, mki_ceil_div(block->a.cols, MKI_EXACT_DEPTH));
    work->sample_steps = (int)mki_ceil_div(tiling.steps, work->sample_stride);
    work->round_pairs =
        (int)mki_min(mki_round_up(mki_ceil_div(tiling.whole_pairs, rounds), facts->block_pairs), tiling.whole_pairs);
    work->choice = mki_take(&space, 1, sizeof(mki_moduli_choice));
    work->needs = mki_take(&space, tiles, sizeof(mki_tile_needs));
    work->bounds = mki_take(&space, tiles, MKI_TILE_ELEMENTS);
    work->residues =
        mki_take(&space, (int64_t)work->round_pairs * MKI_TILES_PER_PAIR * MKI_MOST_MODULI, MKI_TILE_ELEMENTS);
    work->repairs = mki_take_repair_queue(&space, &work->repair_tiling);
    return mki_arena_bytes(&space);
}

mki_round mki_round_from(const mki_residue_work *work, int first_pair) {
    return (mki_round){first_pair, (int)mki_min(work->round_pairs, work->tiling.whole_pairs - first_pair)};
}

int mki_surveyors_per_strip(const mki_residue_work *work, const mki_gpu_facts *facts) {
    int64_t strips = (int64_t)work->a.strips + work->b.strips;
    int blocks = 1;
    while (blocks < MKI_LARGEST_CLUSTER && 4 * blocks <= work->tiling.steps &&
           strips * blocks < INT64_C(32) * facts->multiprocessors)
        blocks *= 2;
    return blocks;
}

static size_t bytes_for(const mki_gemm *block, const mki_gpu_facts *facts) {
    mki_residue_work work;
    return mki_lay_out_residue(block, facts, NULL, &work);
}

/* For even lines, which need no sample. An operand is read to survey it and again to pack it. */
static double block_us(const mki_gemm *block, const mki_gpu_facts *facts) {
    mki_residue_work work;
    (void)mki_lay_out_residue(block, facts, NULL, &work);
    int64_t pairs = work.tiling.whole_pairs, waves = mki_ceil_div(pairs * USUAL_MODULI, facts->block_pairs);
    double operand_bytes = (2.0 * sizeof(double) + USUAL_MODULI) * (double)(work.a.layer_bytes + work.b.layer_bytes);
    double result_bytes = (double)pairs * MKI_TILES_PER_PAIR * MKI_TILE_ELEMENTS *
                          (USUAL_MODULI + (block->beta != 0 ? 2.0 : 1.0) * sizeof(double));
    double job_cycles = work.tiling.steps * cycles_per_step + cycles_per_job;
    return launches_us + (double)waves * job_cycles / facts->clock_mhz +
           (operand_bytes + result_bytes) / (copy_share * facts->bytes_per_us);
}

bool mki_offer_residue(const mki_gemm *product, const mki_gpu_terms *terms, mki_gpu_plan *plan) {
    int64_t depth = product->a.cols;
    if (product->c.dtype != MK_F64 || terms->plain || terms->facts->block_pairs == 0 ||
        depth < MKI_RESIDUE_LEAST_DEPTH || depth > MKI_MOST_DEPTH || !mki_fit_blocks(product, terms, bytes_for, plan))
        return false;
    mki_gemm block = mki_gpu_block_at(product, plan, 0);
    plan->microseconds = (double)mki_count_blocks(product, plan) * block_us(&block, terms->facts);
    return true;
}

void mki_describe_residue(const mki_gemm *block, const mki_gpu_plan *plan, const mki_gpu_facts *facts, char *text,
                          size_t capacity) {
    (void)plan;
    mki_residue_work work;
    (void)mki_lay_out_residue(block, facts, NULL, &work);
    (void)snprintf(text, capacity, "%d tiles of %dx%d as up to %d 8-bit products on tensor cores, in %d launches",
                   mki_tile_count(&work.tiling), MKI_BAND, MKI_WIDE_BAND, MKI_MOST_MODULI,
                   7 + 2 * (int)mki_ceil_div(work.tiling.whole_pairs, work.round_pairs));
}
