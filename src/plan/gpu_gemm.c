#include "plan/gpu_gemm.h"

#include "core/arithmetic.h"
#include "plan/complex_packing.h"
#include "plan/complex_route.h"
#include "plan/fused_route.h"
#include "plan/plain_route.h"
#include "plan/residue_route.h"
#include "plan/shallow_route.h"
#include "plan/split_route.h"
#include "plan/stream_route.h"
#include "plan/tensor64_route.h"
#include "plan/tiny_route.h"
#include "plan/vector_route.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const struct {
    const char *name;
    bool (*offer)(const mki_gemm *product, const mki_gpu_terms *terms, mki_gpu_plan *plan);
    void (*describe)(const mki_gemm *block, const mki_gpu_plan *plan, const mki_gpu_facts *facts, char *text,
                     size_t capacity);
    double least_us; /* no offer is quicker, so a small product need not ask */
} routes[MKI_ROUTE_COUNT] = {
    [MKI_ROUTE_TINY] = {"tiny", mki_offer_tiny, mki_describe_tiny, MKI_LAUNCH_US},
    [MKI_ROUTE_VECTOR] = {"vector", mki_offer_vector, mki_describe_staged, MKI_QUICK_ENOUGH_US},
    [MKI_ROUTE_SHALLOW] = {"shallow", mki_offer_shallow, mki_describe_staged, MKI_QUICK_ENOUGH_US},
    [MKI_ROUTE_STREAM] = {"stream", mki_offer_stream, mki_describe_staged, MKI_QUICK_ENOUGH_US},
    [MKI_ROUTE_FUSED] = {"fused", mki_offer_fused, mki_describe_staged, 5.5},
    [MKI_ROUTE_PLAIN] = {"plain", mki_offer_plain, mki_describe_plain, 5},
    [MKI_ROUTE_SPLIT] = {"split", mki_offer_split, mki_describe_split, 13},
    [MKI_ROUTE_RESIDUE] = {"residue", mki_offer_residue, mki_describe_residue, 30},
    [MKI_ROUTE_TENSOR64] = {"tensor64", mki_offer_tensor64, mki_describe_tensor64, 4.5},
    [MKI_ROUTE_COMPLEX] = {"complex", mki_offer_complex, mki_describe_complex, 0},
    [MKI_ROUTE_PACKED] = {"packed", mki_offer_packed, mki_describe_packed, 0},
};

const char *mki_route_name(mki_gpu_route route) {
    return routes[route].name;
}

static bool is_forced(const mki_gpu_terms *terms, const char *name) {
    return terms->forced_route && strncmp(terms->forced_route, name, strlen(name)) == 0;
}

/* The routes' estimates take FP64 to run at half the FP32 rate. */
static double slow_fp64_us(const mki_gemm *product, mki_gpu_route route) {
    const double multiply_adds_per_us = 5e5;
    const mk_matrix *c = &product->c;
    if (route != MKI_ROUTE_STREAM && (c->dtype != MK_F64 || route == MKI_ROUTE_RESIDUE)) return 0;
    return (double)c->batch * (double)c->rows * (double)c->cols * (double)product->a.cols / multiply_adds_per_us;
}

mki_gpu_plan mki_plan_gpu_gemm(const mki_gemm *product, const mki_gpu_terms *terms) {
    const mki_gpu_plan whole = {.microseconds = INFINITY,
                                .block_rows = product->c.rows,
                                .block_cols = product->c.cols,
                                .block_batch = product->c.batch};
    mki_gpu_plan best = whole; /* the plain and complex routes never decline */
    for (mki_gpu_route route = 0; route < MKI_ROUTE_COUNT; route++) {
        if ((route >= MKI_ROUTE_COMPLEX) != mki_is_complex(product->c.dtype)) continue;
        if (product->a_is_interleaved && route != MKI_ROUTE_STREAM) continue;
        if (best.microseconds <= routes[route].least_us && !terms->forced_route) continue;
        mki_gpu_plan offer = whole;
        offer.route = route;
        if (!routes[route].offer(product, terms, &offer)) continue;
        if (terms->facts->slow_fp64) offer.microseconds += slow_fp64_us(product, route);
        if (is_forced(terms, routes[route].name)) return offer;
        if (offer.microseconds < best.microseconds) best = offer;
    }
    return best;
}

void mki_describe_gpu_plan(const mki_gemm *product, const mki_gpu_terms *terms, mk_plan_info *info) {
    mki_gpu_plan plan = mki_plan_gpu_gemm(product, terms);
    info->workspace_bytes = plan.workspace_bytes;
    info->seconds = 1e-6 * plan.microseconds;
    (void)snprintf(info->route, sizeof info->route, "%s", routes[plan.route].name);
    int64_t blocks = mki_count_blocks(product, &plan);
    size_t used = 0, capacity = sizeof info->description;
    if (blocks > 1) used = (size_t)snprintf(info->description, capacity, "%" PRId64 " blocks, each ", blocks);
    mki_gemm block = mki_gpu_block_at(product, &plan, 0);
    routes[plan.route].describe(&block, &plan, terms->facts, info->description + used, capacity - used);
}

int64_t mki_count_blocks(const mki_gemm *product, const mki_gpu_plan *plan) {
    return mki_ceil_div(product->c.batch, plan->block_batch) * mki_ceil_div(product->c.rows, plan->block_rows) *
           mki_ceil_div(product->c.cols, plan->block_cols);
}

mki_gemm mki_gpu_block_at(const mki_gemm *product, const mki_gpu_plan *plan, int64_t index) {
    const mk_matrix *c = &product->c;
    int64_t across = mki_ceil_div(c->cols, plan->block_cols), down = mki_ceil_div(c->rows, plan->block_rows);
    int64_t col = index % across * plan->block_cols, cols = mki_min(plan->block_cols, c->cols - col);
    int64_t row = index / across % down * plan->block_rows, rows = mki_min(plan->block_rows, c->rows - row);
    int64_t first = index / across / down * plan->block_batch, batch = mki_min(plan->block_batch, c->batch - first);
    return mki_slice_gemm(product, (mki_gemm_part){row, rows, col, cols, first, batch});
}
