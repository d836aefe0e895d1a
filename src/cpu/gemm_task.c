#include "cpu/gemm_task.h"

typedef struct {
    mki_range batch, rows, cols;
} window;

/* Up to `count` indices from `begin` on, short of `end`. */
static inline mki_range span(int64_t begin, int64_t count, int64_t end) {
    return (mki_range){begin, mki_min(begin + count, end)};
}

static inline int64_t length_of(mki_range range) {
    return range.end - range.begin;
}

static inline mk_matrix block(const mki_cpu_job *job, const mk_matrix *view, window part) {
    int64_t at =
        part.batch.begin * view->batch_stride + part.rows.begin * view->row_stride + part.cols.begin * view->col_stride;
    return (mk_matrix){view->data ? (char *)view->data + at * job->element_bytes : NULL,
                       length_of(part.rows),
                       length_of(part.cols),
                       length_of(part.batch),
                       view->row_stride,
                       view->col_stride,
                       view->batch_stride,
                       view->dtype,
                       MK_CPU};
}

/* A complex block with contiguous rows is a real one of twice the columns. */
static inline mk_matrix as_real(mk_matrix view) {
    if (!mki_is_complex(view.dtype)) return view;
    view.cols *= 2;
    view.row_stride *= 2;
    view.batch_stride *= 2;
    view.dtype = mki_real_dtype(view.dtype);
    return view;
}

/* ---- Packing ---- */

static int64_t parts_of(const mk_matrix *view) {
    return mki_is_complex(view->dtype) ? 2 : 1;
}

/* A broadcast operand is packed once. Returns the real numbers between packed matrices. */
static int64_t pack(const mki_cpu_job *job, mk_matrix *from, mki_packing *to, int64_t matrix_size) {
    if (from->batch_stride == 0) from->batch = 1;
    to->batch_stride = from->batch_stride == 0 ? 0 : matrix_size * parts_of(from);
    job->kernels->pack(from, to);
    return to->batch_stride;
}

static void take_a(const mki_cpu_job *job, window part, void *workspace, mki_cpu_step *step) {
    const mki_cpu_plan *plan = &job->plan;
    mk_matrix a = block(job, &job->product->a, part);
    step->a = as_real(a);
    if (a.cols == 1) step->a.col_stride = 1;
    if (!plan->method.pack_a) return;
    mki_packing to = {(char *)workspace + plan->packed_a_offset, plan->line_stride * parts_of(&a),
                      job->kernels->tile_cols};
    step->a.batch_stride = pack(job, &a, &to, plan->packed_a_size);
    step->a.data = to.data;
    step->a.row_stride = to.row_stride;
    step->a.col_stride = 1;
}

/* The complex number x + yi of b becomes the real block (x y; -y x), by which a's pairs are multiplied as they lie.
 * Conjugating b negates y, and conjugating a negates the second row. Dots pack the block's transpose. */
static void expand_complex(const mki_gemm *product, bool dots, mki_packing *to) {
    int a_sign = product->conjugate_a ? -1 : 1, b_sign = product->conjugate_b ? -1 : 1;
    to->signs[dots] = b_sign;
    to->signs[!dots] = -a_sign * b_sign;
    to->signs[2] = a_sign;
    to->twin = to->row_stride;
    to->row_stride *= 2;
}

static void take_b(const mki_cpu_job *job, window part, char *workspace, mki_cpu_step *step) {
    const mki_cpu_plan *plan = &job->plan;
    mk_matrix b = step->b = block(job, &job->product->b, part);
    step->panel_stride = job->kernels->tile_cols;
    if (!plan->method.pack_b) return;
    int64_t parts = parts_of(&b), stride = parts * (plan->method.dots ? plan->line_stride : plan->panel_cols);
    if (plan->method.dots)
        mki_swap_axes(&b);
    else
        step->panel_stride = parts * b.rows * stride;
    mki_packing to = {workspace, stride, step->panel_stride};
    if (parts == 2) expand_complex(job->product, plan->method.dots, &to);
    step->b.batch_stride = pack(job, &b, &to, plan->packed_b_size);
    step->b.data = workspace;
    step->b.row_stride = plan->method.dots ? 1 : stride;
    step->b.col_stride = plan->method.dots ? stride : 1;
}

/* ---- Without a plan ---- */

void mki_take_cpu_short_cut(const mki_cpu_kernels *kernels, const mki_gemm *product, mki_cpu_short_cut way) {
    _Alignas(MKI_SHORT_CUT_ALIGNMENT) char packed[MKI_SHORT_CUT_BYTES];
    mki_cpu_step step; /* an initialiser would clear it all first, which takes as long as a tiny product */
    step.a = way.transposed ? product->b : product->a;
    step.b = way.transposed ? product->a : product->b;
    step.c = product->c;
    step.bias = product->bias;
    if (way.transposed) {
        mki_swap_axes(&step.a);
        mki_swap_axes(&step.b);
        mki_swap_axes(&step.c);
    }
    step.alpha = product->alpha;
    step.beta = product->beta;
    step.panel_stride = kernels->tile_cols;
    step.packed_b = step.distant_a = step.distant_b = step.distant_c = false;
    step.upcoming.rows = 0;
    step.streams = NULL;
    if (way.packed_cols > 0) {
        mki_packing to = {packed, way.packed_cols, kernels->tile_cols};
        if (mki_is_complex(step.c.dtype)) {
            expand_complex(product, false, &to);
            step.a = as_real(step.a);
            step.a.col_stride = 1;
            step.c = as_real(step.c);
        }
        kernels->pack(&step.b, &to);
        step.b.data = packed;
        step.b.row_stride = way.packed_cols;
    }
    (way.dots ? kernels->multiply_dots : kernels->multiply_tiles)(&step);
}

/* ---- Tasks ---- */

/* The strip of b after this one: further right, or the first of the next step, or nothing. */
static mk_matrix upcoming_strip(const mki_cpu_job *job, window strip, mki_range cols, int64_t end_of_terms) {
    const mki_cpu_plan *plan = &job->plan;
    bool wraps = strip.cols.end == cols.end;
    if (wraps) strip.rows = span(strip.rows.end, plan->depth, end_of_terms);
    if (length_of(strip.rows) == 0) return (mk_matrix){0};
    strip.cols = span(wraps ? cols.begin : strip.cols.end, plan->strip_cols, cols.end);
    return block(job, &job->product->b, strip);
}

/* The matrices from `first` on. A processor's own prefetching does not see a stream in the way that tiles cross them.
 */
static const mki_stream *find_streams(const mki_cpu_job *job, int64_t first, mki_stream *streams) {
    const mk_matrix *views[] = {&job->product->a, &job->product->b, &job->product->c};
    for (int which = 0; which < 3; which++) {
        const mk_matrix *view = views[which];
        int64_t bytes = view->batch_stride * job->element_bytes;
        bool is_dense = view->batch_stride > 0 && view->batch_stride <= 2 * view->rows * view->cols;
        streams[which] = (mki_stream){(uintptr_t)view->data + (uintptr_t)(first * bytes),
                                      is_dense ? mki_ceil_div(bytes, job->plan.streamed_tiles) : 0};
    }
    return streams;
}

/* Multiplies the terms for one window of c into `target`: that window, or the place of its staged sums. */
static void multiply_window(const mki_cpu_job *job, window part, mki_range terms, const mk_matrix *target,
                            char *workspace) {
    const mki_gemm *product = job->product;
    const mki_cpu_plan *plan = &job->plan;
    const mki_cpu_kernels *kernels = job->kernels;
    bool staged = plan->method.staged;
    mki_cpu_step step;
    step.alpha = staged ? 1 : product->alpha;
    step.beta = staged ? 0 : product->beta;
    mki_stream streams[3];
    step.streams = plan->streamed_tiles > 0 ? find_streams(job, part.batch.end, streams) : NULL;
    step.packed_b = plan->method.pack_b;
    step.distant_a = plan->distant_a;
    step.distant_b = plan->distant_b;
    step.distant_c = plan->distant_c;
    step.bias = step.upcoming = (mk_matrix){0};
    for (int64_t l = terms.begin; l < terms.end; l += plan->depth, step.beta = 1, step.bias.data = NULL) {
        mki_range depth = span(l, plan->depth, terms.end);
        take_a(job, (window){part.batch, part.rows, depth}, workspace, &step);
        for (int64_t j = part.cols.begin; j < part.cols.end; j += plan->strip_cols) {
            window strip = {part.batch, depth, span(j, plan->strip_cols, part.cols.end)};
            take_b(job, strip, workspace, &step);
            if (plan->distant_b) step.upcoming = upcoming_strip(job, strip, part.cols, terms.end);
            mki_range columns = span(j - part.cols.begin, plan->strip_cols, target->cols);
            step.c = as_real(block(job, target, (window){{0, target->batch}, {0, target->rows}, columns}));
            if (product->bias.data && !staged && l == 0)
                step.bias = as_real(block(job, &product->bias, (window){part.batch, part.rows, strip.cols}));
            (plan->method.dots ? kernels->multiply_dots : kernels->multiply_tiles)(&step);
        }
    }
}

static mk_matrix sums_at(const mki_cpu_job *job, void *data, int64_t rows, int64_t cols, int64_t batch) {
    int64_t stride = job->plan.sums_stride;
    return (mk_matrix){data, rows, cols, batch, stride, 1, rows * stride, job->product->c.dtype, MK_CPU};
}

static mk_matrix sums_of_piece(const mki_cpu_job *job, int64_t piece, window part) {
    const mk_matrix *c = &job->product->c;
    mk_matrix all = sums_at(job, job->workspace, c->rows, c->cols, job->plan.pieces * c->batch);
    part.batch = (mki_range){piece * c->batch + part.batch.begin, piece * c->batch + part.batch.end};
    return block(job, &all, part);
}

static void finish(const mki_cpu_job *job, window part, const mki_cpu_sums *sums) {
    mki_gemm product = *job->product;
    product.c = block(job, &job->product->c, part);
    product.bias = block(job, &job->product->bias, part);
    job->kernels->finish(&product, sums);
}

/* The range of the task along one axis, which it then divides out of the task's number. */
static inline mki_range take_axis(int64_t *task, int64_t tasks, int64_t size, int64_t length) {
    if (tasks == 1) return (mki_range){0, length};
    int64_t index = *task % tasks;
    *task /= tasks;
    return span(index * size, size, length);
}

void mki_run_cpu_task(const mki_cpu_job *job, int64_t task, int rank) {
    const mki_cpu_plan *plan = &job->plan;
    const mk_matrix *c = &job->product->c;
    char *workspace = plan->thread_bytes ? job->workspace + plan->shared_bytes + rank * plan->thread_bytes : NULL;
    window part;
    part.cols = take_axis(&task, plan->col_tasks, plan->task_cols, c->cols);
    part.rows = take_axis(&task, plan->row_tasks, plan->task_rows, c->rows);
    part.batch = take_axis(&task, plan->batch_tasks, plan->task_batch, c->batch);
    mk_matrix target = block(job, c, part);
    target.col_stride = 1;
    if (plan->pieces > 1)
        target = sums_of_piece(job, task, part);
    else if (plan->method.staged)
        target = sums_at(job, workspace + plan->sums_offset, target.rows, target.cols, target.batch);
    multiply_window(job, part, span(task * plan->piece_depth, plan->piece_depth, job->product->a.cols), &target,
                    workspace);
    if (plan->method.staged && plan->pieces == 1) finish(job, part, &(mki_cpu_sums){target, 1, 0});
}

void mki_finish_cpu_share(const mki_cpu_job *job, mki_team team) {
    const mk_matrix *c = &job->product->c;
    mki_cpu_sums sums = {.pieces = job->plan.pieces, .piece_stride = c->batch * c->rows * job->plan.sums_stride};
    mki_range lines = mki_team_share(team, c->batch * c->rows);
    while (lines.begin < lines.end) {
        int64_t matrix = lines.begin / c->rows;
        window part = {{matrix, matrix + 1}, span(lines.begin % c->rows, length_of(lines), c->rows), {0, c->cols}};
        if (sums.pieces > 0) sums.first = sums_of_piece(job, 0, part);
        finish(job, part, &sums);
        lines.begin += length_of(part.rows);
    }
}
