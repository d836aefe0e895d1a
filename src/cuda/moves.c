/* Copies, joins and transposes in place within a GPU's memory. */
#include "core/error.h"
#include "core/view.h"
#include "cuda/state.h"
#include "cuda/workspace.h"

static mk_status launched(cudaError_t error) {
    return mki_cuda_status(error, "launching a copy");
}

cudaError_t mki_launch_copy(const mki_queue *queue, mk_matrix from, mk_matrix to) {
    mki_copy_plan plan = mki_plan_copy(from, to);
    if (mki_is_worth_staging(&plan)) {
        mki_copy_tiling tiling = mki_tile_staged_copy(&plan, queue->facts->multiprocessors);
        return mki_launch_staged_copy(queue, &tiling);
    }
    mki_copy_tiling tiling = mki_tile_element_copy(&plan);
    return mki_launch_element_copy(queue, &tiling);
}

mk_status mki_cuda_copy(mk_context *context, mk_matrix from, mk_matrix to) {
    mki_queue queue = mki_queue_of(context);
    return launched(mki_launch_copy(&queue, from, to));
}

static mk_status launch_parts(mk_context *context, mk_matrix to, mki_part_list *list, int64_t *done) {
    if (list->count == 0) return MK_OK;
    mk_matrix place = mk_slice_cols(to, *done, list->starts[list->count]);
    mki_join_tiling tiling = mki_tile_join(place, list);
    mki_queue queue = mki_queue_of(context);
    MKI_TRY(launched(mki_launch_join(&queue, &tiling, list)));
    *done += place.cols;
    list->count = 0;
    return MK_OK;
}

/* The join's kernel reads an element at a time, which is slow for narrow ones and across a part's order, so a large
 * such part repays a launch of its own, if it writes long runs. The kernel cannot take a complex part that is aligned
 * only as its real numbers are. */
static bool goes_alone(const mk_matrix *part, const mk_matrix *to, int64_t size) {
    enum { LARGE_PART = 4 << 20, LONG_RUN = 512 };
    if (((uintptr_t)part->data | (uintptr_t)to->data) & (uintptr_t)(size - 1)) return true;
    if (part->batch * part->rows * part->cols < LARGE_PART || part->cols * mki_abs(to->col_stride) * size < LONG_RUN)
        return false;
    return size < 4 || (to->col_stride == 1) != (part->col_stride == 1);
}

mk_status mki_cuda_join(mk_context *context, const mki_join *join) {
    int64_t size = (int64_t)mk_dtype_size(join->to.dtype);
    int64_t done = 0; /* columns */
    mki_part_list list;
    list.starts[0] = list.count = 0;
    for (size_t i = 0; i < join->count; i++) {
        mk_matrix part = mki_join_part(join, i);
        if (part.cols == 0) continue;
        bool alone = goes_alone(&part, &join->to, size);
        if (alone || list.count == MKI_MOST_PARTS) MKI_TRY(launch_parts(context, join->to, &list, &done));
        if (alone) {
            MKI_TRY(mki_cuda_copy(context, part, mk_slice_cols(join->to, done, part.cols)));
            done += part.cols;
            continue;
        }
        list.sources[list.count] =
            (mki_join_source){part.data, {part.col_stride * size, part.row_stride * size, part.batch_stride * size}};
        list.starts[list.count + 1] = list.starts[list.count] + part.cols;
        list.count++;
    }
    return launch_parts(context, join->to, &list, &done);
}

typedef struct {
    mki_queue queue;
    bool has_begun;
} permutation;

static mk_status take_step(permutation *job, cudaError_t error) {
    job->has_begun |= !error;
    return launched(error);
}

static mk_status copy_step(void *job, mk_matrix from, mk_matrix to) {
    return take_step(job, mki_launch_copy(&((permutation *)job)->queue, from, to));
}

static mk_status cells_step(void *job, const mki_cells *cells) {
    return take_step(job, mki_launch_cell_transpose(&((permutation *)job)->queue, cells));
}

static mk_status transpose_with_scratch(mk_context *context, mk_matrix matrices) {
    size_t wanted = mki_in_place_budget(matrices), limit = mki_workspace_limit(context), refused = 0;
    mki_in_place_plan plan;
    for (size_t most = wanted < limit ? wanted : limit; mki_plan_in_place(matrices, most, &plan); most = refused / 2) {
        void *scratch = mki_take_workspace(context, plan.scratch_bytes);
        refused = plan.scratch_bytes;
        if (!scratch) continue;
        permutation job = {mki_queue_of(context)};
        mk_status status = mki_run_in_place(&plan, scratch, &(mki_in_place_steps){&job, copy_step, cells_step});
        mk_status returned = mki_return_workspace(context, scratch);
        if (status == MK_OK) status = returned;
        return job.has_begun ? mki_after_writing(status) : status;
    }
    if (refused > 0)
        return MKI_FAIL(MK_NO_MEMORY, "no memory on %s for %zu bytes of scratch to transpose %s in place",
                        mki_device_label(context->device).text, refused, mki_shape_label(matrices).text);
    mki_plan_in_place(matrices, wanted, &plan);
    return MKI_FAIL(MK_NO_MEMORY,
                    "transposing %s in place wants %zu bytes of scratch, but the workspace is limited to %zu",
                    mki_shape_label(matrices).text, plan.scratch_bytes, limit);
}

/* Squares, and matrices that fit in a tile, take one pass and no scratch. */
mk_status mki_cuda_transpose_in_place(mk_context *context, mk_matrix matrices) {
    mk_matrix result = matrices;
    result.row_stride = 1;
    result.col_stride = matrices.rows;
    mki_queue queue = mki_queue_of(context);
    mki_copy_plan plan = mki_plan_copy(matrices, result);
    if (!mki_is_worth_staging(&plan)) return transpose_with_scratch(context, matrices);
    mki_copy_tiling tiling;
    if (mki_tile_whole_matrices(&plan, &tiling)) return launched(mki_launch_staged_copy(&queue, &tiling));
    if (matrices.rows != matrices.cols) return transpose_with_scratch(context, matrices);
    tiling = mki_tile_square_swap(&plan);
    return launched(mki_launch_tile_swap(&queue, &tiling));
}
