/* A complex product as one real product of four times the multiply-adds, which any real route may then compute.
 *
 * An operand enters it in one of two ways. It is *paired* when its parts alternate along one axis, which doubles that
 * axis and is free if the axis is contiguous. It is *expanded* when each element becomes a 2x2 real matrix.
 *
 *   a                  b                  real product
 *   paired, m x 2k     expanded, 2k x 2n  m x 2n: the parts of a * b, which may be c itself
 *   expanded, 2m x 2k  paired, 2k x n     2m x n: the parts, one above the other
 *
 * Pairing along an axis that is not contiguous takes a copy, unless the stream route reads the operand *interleaved*.
 *
 * Packing only copies and negates, and a complex alpha is applied to the finished sums. So each part of an element is
 * an ordinary real dot product of 2k terms, in its error and in how it spreads Inf and NaN. Pairing a and b along m and
 * n would spare some copies, but it sums the terms that cancel apart, which can more than double the error. */
#pragma once
#include "plan/gpu_gemm.h"

typedef enum { MKI_IN_PLACE, MKI_COPIED, MKI_EXPANDED } mki_packing;

/* b, or the transpose of a, on its way into the real product. */
typedef struct {
    mki_packing packing;
    mk_matrix from;
    mk_matrix to; /* complex for a copy, real for an expansion */
    bool conjugate, conjugate_other;
} mki_packed_operand;

typedef struct {
    mki_packed_operand a, b;
    mki_gemm real;
    mk_matrix sums;       /* real.c, which may be its transpose */
    bool needs_finishing; /* the sums lie in the workspace, and a last kernel turns them into c */
    size_t bytes;         /* from the start of the workspace; the real product's own comes after */
} mki_complex_work;

bool mki_offer_packed(const mki_gemm *product, const mki_gpu_terms *terms, mki_gpu_plan *plan);
void mki_describe_packed(const mki_gemm *block, const mki_gpu_plan *plan, const mki_gpu_facts *facts, char *text,
                         size_t capacity);

/* Lays out, in `workspace` of any alignment, the form that packs fewer bytes. */
mki_complex_work mki_lay_out_packed(const mki_gemm *block, bool interleaves, void *workspace);
/* What is left of a block's terms for its real product. */
mki_gpu_terms mki_terms_after_packing(const mki_gpu_terms *terms, const mki_complex_work *work);
