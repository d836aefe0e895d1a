/* Pinned operands cross without buffers, so a download writes c as soon as it is queued. */
#include "faults/sweep_trial.h"
#include "support/cuda_calls.h"

static void unpin(void *memory) {
    CHECK_CUDA(cudaHostUnregister(memory));
}

TEST_ON(THE_GPU, a_product_into_pinned_rows) {
    on->context->forced.part_bytes = 1 << 19; /* tiles wide enough to cross directly */
    product wanted = with_scalars(product_of(24, 300, 4));
    wanted.host_c = true;
    wanted.c = PADDED_ROWS;
    trial run = trial_prepare(on, wanted);
    void *start = (char *)run.c.view.data - run.c.offset;
    REQUIRE_CUDA(cudaHostRegister(start, run.c.bytes, cudaHostRegisterDefault));
    test_defer(unpin, start);
    sweep_trial(on, "pinned rows", run, 1);
}
