/* Chooses how a GPU computes a product. Each route offers a plan or declines, and the cheapest offer wins. */
#pragma once
#include "plan/gemm.h"
#include "plan/gpu_facts.h"
#include "plan/tensor64_layout.h"

typedef enum {
    MKI_ROUTE_TINY,
    MKI_ROUTE_VECTOR,
    MKI_ROUTE_SHALLOW,
    MKI_ROUTE_STREAM,
    MKI_ROUTE_FUSED,
    MKI_ROUTE_PLAIN,
    MKI_ROUTE_SPLIT,
    MKI_ROUTE_RESIDUE,
    MKI_ROUTE_TENSOR64,
    MKI_ROUTE_COMPLEX, /* the routes from here on take complex types, and those before real ones */
    MKI_ROUTE_PACKED,
    MKI_ROUTE_COUNT,
} mki_gpu_route;

typedef struct {
    const mki_gpu_facts *facts;
    size_t workspace_limit;
    bool plain;
    const char *forced_route; /* null for the cheapest; "tensor64:a" or "fused:a2" also forces a tiling */
} mki_gpu_terms;

/* For the routes whose tiles vary. */
typedef struct {
    int rows, cols, depth; /* powers of two */
    int pieces;            /* of k */
    int warp_side;
    bool transposed; /* the kernel sees c transposed, and so a and b exchanged */
} mki_tile_choice;

typedef struct {
    mki_gpu_route route;
    double microseconds; /* an estimate, good for comparing routes */
    size_t workspace_bytes;
    int64_t block_rows, block_cols, block_batch; /* the part of c that one round of launches computes */
    mki_tile_choice tile;
    mki_tensor64_tiling tensor64;
    mki_gpu_route real_route; /* the one that a packed complex product goes on to */
    bool interleaves;         /* and whether that reads an operand across its complex numbers, to spare a copy */
} mki_gpu_plan;

const char *mki_route_name(mki_gpu_route route);
mki_gpu_plan mki_plan_gpu_gemm(const mki_gemm *product, const mki_gpu_terms *terms);
void mki_describe_gpu_plan(const mki_gemm *product, const mki_gpu_terms *terms, mk_plan_info *info);

int64_t mki_count_blocks(const mki_gemm *product, const mki_gpu_plan *plan);
mki_gemm mki_gpu_block_at(const mki_gemm *product, const mki_gpu_plan *plan, int64_t index);
