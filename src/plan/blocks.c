#include "plan/blocks.h"

mki_repair_queue mki_take_repair_queue(mki_arena *from, const mki_tiling *tiling) {
    int64_t tiles = mki_tile_count(tiling);
    mki_repair_queue queue;
    queue.counts = mki_take(from, MKI_FIRST_COST + tiles, sizeof(uint32_t));
    queue.singles = mki_take(from, tiles * MKI_TILE_COST, sizeof(uint32_t));
    queue.tiles = mki_take(from, tiles, sizeof(uint32_t));
    queue.distrusted = mki_take(from, tiles, MKI_TILE_ELEMENTS / 8);
    return queue;
}

/* The most that any block needs, or SIZE_MAX. A smaller block at an edge may be cut into more pieces. */
static size_t workspace_for(const mki_gemm *product, const mki_gpu_facts *facts, mki_block_bytes *bytes_for,
                            const mki_gpu_plan *plan) {
    if (mki_ceil_div(plan->block_rows, MKI_BAND) * mki_ceil_div(plan->block_cols, MKI_BAND) * plan->block_batch >
        MKI_MOST_TILES)
        return SIZE_MAX;
    int64_t across = mki_ceil_div(product->c.cols, plan->block_cols);
    int64_t down = mki_ceil_div(product->c.rows, plan->block_rows);
    int64_t deep = mki_ceil_div(product->c.batch, plan->block_batch);
    size_t most = 0;
    for (int64_t z = 0; z < deep; z += mki_max(deep - 1, 1))
        for (int64_t y = 0; y < down; y += mki_max(down - 1, 1))
            for (int64_t x = 0; x < across; x += mki_max(across - 1, 1)) {
                mki_gemm corner = mki_gpu_block_at(product, plan, (z * down + y) * across + x);
                size_t bytes = bytes_for(&corner, facts);
                if (bytes > most) most = bytes;
            }
    return most;
}

static bool halve_block(mki_gpu_plan *plan) {
    int64_t *side = plan->block_rows >= plan->block_cols ? &plan->block_rows : &plan->block_cols;
    if (plan->block_batch > 1)
        plan->block_batch = mki_ceil_div(plan->block_batch, 2);
    else if (*side > MKI_BAND)
        *side = mki_round_up(mki_ceil_div(*side, 2), MKI_BAND);
    else
        return false;
    return true;
}

bool mki_fit_blocks(const mki_gemm *product, const mki_gpu_terms *terms, mki_block_bytes *bytes_for,
                    mki_gpu_plan *plan) {
    while ((plan->workspace_bytes = workspace_for(product, terms->facts, bytes_for, plan)) == SIZE_MAX ||
           plan->workspace_bytes > terms->workspace_limit)
        if (!halve_block(plan)) return false;
    return true;
}
