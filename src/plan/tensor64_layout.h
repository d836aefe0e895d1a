/* What the tensor64 planner and its kernels agree on. Valid as C and as CUDA. */
#pragma once
#include "core/arithmetic.h"
#include "plan/gemm.h"

#ifdef __cplusplus
#define MKI_TABLE constexpr
#else
#define MKI_TABLE static const
#endif

/* A step of k, and the side of the squares in which operands lie in shared memory. */
enum { MKI_SQUARE = 16 };

/* The place in a square of element `near` of run `far`. A run is what is contiguous in the operand: 16 values of k or
 * 16 lines. Four runs of four elements, which half a warp reads at once in either layout, fall in different banks. */
MKI_INLINE int mki_place_in_square(int far, int near) {
    return far * MKI_SQUARE + (near ^ far % 4 * 4);
}

typedef struct {
    int rows, cols;
    int warp_rows, warp_cols;
    int stages;
    int resident; /* the blocks that fit on a multiprocessor */
    /* Fitted to an H100: a step of a block that is alone, one among others, and the rest of a block's work. */
    int lone_step_cycles, step_cycles, tile_cycles;
} mki_tensor64_shape;

enum { MKI_TENSOR64_SHAPES = 9 };

/* Eight warps keep the cores busy alone. Four need a second block beside them, which also hides their stores. */
MKI_TABLE mki_tensor64_shape mki_tensor64_shapes[MKI_TENSOR64_SHAPES] = {
    {128, 128, 64, 32, 4, 1, 2247, 2150, 9540}, /* the least power for a product, so the quickest on large ones */
    {128, 64, 64, 32, 4, 2, 1342, 1159, 3880},  {96, 96, 48, 48, 4, 2, 1589, 1327, 3430},
    {96, 64, 48, 32, 4, 2, 945, 879, 2980},     {64, 96, 32, 48, 4, 2, 1135, 920, 2730},
    {64, 64, 32, 32, 4, 3, 782, 646, 2100},     {64, 64, 32, 16, 6, 2, 643, 645, 2890},
    {64, 32, 32, 16, 4, 4, 480, 269, 1350},     {32, 32, 16, 16, 6, 4, 221, 134, 880},
};

/* A block computes each of the first `whole_tiles` tiles. The rest are cut along k, with a block for each piece. */
typedef struct {
    int shape; /* an index of mki_tensor64_shapes */
    int row_bands, col_bands;
    int whole_tiles, cut_tiles;
    int pieces, piece_steps;
    int resident; /* the most blocks that a multiprocessor is given at once */
} mki_tensor64_tiling;

typedef struct {
    mki_gemm product;
    mki_tensor64_tiling tiling;
    double *partial_sums; /* row-major tiles, by piece and then by tile */
} mki_tensor64_work;

typedef struct {
    int matrix, row_band, col_band;
} mki_tensor64_place;

/* Tiles go down stripes of a few bands, so that a wave of them shares its operands in the cache. */
MKI_INLINE mki_tensor64_place mki_tensor64_place_of(const mki_tensor64_tiling *tiling, unsigned tile) {
    const unsigned stripe = 12, down = tiling->row_bands, across = tiling->col_bands;
    unsigned index = tile % (down * across), top = index / across / stripe * stripe;
    unsigned height = down - top < stripe ? down - top : stripe, within = index - top * across;
    mki_tensor64_place place = {(int)(tile / (down * across)), (int)(top + within % height), (int)(within / height)};
    return place;
}
