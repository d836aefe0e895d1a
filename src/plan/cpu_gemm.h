/* How the CPU cuts a product up.
 *
 * c is cut into tasks, which threads take in turn and which share nothing. A task goes through k in steps of `depth`.
 * In each step it takes one strip of b at a time, sized for a cache, and runs all its rows of a past it. Where c is
 * small and k long, k is also cut into pieces, whose sums are added in order at the end.
 *
 * The order of an element's sum depends on the method, `depth` and the pieces, and none of them on the threads.
 * Tasks and strips begin on multiples of the register tile, so an element meets the same code however c is cut. */
#pragma once
#include "plan/cpu_method.h"

/* Sizes and strides count elements, and offsets bytes. */
typedef struct {
    mki_cpu_method method;
    int64_t tile_rows, tile_cols;
    int64_t depth, strip_cols, pieces, piece_depth;
    bool distant_a, distant_b, distant_c; /* worth prefetching */
    int64_t streamed_tiles; /* of one matrix, where each task prefetches the next one's matrices; otherwise 0 */

    int threads;
    int64_t task_rows, task_cols, task_batch;  /* the last of each may be smaller */
    int64_t row_tasks, col_tasks, batch_tasks; /* in one piece */
    int64_t tasks, tasks_a_turn;               /* in all, and how many a thread takes at once */

    int64_t line_stride;                  /* between packed lines along k: rows of a, and for dots columns of b */
    int64_t panel_cols;                   /* the width of a packed panel of b */
    int64_t packed_a_size, packed_b_size; /* of one matrix */
    int64_t sums_stride;                  /* between rows of staged sums */
    int64_t packed_a_offset, sums_offset; /* in a thread's workspace, which begins with the strip of b */
    int64_t thread_bytes, shared_bytes;   /* whole cache lines; the second holds the pieces' sums */
} mki_cpu_plan;

/* For a product with k > 0. */
void mki_plan_cpu_gemm(const mki_gemm *product, const mki_cpu_facts *facts, mki_cpu_plan *plan);
