/* Which kernel the CPU uses for a product, and what it copies first. The choice never depends on the threads. */
#pragma once
#include "plan/gemm.h"

/* Widths count real numbers, and are powers of two. */
typedef struct {
    int64_t lanes;                                    /* of a vector */
    int64_t tile_rows, tile_cols, dot_cols;           /* the blocks of c that the two kernels keep in registers */
    int64_t element_bytes;                            /* of a real or a complex element */
    int64_t level1_bytes, level2_bytes, level3_bytes; /* one processor's share of each cache */
    int threads;                                      /* the most that may be used */
    /* For tests: null, or words out of "tiles", "dots", "straight", "transposed", "packed", "in place" and "pieces". */
    const char *forced;
} mki_cpu_facts;

typedef struct {
    bool transposed;     /* compute the product of the transposes; all else then speaks of that one */
    bool dots;           /* vectors run along k, not along the rows of c */
    bool pack_a, pack_b; /* a complex b is always packed, as a real matrix of twice the rows and columns */
    bool staged;         /* sums gather in the workspace, because the kernels cannot store them in c */
    double cycles;       /* an estimate for one matrix */
} mki_cpu_method;

bool mki_cpu_forces(const mki_cpu_facts *facts, const char *word);

/* For a product with k > 0. */
mki_cpu_method mki_choose_cpu_method(const mki_gemm *product, const mki_cpu_facts *facts);
