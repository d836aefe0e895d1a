/* Runs a block of a complex product as a real one. */
#include "cuda/state.h"

static cudaError_t pack(const mki_queue *queue, mki_packed_operand operand) {
    if (operand.packing == MKI_IN_PLACE) return cudaSuccess;
    if (operand.to.batch_stride == 0) operand.from.batch = operand.to.batch = 1;
    return operand.packing == MKI_COPIED ? mki_launch_copy(queue, operand.from, operand.to)
                                         : mki_launch_complex_expand(queue, &operand);
}

cudaError_t mki_run_packed(const mki_queue *queue, const mki_gpu_terms *terms, bool interleaves, const mki_gemm *block,
                           void *workspace, bool *wrote) {
    mki_complex_work work = mki_lay_out_packed(block, interleaves, workspace);
    mki_gpu_terms left = mki_terms_after_packing(terms, &work);
    mki_gpu_plan plan = mki_recall_plan(queue->plans, &work.real, &left);
    bool wrote_sums = false;
    cudaError_t error = pack(queue, work.a);
    if (!error) error = pack(queue, work.b);
    if (!error) error = mki_run_plan(queue, &left, &plan, &work.real, (char *)workspace + work.bytes, &wrote_sums);
    *wrote |= wrote_sums && !work.needs_finishing;
    if (!error && work.needs_finishing) error = mki_launch_complex_finish(queue, block, work.sums);
    return error;
}
