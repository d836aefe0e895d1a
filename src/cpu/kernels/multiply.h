/* The product with vectors along the rows of b and c. `rows` and `vectors` are constants wherever they are inlined. */
#pragma once
#include "cpu/kernels/tile.h"

enum { LINES_A_ROW = (TILE_COLS + LINE_ELEMENTS - 1) / LINE_ELEMENTS, NEAR_AHEAD = 8 * LINE_ELEMENTS, SHALLOW = 40 };

KERNEL_INLINE int64_t vectors_of(const tile_run *run) {
    return (int64_t)((uint64_t)(run->cols + LANES - 1) / LANES);
}

KERNEL_INLINE void add_products(tile_sums *sums, const real *a, int64_t a_stride, const real *b, int rows, int vectors,
                                int64_t last) {
    vector b_row[TILE_VECTORS];
    UNROLLED for (int64_t v = 0; v < vectors; v++) b_row[v] =
        load_first(b + v * LANES, v == vectors - 1 ? last : LANES);
    UNROLLED for (int i = 0; i < rows; i++) {
        vector a_element = broadcast(a[i * a_stride]);
        UNROLLED for (int v = 0; v < vectors; v++) sums->at[i][v] = multiply_add(a_element, b_row[v], sums->at[i][v]);
    }
}

/* ---- Whole tiles of a packed b and contiguous rows of a, where large products spend their time ---- */

typedef struct {
    int64_t a_ahead;      /* from a to the row that this tile prefetches for a later one */
    const real *upcoming; /* a run that this tile prefetches for the next packing */
    int64_t upcoming_count;
} errands;

KERNEL_INLINE void multiply_packed_tile(const mki_cpu_step *step, corner at, errands fetch) {
    tile_sums sums;
    clear_sums(&sums, TILE_ROWS, TILE_VECTORS);
    const real *a = (const real *)step->a.data + at.a, *b = (const real *)step->b.data + at.b;
    const real *c = (const real *)step->c.data + at.c;
    int64_t l = 0, depth = step->a.cols, a_stride = step->a.row_stride;
    /* Prefetches are spread out, so that they never hold up the stream of b. Those for c come last, or that stream
     * would evict them. */
    for (int64_t lines_left = depth / LINE_ELEMENTS; lines_left-- > 0;) {
        prefetch(a, fetch.a_ahead + l);
        if (l < fetch.upcoming_count) prefetch(fetch.upcoming, l);
        if (lines_left < TILE_ROWS) {
            prefetch_run(c, lines_left * step->c.row_stride, TILE_COLS);
            prefetch(c, lines_left * step->c.row_stride + TILE_COLS - 1);
        }
        for (int term = 0; term < LINE_ELEMENTS; term++, l++)
            add_products(&sums, a + l, a_stride, b + l * TILE_COLS, TILE_ROWS, TILE_VECTORS, LANES);
    }
    for (; l < depth; l++) add_products(&sums, a + l, a_stride, b + l * TILE_COLS, TILE_ROWS, TILE_VECTORS, LANES);
    const destination to = destination_of(step);
    update_tile(&to, at, &sums, TILE_ROWS, TILE_VECTORS, LANES);
}

/* The run goes across. The step's last tiles take one contiguous run of the upcoming block each. */
static __attribute__((noinline)) void multiply_packed_run(const tile_run *run) {
    const mki_cpu_step *step = run->step;
    const mk_matrix *next = &step->upcoming;
    bool by_rows = next->col_stride == 1;
    int64_t lines = by_rows ? next->rows : next->row_stride == 1 ? next->cols : 0;
    int64_t parts = mki_is_complex(next->dtype) ? 2 : 1,
            stride = parts * (by_rows ? next->row_stride : next->col_stride);
    int64_t length = parts * (by_rows ? next->cols : next->rows) + LINE_ELEMENTS - 1; /* it may begin within a line */
    int64_t line = run->row * run->count + mki_min(0, lines - step->c.rows / TILE_ROWS * run->count);
    corner at = run->first;
    for (int64_t j = 0; j < run->count; j++, line++, advance(&at, &run->spacing)) {
        errands fetch = {(TILE_ROWS + mki_min(j, TILE_ROWS - 1)) * step->a.row_stride};
        if (line >= 0) fetch = (errands){fetch.a_ahead, (const real *)next->data + line * stride, length};
        feed_streams(step->streams, run->earlier + j);
        multiply_packed_tile(step, at, fetch);
    }
}

/* ---- Any tile, with any strides ---- */

/* Where b is read in place, the first few rows of tiles share the prefetching of the next block. */
typedef struct {
    int64_t lines, ahead;
} b_errand;

KERNEL_INLINE b_errand errand_of_row(const mki_cpu_step *step, int64_t row) {
    if (step->packed_b || step->upcoming.rows == 0) return (b_errand){0};
    int64_t row_tiles = mki_ceil_div(step->c.rows, TILE_ROWS);
    int64_t lines = row_tiles >= LINES_A_ROW ? 1 : row_tiles > 1 ? 2 : LINES_A_ROW;
    int64_t ahead = (const real *)step->upcoming.data - (const real *)step->b.data + row * lines * LINE_ELEMENTS;
    /* A lone row of tiles takes the whole width as one strip, so it looks only a little way to the right: about as many
     * lines in all, whatever the depth. */
    if (row_tiles == 1 && step->c.cols > NEAR_AHEAD) ahead = (int64_t)NEAR_AHEAD * (step->a.cols <= 8 ? 2 : 1);
    return (b_errand){row * lines * LINE_ELEMENTS < mki_min(step->c.cols, TILE_COLS) ? lines : 0, ahead};
}

KERNEL_INLINE void run_errand(const real *b, b_errand fetch) {
    UNROLLED for (int64_t line = 0; line < LINES_A_ROW; line++) {
        if (line < 3 && line == fetch.lines) return;
        prefetch(b, fetch.ahead + line * LINE_ELEMENTS);
    }
}

KERNEL_INLINE void multiply_tile(const mki_cpu_step *step, corner at, b_errand fetch, int rows, int vectors,
                                 int64_t last) {
    tile_sums sums[4];
    const int chains = chains_for(rows, vectors);
    /* A complex number's two terms often cancel, so they join the same chain. */
    const int64_t terms = chains > 1 ? 2 : 1;
    EACH_CHAIN(chains, clear_sums(&sums[q], rows, vectors));
    const real *a = (const real *)step->a.data + at.a, *b = (const real *)step->b.data + at.b;
    int64_t a_stride = step->a.row_stride, a_step = step->a.col_stride, b_step = step->b.row_stride;
    int64_t depth = step->a.cols, whole = depth & -(chains * terms), l = 0;
    while (l < whole) {
        int64_t end = whole;
        if (step->distant_a) {
            UNROLLED for (int i = 0; i < TILE_ROWS; i++) prefetch(a, l * a_step + (TILE_ROWS + i) * a_stride);
            end = mki_min(l + LINE_ELEMENTS, whole);
        }
        do {
            EACH_CHAIN(
                chains, UNROLLED for (int64_t term = 0; term < terms; term++, l++) {
                    if (vectors == TILE_VECTORS) run_errand(b + l * b_step, fetch);
                    add_products(&sums[q], a + l * a_step, a_stride, b + l * b_step, rows, vectors, last);
                });
        } while (l < end);
    }
    EACH_CHAIN(chains, if (q > 0) add_sums(sums, &sums[q], rows, vectors));
    for (; chains > 1 && l < depth; l++)
        add_products(sums, a + l * a_step, a_stride, b + l * b_step, rows, vectors, last);
    const destination to = destination_of(step);
    update_tile(&to, at, sums, rows, vectors, last);
}

KERNEL_INLINE void multiply_run_of_shape(const tile_run *run, int rows, int vectors) {
    int64_t last = run->cols - (int64_t)(vectors - 1) * LANES;
    b_errand fetch = errand_of_row(run->step, run->row);
    corner at = run->first;
    for (int64_t i = 0; i < run->count; i++, advance(&at, &run->spacing)) {
        feed_streams(run->step->streams, run->earlier + i);
        multiply_tile(run->step, at, fetch, rows, vectors, last);
        if (fetch.lines > 0 && run->spacing.b == 0) fetch = errand_of_row(run->step, run->row + i + 1);
    }
}

static __attribute__((noinline)) void multiply_any_run(const tile_run *run) {
    int64_t vectors = vectors_of(run);
    CALL_WITH_SHAPE(multiply_run_of_shape, run, vectors, TILE_VECTORS)
}

/* ---- A few terms, or operands that are near, where all that counts is how little else a tile does ---- */

KERNEL_INLINE void multiply_lean_tiles(const tile_run *run, int rows, int vectors, int64_t last) {
    const mki_cpu_step *step = run->step;
    const destination to = destination_of(step);
    const mki_stream *streams = step->streams;
    int64_t a_stride = step->a.row_stride, a_step = step->a.col_stride, b_step = step->b.row_stride;
    int64_t depth = step->a.cols;
    const real *first_a = step->a.data, *first_b = step->b.data;
    corner at = run->first;
    bool distant_c = step->distant_c, unrolls = rows <= 2 && __builtin_constant_p(last);
    for (int64_t tile = 0; tile < run->count; tile++, advance(&at, &run->spacing)) {
        feed_streams(streams, run->earlier + tile);
        if (distant_c) {
            EACH_SUM(rows, vectors) prefetch(to.c, at.c + 2 * run->spacing.c + i * to.stride + v * LANES);
        }
        tile_sums sums;
        clear_sums(&sums, rows, vectors);
        const real *a = first_a + at.a, *b = first_b + at.b;
        int64_t l = 0;
        /* Unrolled, each load follows one row of b from tile to tile, which the processor's prefetching can see. */
        while (unrolls && l + 8 <= depth)
            EIGHT_TIMES(add_products(&sums, a + l * a_step, a_stride, b + l * b_step, rows, vectors, last); l++);
        for (; l < depth; l++) add_products(&sums, a + l * a_step, a_stride, b + l * b_step, rows, vectors, last);
        update_tile(&to, at, &sums, rows, vectors, last);
    }
}

KERNEL_INLINE void multiply_lean_of_shape(const tile_run *run, int rows, int vectors) {
    multiply_lean_tiles(run, rows, vectors, run->cols - (int64_t)(vectors - 1) * LANES);
}

/* Tiles of the full width get code without masks. */
static __attribute__((noinline)) void multiply_wide_lean_run(const tile_run *run) {
    CALL_WITH_ROWS(CALL, multiply_lean_tiles, run, TILE_VECTORS, LANES)
}

static __attribute__((noinline)) void multiply_narrow_lean_run(const tile_run *run) {
    int64_t vectors = vectors_of(run);
    CALL_WITH_SHAPE(multiply_lean_of_shape, run, vectors, TILE_VECTORS)
}

static inline bool is_lean(const tile_run *run) {
    const mki_cpu_step *step = run->step;
    if (step->a.cols <= SHALLOW) return step->packed_b || !step->distant_b;
    return !step->packed_b && !step->distant_a && !step->distant_b &&
           chains_for((int)run->rows, (int)vectors_of(run)) == 1;
}

static inline void multiply_run(const tile_run *run) {
    const mki_cpu_step *step = run->step;
    bool is_wide = run->cols == TILE_COLS, is_whole = is_wide && run->rows == TILE_ROWS;
    if (is_lean(run))
        (is_wide ? multiply_wide_lean_run : multiply_narrow_lean_run)(run);
    else if (step->packed_b && is_whole && step->a.col_stride == 1 && step->c.batch == 1 && step->c.cols > TILE_COLS)
        multiply_packed_run(run);
    else
        multiply_any_run(run);
}

static void multiply_tiles(const mki_cpu_step *step) {
    walk_tiles(step, TILE_COLS, step->panel_stride, multiply_run);
}
