#include "cuda/host_small.h"

#include "core/error.h"
#include "cpu/copy.h"

enum { SHARE_OF_A_BUFFER = 128 };

bool mki_is_small_host_plan(const mk_context *context, const mki_gemm *product, const mki_host_plan *plan) {
    /* With operands on the device, a small one in host memory might be read across the link many times over. */
    bool on_host = plan->slots[MKI_C] > 0 && (product->a.cols == 0 || (plan->slots[MKI_A] && plan->slots[MKI_B]));
    return on_host && plan->steps == 1 && plan->bytes <= (size_t)mki_part_bytes(context) / SHARE_OF_A_BUFFER;
}

mk_status mki_run_small_host_plan(mki_link *link, const mki_gemm *product, const mki_host_plan *plan) {
    mk_context *context = link->context;
    mki_pinned_buffer *buffer = &link->staging->up.buffers[0];
    MKI_TRY(mki_need_pinned(context, buffer));
    mki_gemm pinned = *product;
    char *next = buffer->pinned;
    for (mki_operand which = 0; which < MKI_OPERANDS; next += plan->slot_bytes[which++]) {
        if (plan->slots[which] == 0) continue;
        mk_matrix *view = mki_operand_of(&pinned, which), distinct = mki_without_repeats(*view);
        if (which != MKI_C || product->beta != 0 || product->beta_imag != 0)
            mki_cpu_copy(1, distinct, mki_packed_twin(distinct, next, MK_CPU));
        *view = mki_packed_twin(*view, next, context->device);
    }
    mk_context inner = *context;
    inner.c_is_a_copy = true;
    MKI_TRY(mki_close_link(link, inner.backend->gemm(&inner, &pinned)));
    pinned.c.device = MK_CPU;
    mki_cpu_copy(1, pinned.c, product->c);
    return MK_OK;
}
