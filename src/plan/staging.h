/* How a tile of an operand is copied to shared memory, unchanged and in runs along its closer axis. Valid as C and as
 * CUDA. An operand is seen as lines along k: the rows of a, or of b transposed. */
#pragma once
#include "core/arithmetic.h"
#include "matkiln.h"

typedef struct {
    int lines, depth; /* of a tile; powers of two */
    int run_log2;     /* a run has this many elements */
    int pitch;        /* from run to run in shared memory */
    int elements;     /* of shared memory, a multiple of 16 bytes */
    bool along_k;     /* a run is part of a line; otherwise it crosses the lines */
    bool in_vectors;  /* runs are contiguous and start on 16 bytes */
    bool shifted;     /* or would, but for a few elements: copies start early, and readers skip that many */
} mki_staging;

/* Whether neighbours in memory lie along k rather than across lines. */
MKI_INLINE bool mki_runs_along_k(int64_t line_stride, int64_t depth_stride) {
    return line_stride == 0 || (depth_stride != 0 && mki_abs(depth_stride) <= mki_abs(line_stride));
}

/* The padding keeps the loads of a tensor-core fragment, 8 lines by 4 values of k, off each other's banks. */
MKI_INLINE mki_staging mki_plan_staging(const mk_matrix *rows, int element_bytes, int lines, int depth) {
    mki_staging tile = {lines, depth, 0, 0, 0, mki_runs_along_k(rows->row_stride, rows->col_stride), false, false};
    int64_t near = tile.along_k ? rows->col_stride : rows->row_stride;
    int64_t far = tile.along_k ? rows->row_stride : rows->col_stride;
    int run = tile.along_k ? depth : lines;
    tile.run_log2 = mki_ceil_log2(run);
    tile.pitch = run + (tile.along_k ? 4 : run >= 16 ? 32 / element_bytes : 0);
    tile.elements = tile.pitch * (tile.along_k ? lines : depth);
    tile.in_vectors = near == 1 && run * element_bytes >= 16 &&
                      ((uintptr_t)rows->data | (uint64_t)(far | rows->batch_stride) * element_bytes) % 16 == 0;
    return tile;
}

/* Copies of single elements are slow, so a kernel whose readers can skip asks for this. The padding takes the overhang.
 * What is read early shares 16 aligned bytes with an element, so it cannot fault. */
MKI_INLINE mki_staging mki_allow_shifts(const mk_matrix *rows, mki_staging tile) {
    bool is_contiguous = (tile.along_k ? rows->col_stride : rows->row_stride) == 1;
    tile.shifted = !tile.in_vectors && is_contiguous && tile.run_log2 >= 4;
    tile.in_vectors |= tile.shifted;
    return tile;
}

/* Across the lines, for a fragment of 16 lines by 2 values of k. */
MKI_INLINE mki_staging mki_double_padding(mki_staging tile) {
    tile.pitch += tile.pitch - tile.lines;
    tile.elements = tile.pitch * tile.depth;
    return tile;
}

MKI_INLINE int mki_line_pitch(const mki_staging *tile) {
    return tile->along_k ? tile->pitch : 1;
}

MKI_INLINE int mki_depth_pitch(const mki_staging *tile) {
    return tile->along_k ? 1 : tile->pitch;
}
