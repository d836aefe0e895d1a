/* A product whose host operands are so small that each transfer would cost more than the arithmetic. The kernels read
 * and write them in a pinned buffer, across the link. */
#pragma once
#include "cuda/host_link.h"

bool mki_is_small_host_plan(const mk_context *context, const mki_gemm *product, const mki_host_plan *plan);
/* Closes the link. */
mk_status mki_run_small_host_plan(mki_link *link, const mki_gemm *product, const mki_host_plan *plan);
