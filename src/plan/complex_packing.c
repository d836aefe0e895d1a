#include "plan/complex_packing.h"

#include "core/arithmetic.h"
#include "core/view.h"
#include "plan/arena.h"
#include "plan/estimate.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { SMALLEST_SIDE = 32, LONG_ROW = 32, FEWEST_INTERLEAVED_LINES = 64 };

/* Measured on an H100. */
static const double launch_us = 2.5;

/* A row-major matrix in the workspace. Long rows start on 16 bytes, which the real kernels read fastest. */
static mk_matrix take_matrix(mki_arena *space, mk_matrix like, mk_dtype dtype, int64_t rows, int64_t cols) {
    int64_t size = (int64_t)mk_dtype_size(dtype), pitch = cols < LONG_ROW ? cols : mki_round_up(cols, 16 / size);
    bool is_batch = like.batch > 1 && like.batch_stride != 0;
    void *data = mki_take(space, (is_batch ? like.batch : 1) * rows * pitch, (size_t)size);
    return (mk_matrix){data,  rows,       cols, like.batch, rows > 1 ? pitch : 0, cols > 1, is_batch ? rows * pitch : 0,
                       dtype, like.device};
}

static bool has_contiguous_rows(mk_matrix matrix) {
    return matrix.col_stride == 1 || matrix.cols == 1;
}

/* The real view of contiguous complex rows. */
static mk_matrix parts_of(mk_matrix matrix) {
    matrix.dtype = mki_real_dtype(matrix.dtype);
    matrix.cols *= 2;
    matrix.col_stride = 1;
    matrix.row_stride *= 2;
    matrix.batch_stride *= 2;
    return matrix;
}

static bool can_be_interleaved(mk_matrix from) {
    return !has_contiguous_rows(from) && from.row_stride == 1 && from.rows >= FEWEST_INTERLEAVED_LINES;
}

static mk_matrix pair_along_rows(mki_arena *space, mk_matrix from, bool interleaved, mki_packed_operand *operand) {
    if (has_contiguous_rows(from) || interleaved) {
        mk_matrix parts = parts_of(from);
        if (interleaved) parts.col_stride = 2 * from.col_stride;
        return parts;
    }
    *operand = (mki_packed_operand){MKI_COPIED, from, take_matrix(space, from, from.dtype, from.rows, from.cols), 0, 0};
    return parts_of(operand->to);
}

/* The expansion keeps the operand's order, so that reads and writes both run along memory. */
static mk_matrix expand(mki_arena *space, mk_matrix from, bool conjugate, bool conjugate_other,
                        mki_packed_operand *operand) {
    bool by_cols = from.cols == 1 || (from.rows > 1 && mki_abs(from.row_stride) < mki_abs(from.col_stride));
    mk_matrix runs = by_cols ? mk_transposed(from) : from;
    mk_matrix to = take_matrix(space, from, mki_real_dtype(from.dtype), 2 * runs.rows, 2 * runs.cols);
    *operand = (mki_packed_operand){MKI_EXPANDED, from, by_cols ? mk_transposed(to) : to, conjugate, conjugate_other};
    return operand->to;
}

static bool can_write_c_itself(const mki_gemm *block) {
    const mk_matrix *bias = &block->bias;
    bool bias_fits = !bias->data || (has_contiguous_rows(*bias) && bias->row_stride == 0);
    return block->alpha_imag == 0 && block->beta_imag == 0 && has_contiguous_rows(block->c) && bias_fits;
}

static mki_complex_work lay_out_as(bool expands_b, bool interleaves, const mki_gemm *block, void *workspace) {
    mki_arena space = mki_open_arena(workspace);
    mki_complex_work work = {.real = {.alpha = 1}};
    mki_gemm *real = &work.real;
    bool conjugate_a = block->conjugate_a, conjugate_b = block->conjugate_b;
    mk_matrix paired = expands_b ? block->a : mk_transposed(block->b);
    bool interleaved = interleaves && can_be_interleaved(paired);
    if (expands_b) {
        real->a = pair_along_rows(&space, paired, interleaved, &work.a);
        real->b = expand(&space, block->b, conjugate_b, conjugate_a, &work.b);
    } else {
        real->a = mk_transposed(expand(&space, mk_transposed(block->a), conjugate_a, conjugate_b, &work.a));
        real->b = mk_transposed(pair_along_rows(&space, paired, interleaved, &work.b));
    }
    work.needs_finishing = !expands_b || !can_write_c_itself(block);
    if (work.needs_finishing) {
        real->c = take_matrix(&space, block->c, real->a.dtype, real->a.rows, real->b.cols);
    } else {
        real->alpha = block->alpha;
        real->beta = block->beta;
        real->c = parts_of(block->c);
        if (block->bias.data) real->bias = parts_of(block->bias);
    }
    work.sums = real->c;
    if (interleaved && !expands_b) mki_transpose_gemm(real);
    real->a_is_interleaved = interleaved;
    work.bytes = mki_arena_bytes(&space);
    return work;
}

mki_complex_work mki_lay_out_packed(const mki_gemm *block, bool interleaves, void *workspace) {
    mki_complex_work expanding_a = lay_out_as(false, interleaves, block, workspace),
                     expanding_b = lay_out_as(true, interleaves, block, workspace);
    return expanding_a.bytes < expanding_b.bytes ? expanding_a : expanding_b;
}

mki_gpu_terms mki_terms_after_packing(const mki_gpu_terms *terms, const mki_complex_work *work) {
    mki_gpu_terms left = *terms;
    left.workspace_limit -= work->bytes;
    return left;
}

static int count_passes(const mki_complex_work *work) {
    return (work->a.packing != MKI_IN_PLACE) + (work->b.packing != MKI_IN_PLACE) + work->needs_finishing;
}

static mki_complex_work first_block(const mki_gemm *product, const mki_gpu_plan *plan) {
    mki_gemm block = mki_gpu_block_at(product, plan, 0);
    return mki_lay_out_packed(&block, plan->interleaves, NULL);
}

/* Halves the batch, or else the side that saves more packing. */
static bool halve_block(const mki_gemm *product, mki_gpu_plan *plan) {
    if (plan->block_batch > 1) {
        plan->block_batch = mki_ceil_div(plan->block_batch, 2);
        return true;
    }
    mki_gpu_plan shorter = *plan, narrower = *plan;
    shorter.block_rows = mki_round_up(mki_ceil_div(plan->block_rows, 2), SMALLEST_SIDE);
    narrower.block_cols = mki_round_up(mki_ceil_div(plan->block_cols, 2), SMALLEST_SIDE);
    size_t shorter_bytes = plan->block_rows > SMALLEST_SIDE ? first_block(product, &shorter).bytes : SIZE_MAX;
    size_t narrower_bytes = plan->block_cols > SMALLEST_SIDE ? first_block(product, &narrower).bytes : SIZE_MAX;
    if (shorter_bytes == SIZE_MAX && narrower_bytes == SIZE_MAX) return false;
    *plan = shorter_bytes < narrower_bytes ? shorter : narrower;
    return true;
}

/* No later block packs more than the first, and each plans its real product in what is left. */
static void price(const mki_gemm *product, const mki_gpu_terms *terms, const mki_complex_work *work,
                  mki_gpu_plan *plan) {
    mki_gpu_terms left = mki_terms_after_packing(terms, work);
    mki_gpu_plan real = mki_plan_gpu_gemm(&work->real, &left);
    double packing_us = count_passes(work) * launch_us + 2 * (double)work->bytes / terms->facts->bytes_per_us;
    double host_us = (count_passes(work) + 1) * MKI_LAUNCH_US + MKI_WORKSPACE_US;
    plan->microseconds = (double)mki_count_blocks(product, plan) * fmax(packing_us + real.microseconds, host_us);
    plan->real_route = real.route;
    plan->workspace_bytes = work->bytes + real.workspace_bytes;
}

/* Whether doubled sizes, and sums of them, stay within 64 bits. Only strides of zero allow an operand that fails. */
static bool is_modest(mk_matrix matrix) {
    return (double)matrix.rows * (double)matrix.cols * (double)matrix.batch < (double)MKI_MOST_BYTES / 256;
}

/* Packs so little that it never needs blocks. */
static void consider_interleaving(const mki_gemm *product, const mki_gpu_terms *terms, mki_gpu_plan whole,
                                  mki_gpu_plan *best) {
    whole.interleaves = true;
    mki_complex_work work = first_block(product, &whole);
    if (!work.real.a_is_interleaved || work.bytes > terms->workspace_limit) return;
    price(product, terms, &work, &whole);
    bool is_forced = terms->forced_route && strcmp(terms->forced_route, mki_route_name(MKI_ROUTE_STREAM)) == 0;
    if (is_forced ? isfinite(whole.microseconds) : !terms->forced_route && whole.microseconds < best->microseconds)
        *best = whole;
}

bool mki_offer_packed(const mki_gemm *product, const mki_gpu_terms *terms, mki_gpu_plan *plan) {
    if (product->a.cols == 0 || !is_modest(product->a) || !is_modest(product->b) || !is_modest(product->c))
        return false;
    const mki_gpu_plan whole = *plan;
    mki_gpu_plan blocks = whole;
    plan->microseconds = INFINITY;
    do {
        mki_complex_work work = first_block(product, &blocks);
        if (work.bytes > terms->workspace_limit) continue;
        price(product, terms, &work, &blocks);
        if (blocks.microseconds < plan->microseconds) *plan = blocks;
        if (work.bytes <= terms->workspace_limit / 8) break; /* smaller blocks would leave little more for the rest */
    } while (halve_block(product, &blocks));
    consider_interleaving(product, terms, whole, plan);
    return isfinite(plan->microseconds);
}

void mki_describe_packed(const mki_gemm *block, const mki_gpu_plan *plan, const mki_gpu_facts *facts, char *text,
                         size_t capacity) {
    (void)facts;
    mki_complex_work work = mki_lay_out_packed(block, plan->interleaves, NULL);
    int passes = count_passes(&work);
    (void)snprintf(text, capacity,
                   "a real %" PRId64 "x%" PRId64 "x%" PRId64
                   " product by the %s route, and %d pass%s to pack or finish",
                   work.real.c.rows, work.real.c.cols, work.real.a.cols, mki_route_name(plan->real_route), passes,
                   passes == 1 ? "" : "es");
}
