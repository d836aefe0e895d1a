#include "dropin/cublas/take.h"

#include "dropin/cublas/estimate.h"
#include "dropin/cublas/gpu.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

const char mki_replaced_library[] = "cuBLAS";

typedef struct {
    mki_answer answer;
    const char *reason;
} verdict;

mk_dtype mki_dtype_of(cudaDataType type) {
    switch (type) {
    case CUDA_R_32F: return MK_F32;
    case CUDA_R_64F: return MK_F64;
    case CUDA_C_32F: return MK_C64;
    case CUDA_C_64F: return MK_C128;
    default: return 0;
    }
}

cublasComputeType_t mki_compute_type_of(mk_dtype dtype) {
    return dtype == MK_F32 || dtype == MK_C64 ? CUBLAS_COMPUTE_32F : CUBLAS_COMPUTE_64F;
}

static bool is_turned_on(const char *variable) {
    const char *text = getenv(variable);
    return text && *text && strcmp(text, "0") != 0;
}

/* These variables turn on TF32 or cuBLAS's own emulation, with no word in the call. */
static bool environment_names_a_method(bool single) {
    static _Atomic enum { UNREAD, NO, YES } names[2];
    if (names[single] == UNREAD) {
        bool on = single ? is_turned_on("NVIDIA_TF32_OVERRIDE") || is_turned_on("CUBLAS_EMULATE_SINGLE_PRECISION")
                         : is_turned_on("CUBLAS_EMULATE_DOUBLE_PRECISION");
        names[single] = on ? YES : NO;
    }
    return names[single] == YES;
}

static const char *objection_at_sight(const mki_blas_call *call) {
    mki_take setting = mki_take_setting();
    if (setting == MKI_TAKE_NONE) return "MATKILN_TAKE=none";
    if (!call->dtype) return MKI_OTHER_TYPES;
    if (call->m < 0 || call->n < 0 || call->k < 0 || call->batch < 0) return MKI_BAD_ARGUMENTS;
    if (mki_flops_of(call) == 0 || (setting == MKI_TAKE_AUTO && !mki_could_beat_cublas(call)))
        return "too little arithmetic";
    return environment_names_a_method(mki_is_single_call(call)) ? MKI_OTHER_MODE : NULL;
}

mki_answer mki_decline(const mki_blas_call *call, const char *reason) {
    double flops = mki_flops_of(call);
    mki_count_call(MKI_FORWARDED, reason, flops > 0 ? flops : 0);
    return MKI_DECLINED;
}

bool mki_declines_at_sight(const mki_blas_call *call) {
    const char *objection = objection_at_sight(call);
    if (objection) (void)mki_decline(call, objection);
    return objection != NULL;
}

static verdict refusal(mk_status status) {
    if (status == MK_INVALID) return (verdict){MKI_DECLINED, MKI_BAD_ARGUMENTS};
    return (verdict){MKI_DECLINED, status == MK_UNSUPPORTED ? "not supported" : "the GPU failed"};
}

static verdict multiply(const mki_session *session, const mki_product *product, const mk_gemm_options *options) {
    const mki_blas_views *views = &product->views;
    const mki_library *library = session->library;
    mk_status status = product->addend.dtype ? library->copy(session->context, product->addend, views->c) : MK_OK;
    if (status == MK_OK)
        status = library->gemm_with(session->context, views->alpha[0], views->a, views->b, views->beta[0], views->c,
                                    options);
    if (status == MK_OK) return (verdict){MKI_DONE, session->capturing ? "in a graph" : "on the GPU"};
    verdict result = refusal(status);
    bool needs_c = !product->addend.dtype && mki_reads_c(views);
    if (status == MK_DEVICE_ERROR && needs_c) result.answer = MKI_FAILED;
    return result;
}

static verdict plan_and_multiply(mki_session *session, const mki_blas_call *call, mki_product *product) {
    bool must_win = mki_take_setting() == MKI_TAKE_AUTO;
    if (must_win && !session->tuned) return (verdict){MKI_DECLINED, "no tuned kernels for this GPU"};

    mki_blas_views *views = &product->views;
    views->a.device = views->b.device = views->c.device = product->addend.device = session->device;
    if (product->bias.dtype) product->bias.device = session->device;
    mk_gemm_options options = mki_options_of(views);
    options.bias = product->bias;
    mk_plan_info plan;
    mk_status status = session->library->plan_gemm_with(session->context, views->alpha[0], views->a, views->b,
                                                        views->beta[0], views->c, &options, &plan);
    if (status != MK_OK) return refusal(status);
    bool has_addend = mki_reads_c(views) || product->bias.dtype, copies_c = product->addend.dtype;
    if (must_win && (views->a.cols == 0 || !mki_beats_cublas(call, plan.seconds, has_addend, copies_c)))
        return (verdict){MKI_DECLINED, session->capturing ? "in a graph, where we have no workspace" : "no faster"};
    if (!mki_lend_workspace(session, plan.workspace_bytes)) return (verdict){MKI_DECLINED, "no memory for workspace"};
    return multiply(session, product, &options);
}

mki_answer mki_offer(const mki_blas_call *call, mki_product *product) {
    mki_session session;
    verdict result = {MKI_DECLINED, mki_open_session(product->stream, &session)};
    if (!result.reason) result = plan_and_multiply(&session, call, product);
    mki_close_session(&session);
    mki_count_call(result.answer == MKI_DECLINED ? MKI_FORWARDED : MKI_TAKEN, result.reason, mki_flops_of(call));
    return result.answer;
}
