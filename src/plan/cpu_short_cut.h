/* Small products for which the way is plain, or planning would take longer than it could save. One call of a
 * kernel does them, on one thread. */
#pragma once
#include "plan/gemm.h"

enum { MKI_SHORT_CUT_BYTES = 8192, MKI_SHORT_CUT_ALIGNMENT = 64 }; /* of the buffer for b, on the stack */

typedef struct {
    bool found;
    bool transposed, dots; /* as in mki_cpu_method */
    int32_t packed_cols;   /* real numbers between the rows of b in the buffer, or 0 to read it in place */
} mki_cpu_short_cut;

/* With b packed, for `k` real rows of `n` real numbers, if those fit. */
static inline mki_cpu_short_cut mki_packed_short_cut(mk_dtype dtype, int64_t n, int64_t k, int64_t lanes) {
    int64_t padded = (n + lanes - 1) & -lanes;
    bool fits = k * padded * (mki_real_dtype(dtype) == MK_F32 ? 4 : 8) <= MKI_SHORT_CUT_BYTES;
    return (mki_cpu_short_cut){.found = fits, .packed_cols = (int32_t)padded};
}

static inline mki_cpu_short_cut mki_find_cpu_short_cut(const mki_gemm *product, int64_t lanes) {
    enum {
        SIDE_LIMIT = 2048,   /* a power of two */
        MOST_OPERAND = 8192, /* elements, which stay in a near cache */
        MOST_STEPS = 16384,  /* multiply-adds of vectors, which would not repay a second thread */
        FEW_STEPS = 900,     /* too few to repay a better way */
        MOST_TILE_DEPTH = 320,
        LEAST_DOT_DEPTH = 12,
        LONG_DOT_DEPTH = 24,
        FEW_DOTS = 32,
        FEW_ROWS = 4
    };
    const mk_matrix *a = &product->a, *b = &product->b, *c = &product->c;
    const mki_cpu_short_cut none = {0};
    int64_t m = c->rows, n = c->cols, k = a->cols;
    if (k == 0 || c->batch > 1 || (n > 1 && c->col_stride != 1) ||
        (product->bias.col_stride != 0 && product->bias.col_stride != 1) || (m | n | k) >= SIDE_LIMIT ||
        mki_max(m, n) * k > MOST_OPERAND)
        return none;
    int64_t vectors = (n + lanes - 1) >> __builtin_ctzll((uint64_t)lanes);
    if (mki_is_complex(c->dtype)) {
        bool is_plain = product->alpha_imag == 0 && product->beta_imag == 0 && !product->bias.data &&
                        (k == 1 || a->col_stride == 1);
        return is_plain && 4 * m * k * vectors <= FEW_STEPS ? mki_packed_short_cut(c->dtype, 2 * n, 2 * k, lanes)
                                                            : none;
    }
    /* A column of c would fill one lane of each vector. */
    bool can_turn = n == 1 && c->row_stride == 1 && !product->bias.data;
    if (can_turn && a->row_stride == 1 && k <= MOST_TILE_DEPTH)
        return (mki_cpu_short_cut){.found = true, .transposed = true};
    bool suits_tiles = n == 1 || b->col_stride == 1, suits_dots = a->col_stride == 1 && b->row_stride == 1;
    if (suits_dots && k >= LEAST_DOT_DEPTH && (m * n <= FEW_DOTS || (mki_min(m, n) <= FEW_ROWS && k >= LONG_DOT_DEPTH)))
        return (mki_cpu_short_cut){.found = true, .transposed = can_turn, .dots = true};
    bool fills_vectors = 2 * n > lanes && m * n <= MOST_OPERAND;
    if (k > MOST_TILE_DEPTH || m * k * vectors > (fills_vectors ? MOST_STEPS : FEW_STEPS)) return none;
    return suits_tiles ? (mki_cpu_short_cut){.found = true} : mki_packed_short_cut(c->dtype, n, k, lanes);
}
