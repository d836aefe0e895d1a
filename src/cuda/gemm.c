/* Runs the plan of a product. */
#include "core/error.h"
#include "cuda/state.h"
#include "cuda/tensor_map.h"
#include "cuda/workspace.h"
#include "plan/complex_route.h"
#include "plan/residue_route.h"
#include "plan/split_route.h"
#include "plan/stream_route.h"
#include "plan/tensor64_route.h"

static mki_gpu_terms terms_of(const mk_context *context) {
    return (mki_gpu_terms){mki_queue_of(context).facts, mki_workspace_limit(context), context->plain,
                           context->forced.route};
}

static cudaError_t run_split(const mki_queue *queue, const mki_gemm *block, void *workspace, bool *wrote) {
    mki_split_work work;
    (void)mki_lay_out_split(block, queue->facts, workspace, &work);
    cudaError_t error = mki_launch_split_operands(queue, &work, mki_segments_per_block(&work, queue->facts));
    if (!error) error = mki_launch_split_product(queue, &work);
    *wrote |= !error;
    if (!error && mki_cut_pairs(&work.tiling) > 0) error = mki_launch_split_pieces(queue, &work);
    if (!error) error = mki_launch_repair(queue, block, &work.tiling, &work.repairs);
    return error;
}

static cudaError_t launch_staged(const mki_queue *queue, const mki_gpu_plan *plan, const mki_gemm *block,
                                 void *workspace) {
    if (plan->route == MKI_ROUTE_STREAM) {
        mki_stream_work stream;
        mki_lay_out_stream(block, plan, workspace, &stream);
        return mki_launch_stream_gemm(queue, &stream);
    }
    mki_fused_work work;
    mki_lay_out_staged(block, plan, true, workspace, &work.staged);
    if (plan->route == MKI_ROUTE_VECTOR) return mki_launch_vector_gemm(queue, &work.staged);
    if (plan->route == MKI_ROUTE_SHALLOW) return mki_launch_shallow_gemm(queue, &work.staged);
    mki_map_fused_work(&work);
    return mki_launch_fused_gemm(queue, &work);
}

static cudaError_t run_staged(const mki_queue *queue, const mki_gpu_plan *plan, const mki_gemm *block,
                              void *workspace) {
    cudaError_t error = launch_staged(queue, plan, block, workspace);
    if (error || plan->workspace_bytes == 0) return error;
    return mki_launch_add_pieces(queue, block, mki_pieces_view(block, plan->tile.pieces, workspace));
}

static cudaError_t run_residue(const mki_queue *queue, const mki_gemm *block, void *workspace, bool *wrote) {
    mki_residue_work work;
    (void)mki_lay_out_residue(block, queue->facts, workspace, &work);
    cudaError_t error = mki_launch_residue_reset(queue, &work);
    if (!error) error = mki_launch_residue_survey(queue, &work, mki_surveyors_per_strip(&work, queue->facts));
    if (!error) error = mki_launch_residue_sample(queue, &work);
    if (!error) error = mki_launch_residue_bounds(queue, &work);
    if (!error) error = mki_launch_residue_choice(queue, &work);
    if (!error) error = mki_launch_residue_pack(queue, &work);
    for (int first = 0; first < work.tiling.whole_pairs && !error; first += work.round_pairs) {
        error = mki_launch_residue_product(queue, &work, mki_round_from(&work, first));
        if (!error) error = mki_launch_residue_store(queue, &work, mki_round_from(&work, first));
        *wrote |= !error;
    }
    if (!error) error = mki_launch_repair(queue, block, &work.repair_tiling, &work.repairs);
    return error;
}

static cudaError_t run_tensor64(const mki_queue *queue, const mki_gpu_plan *plan, const mki_gemm *block,
                                void *workspace, bool *wrote) {
    mki_tensor64_work work = mki_lay_out_tensor64(block, plan, workspace);
    *wrote |= work.tiling.whole_tiles > 0 && work.tiling.cut_tiles > 0; /* two launches, and the first writes c */
    return mki_launch_tensor64_gemm(queue, &work);
}

static cudaError_t run_block(const mki_queue *queue, const mki_gpu_terms *terms, const mki_gpu_plan *plan,
                             const mki_gemm *block, void *workspace, bool *wrote) {
    switch (plan->route) {
    case MKI_ROUTE_TINY: return mki_launch_tiny_gemm(queue, block, mki_lay_out_tiny(block));
    case MKI_ROUTE_SHALLOW:
    case MKI_ROUTE_VECTOR:
    case MKI_ROUTE_STREAM:
    case MKI_ROUTE_FUSED: return run_staged(queue, plan, block, workspace);
    case MKI_ROUTE_RESIDUE: return run_residue(queue, block, workspace, wrote);
    case MKI_ROUTE_SPLIT: return run_split(queue, block, workspace, wrote);
    case MKI_ROUTE_TENSOR64: return run_tensor64(queue, plan, block, workspace, wrote);
    case MKI_ROUTE_COMPLEX: return mki_launch_complex_gemm(queue, block, mki_lanes_per_element(block, queue->facts));
    case MKI_ROUTE_PACKED: return mki_run_packed(queue, terms, plan->interleaves, block, workspace, wrote);
    default: return mki_launch_plain_gemm(queue, block);
    }
}

cudaError_t mki_run_plan(const mki_queue *queue, const mki_gpu_terms *terms, const mki_gpu_plan *plan,
                         const mki_gemm *product, void *workspace, bool *wrote) {
    mki_gpu_terms granted = *terms;
    granted.workspace_limit = plan->workspace_bytes;
    cudaError_t error = cudaSuccess;
    for (int64_t index = 0, blocks = mki_count_blocks(product, plan); index < blocks && !error; index++) {
        mki_gemm block = blocks == 1 ? *product : mki_gpu_block_at(product, plan, index);
        error = run_block(queue, &granted, plan, &block, workspace, wrote);
        *wrote |= !error;
    }
    return error;
}

mk_status mki_cuda_gemm(mk_context *context, const mki_gemm *product) {
    mki_gpu_terms terms = terms_of(context);
    mki_queue queue = mki_queue_of(context);
    mki_gpu_plan plan = mki_recall_plan(queue.plans, product, &terms);
    void *workspace = NULL;
    while (plan.workspace_bytes > 0 && !(workspace = mki_take_workspace(context, plan.workspace_bytes))) {
        terms.workspace_limit = plan.workspace_bytes / 2;
        plan = mki_plan_gpu_gemm(product, &terms);
    }

    bool wrote = false;
    cudaError_t error = mki_run_plan(&queue, &terms, &plan, product, workspace, &wrote);
    mk_status returned = workspace ? mki_return_workspace(context, workspace) : MK_OK;
    mk_status status = error ? mki_cuda_status(error, "launching a product") : returned;
    return wrote && !context->c_is_a_copy ? mki_after_writing(status) : status;
}

void mki_cuda_plan_gemm(mk_context *context, const mki_gemm *product, mk_plan_info *info) {
    mki_gpu_terms terms = terms_of(context);
    mki_describe_gpu_plan(product, &terms, info);
}
