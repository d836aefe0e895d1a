/* Blocks that are contiguous along axes[0] in `to` and along axes[1] in `from`, and the loop that takes any other. */
#pragma once
#include "core/arithmetic.h"
#include "cpu/kernels/moves/lanes.h"

/* The processor's own prefetching loses its way in rows that are read backwards. */
SPECIALIZED void draw_in_backwards(const char *base, int64_t offset, mki_move_axis row) {
    if (row.from_step < -MKI_LINE_BYTES) return;
    for (int64_t at = 0; at > row.length * row.from_step; at -= MKI_LINE_BYTES) draw_in(base, offset + at);
}

/* The longest axis goes innermost. */
SPECIALIZED void copy_elements(const mki_move *block, int64_t size) {
    const mki_move_axis *axes = block->axes;
    int longest = axes[1].length > axes[0].length;
    if (axes[2].length > axes[longest].length) longest = 2;
    const mki_move_axis inner = axes[longest], middle = axes[longest == 0], outer = axes[longest == 2 ? 1 : 2];
    for (int64_t k = 0; k < outer.length; k++) {
        for (int64_t j = 0; j < middle.length; j++) {
            const char *from = block->from + k * outer.from_step + j * middle.from_step;
            char *to = block->to + k * outer.to_step + j * middle.to_step;
            if (block->paced && block->ahead) draw_in_backwards(from, block->ahead, inner);
            _Pragma("GCC unroll 4") for (int64_t i = 0; i < inner.length; i++)
                memcpy(to + i * inner.to_step, from + i * inner.from_step, (size_t)size);
        }
    }
}

/* One matrix: `rows` rows of `from`, each of `cols` elements, become the columns of `to`. */
typedef struct {
    const char *from;
    char *to;
    int64_t rows, cols, from_step, to_step, ahead;
} sheet;

/* Transposes the square of elements in each lane of `count` vectors, or with a size of 16 the square of lanes. Each
 * round moves one bit of the row number into the column number. */
SPECIALIZED void transpose_vectors(bits *square, int64_t count, int64_t size) {
    bits zipped[LANE_BYTES];
    EACH_UNROLLED(int round = 0; round < __builtin_ctzll((uint64_t)count); round++) {
        EACH_UNROLLED(int64_t i = 0; i < count; i++) {
            bits x = square[i / 2], y = square[i / 2 + count / 2];
            zipped[i] = size == LANE_BYTES ? zip_lanes(x, y, i % 2) : zip(x, y, size, i % 2);
        }
        EACH_UNROLLED(int64_t i = 0; i < count; i++) square[i] = zipped[i];
    }
}

/* Loads and transposes `lanes` squares that lie side by side, each one lane wide. */
SPECIALIZED void load_squares(const sheet *matrix, int64_t top, int64_t left, int64_t size, int64_t lanes, int64_t rows,
                              bits *square) {
    const char *row = matrix->from + top * matrix->from_step + left * size;
    EACH_UNROLLED(int64_t i = 0; i < LANE_BYTES / size; i++) {
        if (i > 0 && i < rows) row += matrix->from_step;
        draw_in(row, matrix->ahead);
        square[i] = lanes > 1 ? load_vector(row) : load_lane(row);
    }
    transpose_vectors(square, LANE_BYTES / size, size);
}

/* With fewer `rows` than a square has, the stores run over into the next rows of `to`; with fewer `cols`, the loads run
 * over into the next rows of `from`. */
SPECIALIZED void transpose_squares(const sheet *matrix, int64_t top, int64_t left, int64_t size, int64_t lanes,
                                   int64_t rows, int64_t cols) {
    const int64_t side = LANE_BYTES / size;
    bits square[LANE_BYTES];
    load_squares(matrix, top, left, size, lanes, rows, square);
    char *to = matrix->to + left * matrix->to_step + top * size;
    EACH_UNROLLED(int64_t index = 0; index < lanes; index++) {
        EACH_UNROLLED(int64_t i = 0; i < side; i++) {
            if (i < cols) store_lane(to + (index * side + i) * matrix->to_step, square[i], index);
        }
    }
}

/* A square that is a whole vector wide and high, and so takes the fewest stores. */
SPECIALIZED void transpose_large_square(const sheet *matrix, int64_t top, int64_t left, int64_t size) {
    const int64_t side = LANE_BYTES / size;
    bits squares[VECTOR_LANES][LANE_BYTES], rows[VECTOR_LANES];
    EACH_UNROLLED(int64_t index = 0; index < VECTOR_LANES; index++) {
        load_squares(matrix, top + index * side, left, size, VECTOR_LANES, side, squares[index]);
    }
    char *to = matrix->to + left * matrix->to_step + top * size;
    EACH_UNROLLED(int64_t i = 0; i < side; i++) {
        EACH_UNROLLED(int64_t index = 0; index < VECTOR_LANES; index++) rows[index] = squares[index][i];
        transpose_vectors(rows, VECTOR_LANES, LANE_BYTES);
        EACH_UNROLLED(int64_t index = 0; index < VECTOR_LANES; index++) {
            memcpy(to + (index * side + i) * matrix->to_step, &rows[index], VECTOR_BYTES);
        }
    }
}

/* Steps of `down` by `across` lanes. The last squares of a row or a column overlap their neighbours. */
SPECIALIZED void transpose_by_squares(const sheet *matrix, int64_t size, int64_t down, int64_t across) {
    const int64_t side = LANE_BYTES / size, height = down * side, width = across * side;
    for (int64_t i = 0; i < matrix->rows; i += height) {
        for (int64_t j = 0; j < matrix->cols; j += width) {
            int64_t top = mki_min(i, matrix->rows - height), left = mki_min(j, matrix->cols - width);
            if (down > 1)
                transpose_large_square(matrix, top, left, size);
            else
                transpose_squares(matrix, top, left, size, across, side, side);
        }
    }
}

SPECIALIZED void transpose_rest(const sheet *matrix, int64_t top, int64_t left, int64_t size) {
    for (int64_t i = top; i < matrix->rows; i++)
        for (int64_t j = left; j < matrix->cols; j++)
            memcpy(matrix->to + j * matrix->to_step + i * size, matrix->from + i * matrix->from_step + j * size,
                   (size_t)size);
}

/* With a constant `ways`, the compiler turns these loops into whole-vector permutes. */
SPECIALIZED void weave(const char *restrict from, char *restrict to, int64_t step, int64_t count, int64_t size,
                       int64_t ways, bool apart) {
    for (int64_t i = 0; i < count; i++) {
        EACH_UNROLLED(int64_t way = 0; way < ways; way++) {
            int64_t woven = (i * ways + way) * size, planar = way * step + i * size;
            memcpy(to + (apart ? planar : woven), from + (apart ? woven : planar), (size_t)size);
        }
    }
}

SPECIALIZED void weave_by(const sheet *matrix, int64_t size, int64_t ways, bool apart) {
    const int64_t chunk = 4 * (MKI_LINE_BYTES / size), count = apart ? matrix->rows : matrix->cols;
    for (int64_t done = 0; done < count; done += chunk) {
        const char *from = matrix->from + done * size * (apart ? ways : 1);
        char *to = matrix->to + done * size * (apart ? 1 : ways);
        for (int64_t way = 0; way < ways; way++)
            for (int64_t at = 0; at < chunk * size; at += MKI_LINE_BYTES)
                draw_in(from, way * (apart ? chunk * size : matrix->from_step) + at + matrix->ahead);
        weave(from, to, apart ? matrix->to_step : matrix->from_step, mki_min(chunk, count - done), size, ways, apart);
    }
}

SPECIALIZED void weave_few(const sheet *matrix, int64_t size, int64_t ways, bool apart) {
    switch (ways) {
    case 2: weave_by(matrix, size, 2, apart); break;
    case 3: weave_by(matrix, size, 3, apart); break;
    default: weave_by(matrix, size, 4, apart); break;
    }
}

enum { MOST_WAYS = 4, THIN_LENGTH = 32 };

/* Short packed rows in `from`. The last few, where a load would run past the end, go singly. */
SPECIALIZED void transpose_narrow(const sheet *matrix, int64_t size) {
    const int64_t side = LANE_BYTES / size, spare = side / matrix->cols;
    int64_t top = 0;
    for (; top + side + spare <= matrix->rows; top += side)
        transpose_squares(matrix, top, 0, size, 1, side, matrix->cols);
    transpose_rest(matrix, top, 0, size);
}

/* Short packed rows in `to`, likewise. */
SPECIALIZED void transpose_flat(const sheet *matrix, int64_t size) {
    const int64_t side = LANE_BYTES / size, width = VECTOR_LANES * side, spare = side / matrix->rows;
    int64_t left = 0;
    for (; left + width + spare <= matrix->cols; left += width)
        transpose_squares(matrix, 0, left, size, VECTOR_LANES, matrix->rows, side);
    transpose_rest(matrix, 0, left, size);
}

SPECIALIZED void transpose_block(const mki_move *block, int64_t size) {
    const int64_t side = LANE_BYTES / size, rows = block->axes[0].length, cols = block->axes[1].length;
    const mki_move_axis batch = block->axes[2];
    sheet matrix = {NULL, NULL, rows, cols, block->axes[0].from_step, block->axes[1].to_step, block->ahead};
    bool narrow = matrix.from_step == cols * size && rows >= THIN_LENGTH;
    bool flat = matrix.to_step == rows * size && cols >= THIN_LENGTH;
    if ((cols < side && !narrow) || (rows < side && !flat)) {
        copy_elements(block, size);
        return;
    }
    for (int64_t k = 0; k < batch.length; k++) {
        matrix.from = block->from + k * batch.from_step;
        matrix.to = block->to + k * batch.to_step;
        if (size < LANE_BYTES && narrow && cols <= MOST_WAYS)
            weave_few(&matrix, size, cols, true);
        else if (size < LANE_BYTES && flat && rows <= MOST_WAYS)
            weave_few(&matrix, size, rows, false);
        else if (side > MOST_WAYS && cols < side)
            transpose_narrow(&matrix, size);
        else if (side > MOST_WAYS && rows < side)
            transpose_flat(&matrix, size);
        else if (cols * size < VECTOR_BYTES)
            transpose_by_squares(&matrix, size, 1, 1);
        else if (rows * size < VECTOR_BYTES || block->paced)
            transpose_by_squares(&matrix, size, 1, VECTOR_LANES);
        else
            transpose_by_squares(&matrix, size, VECTOR_LANES, VECTOR_LANES);
    }
}
