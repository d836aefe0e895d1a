/* The TF32 split of an FP32 value, and its guard. Valid as C and as CUDA; docs/accuracy.md gives the argument. */
#pragma once
#include "plan/split_arithmetic.h"

/* The contract's bound would allow 40, but below this k the typical error can be twice a plain dot product's. */
enum { MKI_FUSED_LEAST_DEPTH = 64 };

/* Below this, lo may be subnormal. TF32 has FP32's range, so nothing is scaled. */
#define MKI_TF32_FAINT_BITS ((127U - 102) << 23)
#define MKI_TF32_FAINT_LOSS 0x1p-125F

MKI_INLINE float mki_round_to_tf32(float x) {
#if __CUDA_ARCH__ >= 900
    uint32_t bits;
    asm("cvt.rn.tf32.f32 %0, %1;" : "=r"(bits) : "f"(x));
    return __uint_as_float(bits);
#else
    uint32_t bits = mki_magnitude_bits(x);
    return isnan(x) ? x : copysignf(mki_float_from_bits((bits + 0xfff + (bits >> 13 & 1)) & ~0x1fffU), x);
#endif
}

/* What the guard needs to know of part of a line. Inf, NaN and a hi that overflows show in the sum itself. */
typedef struct {
    float top;      /* at least the largest magnitude: their sum, which a GPU finds faster */
    uint32_t least; /* twice the smallest non-zero magnitude's bits, less one */
    int nonzeros;   /* counted only up to 2 */
} mki_survey;

MKI_INLINE mki_survey mki_empty_survey(void) {
    mki_survey survey = {0, UINT32_MAX, 0};
    return survey;
}

MKI_INLINE void mki_survey_range(mki_survey *survey, float x) {
    uint32_t key = 0;
    memcpy(&key, &x, sizeof key);
    key = 2 * key - 1; /* drops the sign, and makes zero the largest */
    survey->top += fabsf(x);
    survey->least = key < survey->least ? key : survey->least;
}

/* Bounds what the faint ones among `depth` elements lose, over u; infinite where only plain arithmetic will do. */
MKI_INLINE float mki_survey_loss(mki_survey survey, float depth) {
    if (survey.nonzeros == 1) return INFINITY;
    return survey.least < 2 * MKI_TF32_FAINT_BITS - 1 ? depth * (MKI_TF32_FAINT_LOSS * 0x1p24F) : 0;
}
