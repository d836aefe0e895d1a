/* A low, wide strip of a large transpose, which streams to memory as it is turned: a line of each row at a time. */
#pragma once
#include "cpu/kernels/moves/rows.h"
#include "cpu/kernels/moves/transpose.h"
#include "plan/cpu_copy.h"

enum { STEPS_AHEAD = 2 };

/* Returns how many columns are done: none unless the strip has its full height and `to` starts on a line. */
SPECIALIZED int64_t stream_strip_sized(const mki_move *strip, int64_t size) {
    const int64_t rows = mki_strip_rows(size), cols = MKI_LINE_BYTES / size, run = rows * size;
    const int64_t width = strip->axes[1].length, to_step = strip->axes[1].to_step, next_strip = strip->ahead;
    if (strip->axes[0].length != rows || (uintptr_t)strip->to % MKI_LINE_BYTES != 0) return 0;
    _Alignas(MKI_LINE_BYTES) char turned[2 * MKI_LINE_BYTES * MKI_LINE_BYTES];
    sheet step = {strip->from, turned, rows, cols, strip->axes[0].from_step, run};
    char *to = strip->to;
    int64_t done = 0;
    for (; done + cols <= width; done += cols, step.from += MKI_LINE_BYTES) {
        step.ahead =
            (int64_t)STEPS_AHEAD * MKI_LINE_BYTES + (done + STEPS_AHEAD * cols < width ? 0 : next_strip - width * size);
        transpose_by_squares(&step, size, size < 8 ? 1 : VECTOR_LANES, VECTOR_LANES);
        for (int64_t j = 0; j < cols; j++, to += to_step) EACH_UNROLLED(int64_t i = 0; i < run; i += VECTOR_BYTES) {
                stream_vector(to + i, load_vector(turned + j * run + i));
            }
    }
    return done;
}

static int64_t stream_strip(const mki_move *strip) {
    switch (strip->size) {
    case 1: return stream_strip_sized(strip, 1);
    case 2: return stream_strip_sized(strip, 2);
    case 4: return stream_strip_sized(strip, 4);
    case 8: return stream_strip_sized(strip, 8);
    default: return stream_strip_sized(strip, 16);
    }
}
