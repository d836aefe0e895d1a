#include "plan/staged_route.h"

#include "plan/arena.h"

#include <stdio.h>

enum { MOST_ELEMENTS_IN_PIECES = 1 << 27 };

/* An interleaved a is staged as the real matrix that it is in memory. */
static mk_matrix a_as_it_lies(const mki_gemm *product) {
    mk_matrix a = product->a;
    if (!product->a_is_interleaved) return a;
    a.rows *= 2, a.cols /= 2, a.row_stride = 1;
    return a;
}

bool mki_shape_for_staging(const mki_gemm *product, bool longer_side_first, mki_staged_shape *shape) {
    if (product->a.cols == 0 || product->a.cols > MKI_MOST_DEPTH) return false;
    bool transposed = longer_side_first && !product->a_is_interleaved && product->c.cols > product->c.rows;
    mk_matrix b_transposed = mk_transposed(product->b);
    const mk_matrix *a = transposed ? &b_transposed : &product->a, *b = transposed ? &product->a : &b_transposed;
    int size = (int)mk_dtype_size(a->dtype);
    mk_matrix lying = transposed ? b_transposed : a_as_it_lies(product);
    mki_staging staged_a = mki_plan_staging(&lying, size, 16, 16), staged_b = mki_plan_staging(b, size, 16, 16);
    double rows = (double)a->rows, cols = (double)b->rows, batch = (double)a->batch;
    double lines = rows * (a->batch_stride ? batch : 1) + cols * (b->batch_stride ? batch : 1);
    double elements = lines * (double)a->cols + rows * cols * batch * (product->beta != 0 ? 2 : 1);
    *shape = (mki_staged_shape){.rows = a->rows,
                                .cols = b->rows,
                                .depth = a->cols,
                                .batch = a->batch,
                                .element_bytes = size,
                                .a_along_k = staged_a.along_k,
                                .a_is_aligned = staged_a.in_vectors,
                                .a_in_vectors = mki_allow_shifts(&lying, staged_a).in_vectors,
                                .b_in_vectors = staged_b.in_vectors,
                                .bytes = elements * size,
                                .transposed = transposed};
    return true;
}

int mki_pieces_to_fill(const mki_staged_shape *shape, mki_tile_choice uncut, int jobs, int least_steps) {
    double steps = mki_steps_of(shape, uncut);
    double pieces = mki_floor(mki_lesser(jobs / mki_jobs_of(shape, uncut), steps / least_steps));
    return pieces <= 1 ? 1 : (int)mki_ceil(steps / mki_ceil(steps / pieces));
}

void mki_consider(const mki_staged_shape *shape, const mki_gpu_terms *terms, mki_tile_choice tile, bool keeps_pieces,
                  double kernel_us, mki_gpu_plan *plan) {
    size_t bytes = 0;
    double host_us = MKI_LAUNCH_US;
    if (keeps_pieces) {
        int64_t elements = shape->rows * shape->cols * shape->batch;
        if (elements >= MOST_ELEMENTS_IN_PIECES) return;
        bytes = (size_t)(elements * shape->element_bytes) * (size_t)tile.pieces + MKI_ARENA_ALIGNMENT;
        kernel_us += 2 + 1.6 * (double)bytes / terms->facts->bytes_per_us;
        host_us += MKI_LAUNCH_US + MKI_WORKSPACE_US;
    }
    double microseconds = mki_greater(kernel_us, host_us);
    if (microseconds >= plan->microseconds || bytes > terms->workspace_limit || mki_jobs_of(shape, tile) > INT32_MAX)
        return;
    plan->microseconds = microseconds;
    plan->workspace_bytes = bytes;
    plan->tile = tile;
    plan->tile.transposed = shape->transposed;
}

mk_matrix mki_pieces_view(const mki_gemm *product, int pieces, void *workspace) {
    const mk_matrix *c = &product->c;
    void *aligned = (void *)mki_open_arena(workspace).start;
    return mk_batched(mk_row_major(aligned, c->dtype, c->device, c->rows, c->cols), c->batch * pieces,
                      c->rows * c->cols);
}

static mki_staging stage_for(const mk_matrix *operand, int tile_lines, bool whole_tiles, int depth) {
    int64_t lines = whole_tiles ? tile_lines : INT64_C(1) << mki_ceil_log2(mki_min(operand->rows, tile_lines));
    return mki_plan_staging(operand, (int)mk_dtype_size(operand->dtype), (int)lines, depth);
}

void mki_lay_out_staged(const mki_gemm *product, const mki_gpu_plan *plan, bool whole_tiles, void *workspace,
                        mki_staged_work *work) {
    *work = (mki_staged_work){.a = a_as_it_lies(product),
                              .b = mk_transposed(product->b),
                              .c = product->c,
                              .bias = product->bias,
                              .alpha = product->alpha,
                              .beta = product->beta,
                              .tile_rows = plan->tile.rows,
                              .tile_cols = plan->tile.cols,
                              .pieces = (uint32_t)plan->tile.pieces,
                              .interleaved = product->a_is_interleaved,
                              .keeps_pieces = plan->workspace_bytes > 0};
    if (work->keeps_pieces) {
        work->c = mki_pieces_view(product, plan->tile.pieces, workspace);
        work->bias.data = NULL;
        work->alpha = 1;
        work->beta = 0;
    }
    if (plan->tile.transposed) {
        work->a = work->b;
        work->b = product->a;
        work->c = mk_transposed(work->c);
        work->bias = mk_transposed(work->bias);
    }
    work->staged_a =
        stage_for(&work->a, plan->tile.rows << work->interleaved, whole_tiles, plan->tile.depth >> work->interleaved);
    if (work->interleaved) work->staged_a = mki_double_padding(work->staged_a);
    if (plan->route == MKI_ROUTE_STREAM || plan->route == MKI_ROUTE_FUSED)
        work->staged_a = mki_allow_shifts(&work->a, work->staged_a);
    work->staged_b = stage_for(&work->b, plan->tile.cols, whole_tiles, plan->tile.depth);
    work->row_tiles = (uint32_t)mki_ceil_shift(work->c.rows, mki_ceil_log2(plan->tile.rows));
    work->col_tiles = (uint32_t)mki_ceil_shift(work->c.cols, mki_ceil_log2(plan->tile.cols));
    work->by_row_tiles = mki_reciprocal_of(work->row_tiles);
    work->by_col_tiles = mki_reciprocal_of(work->col_tiles);
    work->by_pieces = mki_reciprocal_of(work->pieces);
    work->jobs = work->row_tiles * work->col_tiles * work->pieces * (uint32_t)product->c.batch;
    work->steps = (int)mki_ceil_div(mki_ceil_shift(work->b.cols, mki_ceil_log2(plan->tile.depth)), work->pieces);
}

void mki_describe_staged(const mki_gemm *product, const mki_gpu_plan *plan, const mki_gpu_facts *facts, char *text,
                         size_t capacity) {
    (void)facts;
    const char *arithmetic = plan->route == MKI_ROUTE_FUSED    ? "as three TF32 products on tensor cores"
                             : plan->route == MKI_ROUTE_STREAM ? "in FP64 on tensor cores"
                                                               : "by multiply-adds";
    mki_staged_work work;
    mki_lay_out_staged(product, plan, false, NULL, &work);
    char pieces[48] = "";
    if (work.pieces > 1) (void)snprintf(pieces, sizeof pieces, ", each in %u pieces of k", work.pieces);
    (void)snprintf(text, capacity, "%u tiles of %dx%d %s%s, in %s", work.jobs / work.pieces,
                   plan->tile.transposed ? work.tile_cols : work.tile_rows,
                   plan->tile.transposed ? work.tile_rows : work.tile_cols, arithmetic, pieces,
                   work.keeps_pieces ? "2 launches" : "1 launch");
}
