/* Remembers recent plans, because programs repeat their shapes and a search can take as long as a small product. */
#pragma once
#include "plan/gpu_gemm.h"

typedef struct {
    mki_gemm product;
    mki_gpu_terms terms;
    mki_gpu_plan plan;
} mki_remembered_plan;

enum { MKI_REMEMBERED_PLANS = 16 };

/* Starts zeroed. */
typedef struct mki_plan_memo {
    mki_remembered_plan plans[MKI_REMEMBERED_PLANS];
    int oldest;
} mki_plan_memo;

/* The same plan as mki_plan_gpu_gemm's. */
mki_gpu_plan mki_recall_plan(mki_plan_memo *memo, const mki_gemm *product, const mki_gpu_terms *terms);
