/* Plans a product, and shares its tasks among threads. */
#include "cpu/gemm.h"

#include "core/error.h"
#include "cpu/environment.h"
#include "cpu/gemm_task.h"
#include "cpu/machine.h"
#include "cpu/memory.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>

enum { FINISHED_A_THREAD = 1 << 16 };

typedef struct {
    mki_cpu_job job;
    mki_gemm rearranged; /* the job's product, where that is not the caller's */
    _Atomic int64_t turns_taken;
} shared_job;

/* A thread's first turn is that of its rank, so that a repeated call finds its operands in the same core's cache. */
static void multiply_share(void *argument, mki_team team) {
    shared_job *shared = argument;
    const mki_cpu_plan *plan = &shared->job.plan;
    mki_environment saved;
    mki_enter_standard_environment(&saved);
    for (int64_t first = team.rank * plan->tasks_a_turn; first < plan->tasks;) {
        for (int64_t task = first; task < mki_min(first + plan->tasks_a_turn, plan->tasks); task++)
            mki_run_cpu_task(&shared->job, task, team.rank);
        if (team.size * plan->tasks_a_turn >= plan->tasks) break;
        first = (team.size + atomic_fetch_add(&shared->turns_taken, 1)) * plan->tasks_a_turn;
    }
    mki_restore_environment(&saved);
}

static void finish_share(void *argument, mki_team team) {
    mki_environment saved;
    mki_enter_standard_environment(&saved);
    mki_finish_cpu_share(argument, team);
    mki_restore_environment(&saved);
}

static bool rows_continue(const mk_matrix *view) {
    return view->rows == 1 || view->batch_stride == view->rows * view->row_stride;
}

/* A batch that shares one b, and whose other matrices lie one below the other, is one tall product. */
static bool is_one_tall_product(const mki_gemm *product) {
    return product->c.batch > 1 && product->b.batch_stride == 0 && rows_continue(&product->a) &&
           rows_continue(&product->c) && product->bias.batch_stride == 0 && product->bias.row_stride == 0;
}

static void stack_rows(mk_matrix *view) {
    if (view->rows == 1) view->row_stride = view->batch_stride;
    view->rows *= view->batch;
    view->batch = 1;
    view->batch_stride = 0;
}

static mki_gemm *own_product(shared_job *shared) {
    if (shared->job.product != &shared->rearranged) shared->rearranged = *shared->job.product;
    shared->job.product = &shared->rearranged;
    return &shared->rearranged;
}

static const mki_cpu_kernels *kernels_for(const mk_context *context, const mki_gemm *product) {
    const mki_instruction_set *set = mki_cpu_instruction_set(context->forced.kernels);
    return mki_real_dtype(product->c.dtype) == MK_F32 ? set->f32 : set->f64;
}

static mki_cpu_short_cut short_cut_for(const mk_context *context, const mki_cpu_kernels *kernels,
                                       const mki_gemm *product) {
    return context->forced.route ? (mki_cpu_short_cut){0} : mki_find_cpu_short_cut(product, kernels->lanes);
}

static void prepare(const mk_context *context, const mki_gemm *product, shared_job *shared) {
    mki_cpu_job *job = &shared->job;
    const mki_cpu_kernels *kernels = kernels_for(context, product);
    atomic_init(&shared->turns_taken, 0);
    job->product = product;
    job->kernels = kernels;
    job->element_bytes = (int64_t)mk_dtype_size(product->c.dtype);
    if (product->a.cols == 0) {
        job->plan = (mki_cpu_plan){0};
        return;
    }
    if (is_one_tall_product(product)) {
        mki_gemm *tall = own_product(shared);
        stack_rows(&tall->a);
        stack_rows(&tall->c);
        stack_rows(&tall->bias);
        tall->b.batch = 1;
    }
    mki_caches caches = mki_cpu_caches();
    mki_cpu_facts facts = {.lanes = kernels->lanes,
                           .tile_rows = kernels->tile_rows,
                           .tile_cols = kernels->tile_cols,
                           .dot_cols = kernels->dot_cols,
                           .element_bytes = job->element_bytes,
                           .level1_bytes = caches.level1_bytes,
                           .level2_bytes = caches.level2_bytes,
                           .level3_bytes = caches.level3_bytes,
                           .threads = mki_cpu_threads(context->threads),
                           .forced = context->forced.route};
    mki_plan_cpu_gemm(job->product, &facts, &job->plan);
    if (job->plan.method.transposed) mki_transpose_gemm(own_product(shared));
}

static int threads_to_finish(const mk_context *context, const mki_cpu_job *job) {
    const mk_matrix *c = &job->product->c;
    return mki_cpu_threads_for(context->threads, c->batch * c->rows * c->cols * mki_max(1, job->plan.pieces),
                               FINISHED_A_THREAD);
}

static mk_status multiply_planned(mk_context *context, const mki_gemm *product) {
    shared_job shared;
    prepare(context, product, &shared);
    const mki_cpu_plan *plan = &shared.job.plan;
    mki_cpu_workspace *workspace = context->state;
    MKI_TRY(mki_cpu_reserve(workspace, (size_t)(plan->shared_bytes + plan->threads * plan->thread_bytes)));
    shared.job.workspace = workspace->memory;
    if (plan->pieces > 0) mki_cpu_parallel(plan->threads, multiply_share, &shared);
    if (plan->pieces != 1) mki_cpu_parallel(threads_to_finish(context, &shared.job), finish_share, &shared.job);
    return MK_OK;
}

mk_status mki_cpu_gemm(mk_context *context, const mki_gemm *product) {
    const mki_cpu_kernels *kernels = kernels_for(context, product);
    mki_cpu_short_cut short_cut = short_cut_for(context, kernels, product);
    if (!short_cut.found) return multiply_planned(context, product);
    mki_environment saved;
    mki_enter_standard_environment(&saved);
    mki_take_cpu_short_cut(kernels, product, short_cut);
    mki_restore_environment(&saved);
    return MK_OK;
}

void mki_cpu_plan_gemm(mk_context *context, const mki_gemm *product, mk_plan_info *info) {
    const char *name = mki_cpu_instruction_set(context->forced.kernels)->name;
    *info = (mk_plan_info){.route = "cpu"};
    mki_cpu_short_cut short_cut = short_cut_for(context, kernels_for(context, product), product);
    if (short_cut.found) {
        (void)snprintf(info->description, sizeof info->description, "%s, 1 thread, %s%s in one step, b %s", name,
                       short_cut.transposed ? "transposed, " : "", short_cut.dots ? "dots" : "tiles",
                       short_cut.packed_cols > 0 ? "packed" : "in place");
        return;
    }
    shared_job shared;
    prepare(context, product, &shared);
    const mki_cpu_plan *plan = &shared.job.plan;
    const mki_cpu_method *method = &plan->method;
    int threads = plan->pieces > 0 ? plan->threads : threads_to_finish(context, &shared.job);
    size_t used = (size_t)snprintf(info->description, sizeof info->description, "%s, %d thread%s, %s", name, threads,
                                   threads == 1 ? "" : "s", plan->pieces > 0 ? "" : "scaling c");
    if (plan->pieces == 0) return;
    char pieces[40] = "";
    if (plan->pieces > 1) (void)snprintf(pieces, sizeof pieces, ", k in %" PRId64 " pieces", plan->pieces);
    (void)snprintf(info->description + used, sizeof info->description - used,
                   "%s%" PRId64 "x%" PRId64 " %s in tasks of %" PRId64 "x%" PRId64 ", a %s, b %s in strips of %" PRId64
                   "x%" PRId64 "%s%s",
                   method->transposed ? "transposed, " : "", plan->tile_rows, plan->tile_cols,
                   method->dots ? "dots" : "tiles", plan->task_rows, plan->task_cols,
                   method->pack_a ? "packed" : "in place", method->pack_b ? "packed" : "in place", plan->depth,
                   plan->strip_cols, pieces, method->staged ? ", sums staged" : "");
}
