#include "plan/plan_memo.h"

/* Of an address, planners see only its alignment, and whether there is one. */
enum { WIDEST_ALIGNMENT = 256 };

static bool plan_alike(const mk_matrix *x, const mk_matrix *y) {
    return x->rows == y->rows && x->cols == y->cols && x->batch == y->batch && x->row_stride == y->row_stride &&
           x->col_stride == y->col_stride && x->batch_stride == y->batch_stride && x->dtype == y->dtype &&
           !x->data == !y->data && ((uintptr_t)x->data - (uintptr_t)y->data) % WIDEST_ALIGNMENT == 0;
}

static bool products_plan_alike(const mki_gemm *x, const mki_gemm *y) {
    return plan_alike(&x->c, &y->c) && plan_alike(&x->a, &y->a) && plan_alike(&x->b, &y->b) &&
           plan_alike(&x->bias, &y->bias) && x->alpha == y->alpha && x->beta == y->beta &&
           x->alpha_imag == y->alpha_imag && x->beta_imag == y->beta_imag && x->conjugate_a == y->conjugate_a &&
           x->conjugate_b == y->conjugate_b && x->a_is_interleaved == y->a_is_interleaved;
}

static bool terms_plan_alike(const mki_gpu_terms *x, const mki_gpu_terms *y) {
    return x->facts == y->facts && x->workspace_limit == y->workspace_limit && x->plain == y->plain &&
           !x->forced_route && !y->forced_route;
}

mki_gpu_plan mki_recall_plan(mki_plan_memo *memo, const mki_gemm *product, const mki_gpu_terms *terms) {
    for (mki_remembered_plan *known = memo->plans; known < memo->plans + MKI_REMEMBERED_PLANS; known++)
        if (products_plan_alike(&known->product, product) && terms_plan_alike(&known->terms, terms)) return known->plan;
    mki_remembered_plan *replaced = &memo->plans[memo->oldest];
    memo->oldest = (memo->oldest + 1) % MKI_REMEMBERED_PLANS;
    *replaced = (mki_remembered_plan){*product, *terms, mki_plan_gpu_gemm(product, terms)};
    return replaced->plan;
}
