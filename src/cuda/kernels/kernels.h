/* The launchers, as the C side sees them. Each only queues its kernel. */
#pragma once
#include "plan/complex_packing.h"
#include "plan/copy_tiling.h"
#include "plan/gpu_facts.h"
#include "plan/in_place.h"
#include "plan/residue_layout.h"
#include "plan/split_layout.h"
#include "plan/staged_work.h"
#include "plan/tensor64_layout.h"
#include "plan/tiny_route.h"

#include <cuda.h>
#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    cudaStream_t stream;
    int device;
    uint64_t context_serial; /* from 1 up, never used twice */
    const mki_gpu_facts *facts;
    struct mki_plan_memo *plans;
} mki_queue;

typedef struct {
    CUtensorMap a, b; /* for the copy engine */
    mki_staged_work staged;
    bool maps_operands;
    bool c_in_quads; /* its rows are runs of aligned groups of four elements */
} mki_fused_work;

/* Plans a copy, and picks one of the next two. */
cudaError_t mki_launch_copy(const mki_queue *queue, mk_matrix from, mk_matrix to);
cudaError_t mki_launch_staged_copy(const mki_queue *queue, const mki_copy_tiling *tiling);
cudaError_t mki_launch_element_copy(const mki_queue *queue, const mki_copy_tiling *tiling);
cudaError_t mki_launch_join(const mki_queue *queue, const mki_join_tiling *join, const mki_part_list *list);
cudaError_t mki_launch_tile_swap(const mki_queue *queue, const mki_copy_tiling *tiling);
cudaError_t mki_launch_cell_transpose(const mki_queue *queue, const mki_cells *cells);
cudaError_t mki_launch_random(const mki_queue *queue, mk_distribution distribution, uint64_t seed, mk_matrix to);
cudaError_t mki_launch_tiny_gemm(const mki_queue *queue, const mki_gemm *product, mki_tiny_work work);
cudaError_t mki_launch_shallow_gemm(const mki_queue *queue, const mki_staged_work *work);
cudaError_t mki_launch_vector_gemm(const mki_queue *queue, const mki_staged_work *work);
cudaError_t mki_launch_plain_gemm(const mki_queue *queue, const mki_gemm *product);
cudaError_t mki_launch_complex_gemm(const mki_queue *queue, const mki_gemm *product, int lanes_per_element);
cudaError_t mki_launch_complex_expand(const mki_queue *queue, const mki_packed_operand *operand);
cudaError_t mki_launch_complex_finish(const mki_queue *queue, const mki_gemm *product, mk_matrix sums);
/* Kernels built for an older architecture lack the wait that a chained launch relies on, whatever card runs them. */
cudaError_t mki_portable_kernels_chain(bool *chain);

/* Hopper only. */
cudaError_t mki_count_block_pairs(int device, int *pairs);
cudaError_t mki_launch_stream_gemm(const mki_queue *queue, const mki_stream_work *work);
cudaError_t mki_launch_fused_gemm(const mki_queue *queue, const mki_fused_work *work);
/* Matrix p of c is the sum of the next partial.batch / c.batch packed matrices; c has fewer than 2^27 elements. */
cudaError_t mki_launch_add_pieces(const mki_queue *queue, const mki_gemm *product, mk_matrix partial);
cudaError_t mki_launch_split_operands(const mki_queue *queue, const mki_split_work *work, int segments_each);
cudaError_t mki_launch_split_product(const mki_queue *queue, const mki_split_work *work);
cudaError_t mki_launch_split_pieces(const mki_queue *queue, const mki_split_work *work);
cudaError_t mki_launch_residue_reset(const mki_queue *queue, const mki_residue_work *work);
cudaError_t mki_launch_residue_survey(const mki_queue *queue, const mki_residue_work *work, int blocks_per_strip);
cudaError_t mki_launch_residue_sample(const mki_queue *queue, const mki_residue_work *work);
cudaError_t mki_launch_residue_bounds(const mki_queue *queue, const mki_residue_work *work);
cudaError_t mki_launch_residue_choice(const mki_queue *queue, const mki_residue_work *work);
cudaError_t mki_launch_residue_pack(const mki_queue *queue, const mki_residue_work *work);
cudaError_t mki_launch_residue_product(const mki_queue *queue, const mki_residue_work *work, mki_round round);
cudaError_t mki_launch_residue_store(const mki_queue *queue, const mki_residue_work *work, mki_round round);
cudaError_t mki_launch_repair(const mki_queue *queue, const mki_gemm *product, const mki_tiling *tiling,
                              const mki_repair_queue *repairs);
cudaError_t mki_launch_tensor64_gemm(const mki_queue *queue, const mki_tensor64_work *work);

#ifdef __cplusplus
}
#endif
