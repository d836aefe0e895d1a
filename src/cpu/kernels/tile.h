/* What the two products share: sums in registers, their way into c, and the walk over a step's tiles. */
#pragma once
#include "cpu/kernels.h"
#include "cpu/kernels/vector.h"

typedef struct {
    vector at[TILE_ROWS][TILE_VECTORS];
} tile_sums;

/* Offsets into a step's blocks. */
typedef struct {
    int64_t a, b, c, bias;
} corner;

/* Tiles of one shape, evenly spaced, which one call computes. */
typedef struct {
    const mki_cpu_step *step;
    int64_t row;            /* of the first, counted in tiles */
    int64_t rows, cols;     /* of each */
    int64_t count, earlier; /* tiles in this run, and in those before it */
    corner first, spacing;
} tile_run;

#define EACH_SUM(rows, vectors)                                                                                        \
    UNROLLED for (int64_t i = 0; i < (rows); i++) UNROLLED for (int64_t v = 0; v < (vectors); v++)

/* Two units with a latency of four need eight independent sums, so a small tile deals its terms out to several.
 * One or two rows have registers for several in any case, and shorter sums round less. */
KERNEL_INLINE int chains_for(int rows, int vectors) {
    return rows > 2 && rows * vectors >= 8 ? 1 : rows > 1 && rows * vectors > 2 ? 2 : 4;
}

/* Runs a statement for each chain q. Unless a loop is unrolled, which no pragma ensures here, sums go to memory. */
#define EACH_CHAIN(chains, ...)                                                                                        \
    do {                                                                                                               \
        int64_t q = 0;                                                                                                 \
        __VA_ARGS__;                                                                                                   \
        if (++q == (chains)) break;                                                                                    \
        __VA_ARGS__;                                                                                                   \
        if (++q == (chains)) break;                                                                                    \
        __VA_ARGS__;                                                                                                   \
        ++q;                                                                                                           \
        __VA_ARGS__;                                                                                                   \
    } while (0)

#define EIGHT_TIMES(...)                                                                                               \
    do {                                                                                                               \
        EACH_CHAIN(4, __VA_ARGS__);                                                                                    \
        EACH_CHAIN(4, __VA_ARGS__);                                                                                    \
    } while (0)

KERNEL_INLINE void clear_sums(tile_sums *sums, int rows, int vectors) {
    EACH_SUM(rows, vectors) sums->at[i][v] = (vector){0};
}

KERNEL_INLINE void add_sums(tile_sums *sums, const tile_sums *more, int rows, int vectors) {
    EACH_SUM(rows, vectors) sums->at[i][v] += more->at[i][v];
}

KERNEL_INLINE void advance(corner *at, const corner *by) {
    at->a += by->a;
    at->b += by->b;
    at->c += by->c;
    at->bias += by->bias;
}

KERNEL_INLINE void feed_streams(const mki_stream *streams, int64_t tile) {
    if (!streams) return;
    UNROLLED for (int which = 0; which < 3; which++) {
        int64_t bytes = streams[which].bytes_a_tile;
        const real *share = (const real *)(streams[which].start + (uintptr_t)(tile * bytes));
        for (int64_t i = 0; i * (int64_t)sizeof(real) < bytes; i += LINE_ELEMENTS) prefetch(share, i);
    }
}

/* What a run needs to update c, copied out of the step so that no store makes the compiler read it again. */
typedef struct {
    real *c;
    const real *bias;
    int64_t stride, bias_stride;
    real alpha, beta;
    bool bias_varies, stores_only; /* along a row; alpha is 1 and there is nothing to add */
} destination;

KERNEL_INLINE destination destination_of(const mki_cpu_step *step) {
    return (destination){step->c.data,
                         step->bias.data,
                         step->c.row_stride,
                         step->bias.row_stride,
                         (real)step->alpha,
                         (real)step->beta,
                         step->bias.col_stride == 1,
                         step->alpha == 1 && step->beta == 0 && !step->bias.data};
}

KERNEL_INLINE void scale_and_add(const destination *to, corner at, tile_sums *sums, int rows, int vectors,
                                 int64_t last) {
    EACH_SUM(rows, vectors) sums->at[i][v] *= to->alpha;
    if (to->beta != 0) {
        EACH_SUM(rows, vectors) {
            vector old = load_first(to->c + at.c + i * to->stride + v * LANES, v == vectors - 1 ? last : LANES);
            sums->at[i][v] = multiply_add(broadcast(to->beta), old, sums->at[i][v]);
        }
    }
    if (!to->bias) return;
    const real *bias = to->bias + at.bias;
    if (to->bias_varies) {
        EACH_SUM(rows, vectors) sums->at[i][v] += load_first(bias + v * LANES, v == vectors - 1 ? last : LANES);
    } else {
        EACH_SUM(rows, vectors) sums->at[i][v] += bias[i * to->bias_stride];
    }
}

/* The last vector of each row has `last` lanes. */
KERNEL_INLINE void update_tile(const destination *to, corner at, tile_sums *sums, int rows, int vectors, int64_t last) {
    if (!to->stores_only) scale_and_add(to, at, sums, rows, vectors, last);
    real *row = to->c + at.c;
    UNROLLED for (int64_t i = 0; i < rows; i++) {
        if (i > 0) row += to->stride;
        UNROLLED for (int64_t v = 0; v < vectors - 1; v++) store(row + v * LANES, sums->at[i][v]);
        store_first(row + (int64_t)(vectors - 1) * LANES, last, sums->at[i][vectors - 1]);
    }
}

/* Calls kernel(run, rows, width) with the run's rows and a width from 1 to 4 as constants. */
#define CALL_WITH_WIDTH(kernel, run, rows, width, most)                                                                \
    ((width) == 1                  ? kernel(run, rows, 1)                                                              \
     : (width) == 2 || (most) == 2 ? kernel(run, rows, 2)                                                              \
     : (width) == 3                ? kernel(run, rows, 3)                                                              \
                                   : kernel(run, rows, 4))
#define CALL_WITH_ROWS(call, kernel, run, ...)                                                                         \
    switch ((run)->rows) {                                                                                             \
    case 1: call(kernel, run, 1, __VA_ARGS__); break;                                                                  \
    case 2: call(kernel, run, 2, __VA_ARGS__); break;                                                                  \
    case 3: call(kernel, run, 3, __VA_ARGS__); break;                                                                  \
    case 4: call(kernel, run, 4, __VA_ARGS__); break;                                                                  \
    case 5: call(kernel, run, 5, __VA_ARGS__); break;                                                                  \
    default: call(kernel, run, TILE_ROWS, __VA_ARGS__); break;                                                         \
    }
#define CALL_WITH_SHAPE(kernel, run, width, most) CALL_WITH_ROWS(CALL_WITH_WIDTH, kernel, run, width, most)
#define CALL(kernel, ...) kernel(__VA_ARGS__)

/* Whether the caches would forgive any order, and runs down c are the longer ones. */
KERNEL_INLINE bool is_near_and_tall(const mki_cpu_step *step, int64_t width) {
    enum { MOST_NEAR = 16384 };
    const mk_matrix *c = &step->c;
    return !step->packed_b && !step->distant_a && !step->distant_b && !step->streams &&
           c->rows * width > c->cols * TILE_ROWS && c->rows * c->cols <= MOST_NEAR;
}

/* Covers the step with runs of tiles `width` columns wide, whose parts of b lie `b_spacing` apart. Runs go along the
 * batch if there is one, else along the rows of c, else down it. */
KERNEL_INLINE void walk_tiles(const mki_cpu_step *step, int64_t width, int64_t b_spacing,
                              void (*multiply_run)(const tile_run *)) {
    const mk_matrix *c = &step->c;
    const corner down = {TILE_ROWS * step->a.row_stride, 0, TILE_ROWS * c->row_stride,
                         TILE_ROWS * step->bias.row_stride};
    const corner across = {0, b_spacing, width, width * step->bias.col_stride};
    const corner onward = {step->a.batch_stride, step->b.batch_stride, c->batch_stride, step->bias.batch_stride};
    bool goes_across = c->batch == 1 && c->cols > width && !is_near_and_tall(step, width),
         goes_down = c->batch == 1 && !goes_across;
    tile_run run; /* an initialiser would clear it all first, which takes as long as a tiny product */
    run.step = step;
    run.earlier = 0;
    run.spacing = goes_across ? across : goes_down ? down : onward;
    for (int64_t i = 0; i * TILE_ROWS < c->rows; i += goes_down ? run.count : 1) {
        run.row = i;
        run.rows = mki_min(TILE_ROWS, c->rows - i * TILE_ROWS);
        for (int64_t j = 0; j * width < c->cols; j += goes_across ? run.count : 1) {
            run.cols = mki_min(width, c->cols - j * width);
            run.count = mki_max(1, goes_across ? c->cols / width - j : goes_down ? c->rows / TILE_ROWS - i : c->batch);
            run.first = (corner){i * down.a, j * across.b, i * down.c + j * across.c, i * down.bias + j * across.bias};
            multiply_run(&run);
            run.earlier += run.count;
        }
    }
}
