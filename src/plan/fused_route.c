#include "plan/fused_route.h"

#include "plan/fused_arithmetic.h"

#include <string.h>

/* A tile, the blocks of it that share a multiprocessor, and its cycles. */
typedef struct {
    int rows, cols, resident;
    double step, job;
} block_shape;

static const block_shape shapes[] = {{128, 128, 1, 2360, 2910}, {128, 64, 1, 1570, 1970}, {64, 64, 2, 990, 950}};

/* In cycles, but for the last two, which are factors. */
static const struct {
    double start, copied_line, misaligned_row, misaligned_col, cluster, piece, scattered_col;
    double sharing, bytes;
} cost = {3680, 2.1, 2.5, 4.5, -780, 150, 8, 0.89, 1.16};

static double estimate(const mki_staged_shape *shape, const block_shape *block, mki_tile_choice tile, bool in_cluster,
                       const mki_gpu_facts *facts) {
    double step = block->step;
    if (!shape->a_is_aligned || !shape->b_in_vectors) step += cost.copied_line * (tile.rows + tile.cols);
    if (!shape->a_is_aligned) step += cost.misaligned_row * tile.rows;
    if (!shape->b_in_vectors) step += cost.misaligned_col * tile.cols;
    double job = block->job + mki_steps_of(shape, tile) * step;
    if (in_cluster) job += cost.cluster + cost.piece * tile.pieces;
    if (shape->transposed || shape->cols % 4 != 0) job += cost.scattered_col * (double)mki_min(shape->cols, tile.cols);
    double jobs = mki_jobs_of(shape, tile) * (in_cluster ? mki_cluster_crowding(tile.pieces) : 1);
    mki_load load = {jobs, block->resident, job, block->resident > 1 ? cost.sharing * job : 0,
                     cost.bytes * shape->bytes};
    return cost.start / facts->clock_mhz + mki_kernel_us(load, facts);
}

/* A block of a cluster does one job, so they must all fit at once. */
static bool suits_a_cluster(const mki_staged_shape *shape, mki_tile_choice tile, int blocks) {
    double steps = mki_steps_of(shape, tile);
    return tile.pieces <= MKI_LARGEST_CLUSTER && steps >= 2 &&
           (tile.pieces - 1) * steps * tile.depth < (double)shape->depth &&
           mki_jobs_of(shape, tile) * mki_cluster_crowding(tile.pieces) <= blocks;
}

static void consider(const mki_staged_shape *shape, const mki_gpu_terms *terms, const block_shape *block,
                     mki_gpu_plan *plan) {
    const mki_gpu_facts *facts = terms->facts;
    const mki_tile_choice whole = {.rows = block->rows, .cols = block->cols, .depth = MKI_FUSED_STEP, .pieces = 1};
    mki_tile_choice tile = whole;
    do {
        mki_consider(shape, terms, tile, false, estimate(shape, block, tile, tile.pieces > 1, facts), plan);
        tile.pieces *= 2;
    } while (suits_a_cluster(shape, tile, block->resident * facts->multiprocessors));
    for (int waves = 1; waves <= 3; waves++) {
        tile.pieces = mki_pieces_to_fill(shape, whole, waves * facts->multiprocessors, 2);
        if (tile.pieces > 1) mki_consider(shape, terms, tile, true, estimate(shape, block, tile, false, facts), plan);
    }
}

/* For tests: a letter for the shape of block, and a digit for the size of cluster. */
static bool offer_forced(const mki_staged_shape *shape, const mki_gpu_terms *terms, const char *choice,
                         mki_gpu_plan *plan) {
    const block_shape *block = &shapes[choice[0] - 'a'];
    mki_tile_choice tile = {
        .rows = block->rows, .cols = block->cols, .depth = MKI_FUSED_STEP, .pieces = choice[1] - '0'};
    if (tile.pieces > 1 && !suits_a_cluster(shape, tile, INT32_MAX)) return false;
    mki_consider(shape, terms, tile, false, estimate(shape, block, tile, tile.pieces > 1, terms->facts), plan);
    return plan->microseconds < INFINITY;
}

bool mki_offer_fused(const mki_gemm *product, const mki_gpu_terms *terms, mki_gpu_plan *plan) {
    mki_staged_shape shape;
    if (terms->facts->block_pairs == 0 || product->c.dtype != MK_F32 || terms->plain ||
        product->a.cols < MKI_FUSED_LEAST_DEPTH || !mki_shape_for_staging(product, true, &shape))
        return false;
    const char *forced = terms->forced_route ? strstr(terms->forced_route, "fused:") : NULL;
    if (forced) return offer_forced(&shape, terms, forced + strlen("fused:"), plan);
    for (size_t i = shape.cols > 64 ? 0 : shape.rows > 64 ? 1 : 2; i < sizeof shapes / sizeof *shapes; i++)
        consider(&shape, terms, &shapes[i], plan);
    return plan->microseconds < INFINITY;
}
