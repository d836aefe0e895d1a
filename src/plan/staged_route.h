/* Host-side parts that the shallow, vector, stream and fused routes share. */
#pragma once
#include "plan/estimate.h"
#include "plan/gpu_gemm.h"
#include "plan/staged_work.h"

/* A product as a kernel will see it. */
typedef struct {
    int64_t rows, cols, depth, batch;
    int element_bytes;
    bool a_along_k, a_is_aligned, a_in_vectors, b_in_vectors;
    double bytes; /* the least that must cross the memory bus */
    bool transposed;
} mki_staged_shape;

/* With `longer_side_first`, a wide c is seen transposed. False for a k that these kernels do not count: 0, or huge. */
bool mki_shape_for_staging(const mki_gemm *product, bool longer_side_first, mki_staged_shape *shape);

static inline double mki_jobs_of(const mki_staged_shape *shape, mki_tile_choice tile) {
    return (double)(mki_ceil_shift(shape->rows, mki_ceil_log2(tile.rows)) *
                    mki_ceil_shift(shape->cols, mki_ceil_log2(tile.cols)) * shape->batch) *
           tile.pieces;
}

static inline double mki_steps_of(const mki_staged_shape *shape, mki_tile_choice tile) {
    return mki_ceil((double)mki_ceil_shift(shape->depth, mki_ceil_log2(tile.depth)) / tile.pieces);
}

/* A cluster lies within one group of 16 or 18 multiprocessors, so larger ones leave some unused. */
static inline double mki_cluster_crowding(int cluster) {
    static const double by_size[MKI_LARGEST_CLUSTER + 1] = {1, 1, 1, 1.12, 1.1, 1.2, 1.3, 1.25, 1.1};
    return by_size[cluster];
}

/* The most pieces of k, none empty, that turn an uncut tiling into at most `jobs` jobs. */
int mki_pieces_to_fill(const mki_staged_shape *shape, mki_tile_choice uncut, int jobs, int least_steps);

/* Makes this tiling the plan, if it can run and is quicker. Pieces kept in the workspace take a second launch. */
void mki_consider(const mki_staged_shape *shape, const mki_gpu_terms *terms, mki_tile_choice tile, bool keeps_pieces,
                  double kernel_us, mki_gpu_plan *plan);

/* The pieces in the workspace: matrix p of c has matrices p * pieces on, packed and row-major. */
mk_matrix mki_pieces_view(const mki_gemm *product, int pieces, void *workspace);

/* Without `whole_tiles`, an operand with fewer lines than a tile takes less shared memory. */
void mki_lay_out_staged(const mki_gemm *product, const mki_gpu_plan *plan, bool whole_tiles, void *workspace,
                        mki_staged_work *work);

void mki_describe_staged(const mki_gemm *product, const mki_gpu_plan *plan, const mki_gpu_facts *facts, char *text,
                         size_t capacity);
