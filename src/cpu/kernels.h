/* What the kernel source offers, once for each element type and instruction set. Strides count elements. */
#pragma once
#include "plan/gemm.h"

/* Where a block is packed. Real number j of row i of matrix p goes to
 * data[p * batch_stride + j / tile_cols * panel_stride + j % tile_cols + i * row_stride]. Strides count real numbers.
 */
typedef struct {
    void *data;
    int64_t row_stride, panel_stride, batch_stride;
    /* Unless `twin` is 0, x + yi is written as (x, signs[0] y), and so much further on as (signs[1] y, signs[2] x). */
    int64_t twin;
    int signs[3];
} mki_packing;

/* Memory that the next task will use, of which each tile in turn prefetches a share. */
typedef struct {
    uintptr_t start;
    int64_t bytes_a_tile;
} mki_stream;

/* c = alpha * a * b + beta * c + bias, on real blocks with c's batch. beta = 0 never reads c. The rows of c are
 * contiguous, and those of the bias contiguous or constant. */
typedef struct {
    mk_matrix a, b, c, bias;
    double alpha, beta;
    int64_t panel_stride; /* between panels of tile_cols columns of b */
    bool packed_b;
    bool distant_a, distant_b, distant_c; /* worth prefetching */
    mk_matrix upcoming;                   /* the next block of b, to be drawn into the caches meanwhile; or no rows */
    const mki_stream *streams;            /* null, or three */
} mki_cpu_step;

/* Sums of products that wait to be scaled and stored: `pieces` packed-row blocks of c's shape and type. */
typedef struct {
    mk_matrix first;
    int64_t pieces, piece_stride;
} mki_cpu_sums;

typedef struct {
    int64_t lanes, tile_rows, tile_cols, dot_cols;

    /* May pad each row with zeros to a whole vector. */
    void (*pack)(const mk_matrix *from, const mki_packing *to);
    /* With vectors along the rows of b, which are contiguous within a panel. */
    void (*multiply_tiles)(const mki_cpu_step *step);
    /* With vectors along k: the rows of a and the columns of b are contiguous. */
    void (*multiply_dots)(const mki_cpu_step *step);
    /* c = alpha * (the pieces, added in order) + beta * c + bias, for any strides. a and b are ignored. */
    void (*finish)(const mki_gemm *product, const mki_cpu_sums *sums);
} mki_cpu_kernels;

typedef struct {
    const char *name;
    const mki_cpu_kernels *f32, *f64;
} mki_instruction_set;

/* The set called `wanted` if this processor runs it; otherwise, or for null, the fastest that it runs. */
const mki_instruction_set *mki_cpu_instruction_set(const char *wanted);
