#include "plan/complex_route.h"

#include "core/arithmetic.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

enum { WARP = 32, CACHE_LINE = 128 };

/* Measured on an H100. */
static const double launch_us = 2.5, latency_cycles_per_term = 75, cycles_per_warp = 130;
static const double cycles_per_term_and_byte = 0.8, cached_bytes = 25e6;

/* The cache lines that a warp touches when it reads a patch of an operand. Each takes a cycle. */
static double lines_touched(mk_matrix operand, int64_t rows, int64_t cols) {
    double size = (double)mk_dtype_size(operand.dtype);
    double across = fmin((double)cols, ceil((double)cols * (double)mki_abs(operand.col_stride) * size / CACHE_LINE));
    double down = fmin((double)rows, ceil((double)rows * (double)mki_abs(operand.row_stride) * size / CACHE_LINE));
    return fmax(across, 1) * fmax(down, 1);
}

static double cycles_with(int lanes, const mki_gemm *product, const mki_gpu_facts *facts) {
    const mk_matrix *c = &product->c;
    int64_t cols = mki_min(WARP / lanes, c->cols), rows = mki_min(WARP / lanes / cols, c->rows);
    int64_t matrices = mki_min(WARP / lanes / cols / rows, c->batch);
    double lines = (double)matrices * (lines_touched(product->a, rows, lanes) + lines_touched(product->b, lanes, cols));
    double terms = (double)mki_ceil_div(product->a.cols, lanes);
    double warps = (double)(c->batch * c->rows * c->cols) * lanes / WARP / facts->multiprocessors;
    double term_cycles = fmax(lines, cycles_per_term_and_byte * (double)mk_dtype_size(c->dtype));
    /* The kernel loads fewer terms at once the wider they are, and waits longer for those beyond the cache. */
    double size = (double)mk_dtype_size(c->dtype);
    double bytes = (double)c->batch * (double)(c->rows + c->cols) * (double)product->a.cols * size;
    double latency = latency_cycles_per_term * size / 8 * (bytes > cached_bytes ? 2 : 1);
    return terms * latency + warps * (cycles_per_warp + terms * term_cycles);
}

int mki_lanes_per_element(const mki_gemm *product, const mki_gpu_facts *facts) {
    int best = 1;
    double least = cycles_with(best, product, facts);
    for (int lanes = 2; lanes <= WARP; lanes *= 2) {
        double cycles = cycles_with(lanes, product, facts);
        if (cycles >= least) continue;
        least = cycles;
        best = lanes;
    }
    return best;
}

/* Each row of c reads all of b, and reads it from memory if the cache cannot hold it. */
static double rereading_us(const mki_gemm *product, const mki_gpu_facts *facts) {
    double bytes = (double)product->b.rows * (double)product->b.cols * (double)mk_dtype_size(product->b.dtype);
    return bytes > cached_bytes ? bytes * (double)(product->c.rows * product->c.batch) / facts->bytes_per_us : 0;
}

bool mki_offer_complex(const mki_gemm *product, const mki_gpu_terms *terms, mki_gpu_plan *plan) {
    const mki_gpu_facts *facts = terms->facts;
    double cycles = cycles_with(mki_lanes_per_element(product, facts), product, facts);
    /* Forcing a real route forces the packing that leads to it. */
    plan->microseconds =
        terms->forced_route ? DBL_MAX : launch_us + fmax(cycles / facts->clock_mhz, rereading_us(product, facts));
    return true;
}

void mki_describe_complex(const mki_gemm *block, const mki_gpu_plan *plan, const mki_gpu_facts *facts, char *text,
                          size_t capacity) {
    (void)plan;
    int lanes = mki_lanes_per_element(block, facts);
    (void)snprintf(text, capacity, "complex multiply-adds, %d thread%s an element, in 1 launch", lanes,
                   lanes == 1 ? "" : "s");
}
