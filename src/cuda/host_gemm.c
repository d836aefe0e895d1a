/* A product with operands in host memory: shares the workspace between the blocks and their products, and runs it. */
#include "core/error.h"
#include "cuda/host_small.h"
#include "cuda/host_steps.h"
#include "cuda/workspace.h"

#include <inttypes.h>
#include <stdio.h>

/* Small blocks go in the staging's scratch memory, so that a product needs no workspace at all. */
static size_t workspace_for_slots(const mk_context *context, const mki_host_plan *plan) {
    return plan->bytes > (size_t)mki_part_bytes(context) ? plan->bytes : 0;
}

/* The context for the products of blocks: it has what the slots leave of the workspace. */
static mk_context inner_context(const mk_context *context, size_t slot_bytes) {
    mk_context inner = *context;
    inner.workspace_limit = mki_workspace_limit(context) - slot_bytes;
    if (inner.lent_workspace) {
        inner.lent_workspace = (char *)inner.lent_workspace + slot_bytes;
        inner.lent_bytes -= slot_bytes;
    }
    return inner;
}

static mk_plan_info plan_first_block(mk_context inner, const mki_gemm *product, const mki_host_plan *plan) {
    mki_gemm block = mki_host_step_at(product, plan, 0).block;
    for (mki_operand which = 0; which < MKI_OPERANDS; which++) {
        mk_matrix *view = mki_operand_of(&block, which);
        if (plan->slots[which] > 0) *view = mki_packed_twin(*view, (void *)MKI_SLOT_ALIGNMENT, inner.device);
    }
    mk_plan_info info = {0};
    inner.backend->plan_gemm(&inner, &block, &info);
    return info;
}

/* A plan fits if its products keep their best route. So a loan of the planned size leads to the same plan. */
static bool fits(const mk_context *context, const mki_gemm *product, const mki_host_plan *plan) {
    size_t slots = workspace_for_slots(context, plan), limit = mki_workspace_limit(context);
    if (slots == 0 || slots > limit) return slots == 0;
    mk_context unlimited = *context;
    unlimited.lent_workspace = NULL;
    unlimited.workspace_limit = SIZE_MAX;
    return plan_first_block(unlimited, product, plan).workspace_bytes <= limit - slots;
}

static mki_host_plan choose_plan(const mk_context *context, const mki_gemm *product) {
    mki_host_plan plan = mki_plan_host_gemm(product, mki_part_bytes(context));
    while (!fits(context, product, &plan) && mki_shrink_host_plan(product, &plan)) continue;
    return plan;
}

/* Null for the scratch memory. Shrinks the plan while the device has no room. */
static void *take_slots(mk_context *context, const mki_gemm *product, mki_host_plan *plan) {
    while (workspace_for_slots(context, plan) > 0) {
        void *slots = mki_take_workspace(context, plan->bytes);
        if (slots) return slots;
        (void)mki_shrink_host_plan(product, plan); /* the smallest plan fits the scratch memory */
    }
    return NULL;
}

mk_status mki_cuda_host_gemm(mk_context *context, const mki_gemm *product) {
    mki_link link;
    MKI_TRY(mki_open_link(context, &link));
    mki_host_plan plan = choose_plan(context, product);
    if (mki_is_small_host_plan(context, product, &plan)) return mki_run_small_host_plan(&link, product, &plan);
    MKI_TRY(mki_need_scratch(context, link.staging));
    void *slots = take_slots(context, product, &plan);

    mk_context inner = inner_context(context, workspace_for_slots(context, &plan));
    inner.c_is_a_copy = plan.slots[MKI_C] > 0;
    bool wrote_to_device = false;
    mk_status status =
        mki_queue_host_steps(&link, &inner, product, &plan, slots ? slots : link.staging->scratch, &wrote_to_device);
    status = mki_close_link(&link, status);
    mk_status returned = slots ? mki_return_workspace(context, slots) : MK_OK;
    if (status == MK_OK) status = returned;
    if (status == MK_OK || !(wrote_to_device || link.wrote_to_host)) return status;
    return MKI_FAIL(MK_DEVICE_ERROR, "%s, and c is partly written", mk_last_error());
}

void mki_cuda_plan_host_gemm(mk_context *context, const mki_gemm *product, mk_plan_info *info) {
    mki_host_plan plan = choose_plan(context, product);
    size_t slots = workspace_for_slots(context, &plan);
    mk_plan_info of_block = plan_first_block(inner_context(context, slots), product, &plan);
    *info = of_block;
    info->workspace_bytes += slots;
    (void)snprintf(info->description, sizeof info->description,
                   "from host memory in %" PRId64 " step%s of %" PRId64 "x%" PRId64 "x%" PRId64 ": %.140s", plan.steps,
                   plan.steps == 1 ? "" : "s", plan.rows, plan.cols, plan.depth, of_block.description);
}
