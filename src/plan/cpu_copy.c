#include "plan/cpu_copy.h"

#include "core/arithmetic.h"

enum {
    LINE = 64,
    LINE_PAIR = 2 * LINE,
    BLOCK_BYTES = 16 << 10,
    PACED_BLOCK_BYTES = 4 << 10, /* small, so that reads from memory and writes to it mingle */
    BYTES_AHEAD = 16 << 10,
    SHORTEST_STREAM = 256, /* bytes; shorter runs are mostly partial lines */
    SHORTEST_LONG_READ = 512,
    CACHE_WAY = 4096 /* rows that lie a multiple of this apart compete for one set of the level-1 cache */
};

/* Fills the axes in order. Cuts fall on multiples of 64 elements, which are whole lines of any type. */
static void fill_tile(mki_cpu_copy_plan *plan, int first, int64_t elements) {
    for (int i = 0; i < first; i++) elements /= plan->tile[i];
    for (int i = first; i < MKI_COPY_AXES; i++) {
        int64_t length = plan->copy.axes[i].length;
        plan->tile[i] = length <= elements ? length : elements >= LINE ? elements / LINE * LINE : mki_max(elements, 1);
        elements = plan->tile[i] == length ? elements / length : 1;
    }
}

/* A block reads a line or two from each of many rows, and writes a few lines to each of many others. Short rows of
 * either side are taken whole. A band keeps to as many pages as the processor has translations for. */
static void tile_crosswise(mki_cpu_copy_plan *plan, int64_t elements, int64_t most_elements) {
    enum { WRITTEN_BYTES = 256, WHOLE_ROW_BYTES = 1024, CACHED_WHOLE_ROW = 512, BAND_ROWS = 2048, PAGE = 4096 };
    const mki_copy_axis *axes = plan->copy.axes;
    int64_t from_size = plan->copy.from_size, to_size = plan->copy.to_size, line = LINE / from_size;
    int64_t height = mki_max(plan->beyond_caches ? 64 : 128, WRITTEN_BYTES / to_size);
    height = mki_max(height, elements / axes[1].length / LINE * LINE);
    bool whole = axes[0].length <= height || axes[0].length * to_size <= WHOLE_ROW_BYTES ||
                 (!plan->beyond_caches && axes[0].length <= CACHED_WHOLE_ROW);
    plan->tile[0] = whole ? axes[0].length : height;
    int64_t width = mki_max(elements / plan->tile[0], line);
    while (width * plan->tile[0] > most_elements) width /= 2;
    if (axes[1].length < 2 * line && axes[1].length * plan->tile[0] <= most_elements) width = axes[1].length;
    plan->tile[1] = axes[1].length <= width ? axes[1].length : width > line ? width - width % line : width;
    plan->tile[2] = 1;
    if (whole && plan->tile[1] == axes[1].length) fill_tile(plan, 2, elements);
    plan->band = mki_max(1, mki_max(BAND_ROWS, PAGE / from_size) / plan->tile[1]);
}

/* Whether the copy is a plain transpose that is several blocks wide. */
static bool is_wide_transpose(const mki_cpu_copy_plan *plan) {
    const mki_copy_plan *copy = &plan->copy;
    return copy->from_dtype == copy->to_dtype && copy->axes[0].to_stride == 1 && copy->axes[1].from_stride == 1 &&
           copy->axes[1].length >= 4 * mki_max(plan->tile[1], LINE_PAIR / copy->from_size);
}

/* Rows that lie whole pages apart share a few sets of the level-2 cache, where the lines that are prefetched for a tall
 * block would push each other out. A low block needs rows of `to` that agree on where lines begin. */
static bool is_too_tall(const mki_cpu_copy_plan *plan) {
    const mki_copy_axis *axes = plan->copy.axes;
    return plan->tile[0] < axes[0].length && axes[0].from_stride * plan->copy.from_size % CACHE_WAY == 0 &&
           (axes[1].to_stride | axes[2].to_stride) * plan->copy.to_size % LINE == 0;
}

static void tile_strips(mki_cpu_copy_plan *plan) {
    enum { STRIP_COLS = 1024 }; /* each may be a page of `to`, whose translation should outlast the strip */
    plan->tile[0] = mki_strip_rows(plan->copy.to_size);
    plan->tile[1] = mki_min(plan->copy.axes[1].length, STRIP_COLS);
    plan->band = 1;
}

/* Within the caches, a block that needs no buffer is best tall, and the processor's own prefetching follows it. */
static void tile_tall(mki_cpu_copy_plan *plan) {
    enum { MOST_ROWS = 1024 };
    int64_t rows = plan->copy.axes[0].length, pieces = mki_ceil_div(rows, MOST_ROWS);
    plan->tile[0] = pieces == 1 ? rows : mki_round_up(mki_ceil_div(rows, pieces), LINE);
    plan->tile[1] = mki_max(plan->tile[1], LINE_PAIR / plan->copy.from_size);
    plan->band = 1;
}

/* The largest power of two, up to a line, of which both strides are multiples in bytes. */
static int64_t period_of(int64_t stride, int64_t other_stride, int64_t size) {
    int64_t bits = stride * size | other_stride * size | LINE;
    return bits & -bits;
}

static int64_t elements_past(const char *data, int64_t period, int64_t size) {
    return (int64_t)((uintptr_t)data % (uintptr_t)period) / size;
}

static void cut_on_lines(mki_cpu_copy_plan *plan) {
    const mki_copy_plan *copy = &plan->copy;
    const mki_copy_axis *axes = copy->axes;
    if (plan->tile[0] < axes[0].length && axes[0].to_stride == 1) {
        int64_t period = period_of(axes[1].to_stride, axes[2].to_stride, copy->to_size);
        plan->shift[0] = elements_past(copy->to, period, copy->to_size);
        if (plan->streams) plan->overlap = (LINE - period) / copy->to_size;
    }
    if ((plan->strips || 4 * plan->tile[1] < axes[1].length) && axes[1].from_stride == 1) {
        int64_t period = period_of(axes[0].from_stride, axes[2].from_stride, copy->from_size);
        plan->shift[1] = elements_past(copy->from, period, copy->from_size) % plan->tile[1];
    }
}

/* The bytes of `to` that are contiguous within a block. */
static int64_t written_run(const mki_cpu_copy_plan *plan) {
    int64_t run = 1;
    for (int i = 0; i < MKI_COPY_AXES && plan->copy.axes[i].to_stride == run; i++) run *= plan->tile[i];
    return run * plan->copy.to_size;
}

/* Whether `from` is closer-knit along another axis than axes[0]. That axis becomes axes[1]. */
static bool turn_crosswise(mki_copy_axis *axes) {
    int64_t along = mki_abs(axes[0].from_stride), across = mki_abs(axes[1].from_stride),
            deep = mki_abs(axes[2].from_stride);
    if (deep > 0 && deep < along && (deep < across || across == 0)) {
        mki_copy_axis kept = axes[1];
        axes[1] = axes[2];
        axes[2] = kept;
        return true;
    }
    return across > 0 && across < along;
}

static bool needs_gathering(const mki_cpu_copy_plan *plan, bool crosswise) {
    const mki_copy_plan *copy = &plan->copy;
    bool contiguous = copy->axes[0].from_stride == 1;
    if (contiguous && plan->tile[0] * copy->from_size >= SHORTEST_LONG_READ) return false;
    if (copy->from_dtype != copy->to_dtype) return true;
    if (plan->streams) return !contiguous || written_run(plan) > plan->tile[0] * copy->to_size;
    int64_t row_step = copy->axes[1].to_stride * copy->to_size;
    return crosswise && row_step > LINE && (row_step + 16) % (CACHE_WAY / 2) <= 32;
}

mki_cpu_copy_plan mki_plan_cpu_copy(mki_copy_plan copy, bool beyond_caches) {
    bool converts = copy.from_dtype != copy.to_dtype, crosswise = turn_crosswise(copy.axes);
    mki_cpu_copy_plan plan = {.copy = copy, .beyond_caches = beyond_caches, .band = 1};
    const mki_copy_axis *axes = copy.axes;
    int64_t staged_size = copy.from_size + (converts ? copy.to_size : 0);
    int64_t elements = (beyond_caches ? PACED_BLOCK_BYTES : BLOCK_BYTES) / staged_size;
    if (crosswise) /* it reads a whole block before it writes any, so it needs a finer pace */
        tile_crosswise(&plan, beyond_caches ? elements / 2 : elements, BLOCK_BYTES / staged_size);
    else
        fill_tile(&plan, 0, elements);
    bool wide = crosswise && is_wide_transpose(&plan);
    plan.streams = plan.beyond_caches && axes[0].to_stride == 1 && (uintptr_t)copy.to % (uintptr_t)copy.to_size == 0 &&
                   (plan.tile[0] < axes[0].length || written_run(&plan) >= SHORTEST_STREAM);
    plan.strips = wide && plan.streams && is_too_tall(&plan);
    if (plan.strips) tile_strips(&plan);
    plan.gathers = needs_gathering(&plan, crosswise);
    bool tall = wide && !beyond_caches && !plan.gathers;
    if (tall) tile_tall(&plan);
    cut_on_lines(&plan);
    for (int i = 0; i < MKI_COPY_AXES; i++)
        plan.counts[i] =
            mki_max(1, mki_ceil_div(axes[i].length + plan.shift[i] - (i ? 0 : plan.overlap), plan.tile[i]));
    int64_t block_bytes = plan.tile[0] * plan.tile[1] * plan.tile[2] * staged_size;
    plan.blocks_ahead = tall ? 0 : plan.strips ? 1 : mki_max(2, BYTES_AHEAD / block_bytes);
    return plan;
}

mki_block_cursor mki_find_block(const mki_cpu_copy_plan *plan, int64_t index) {
    const int64_t *counts = plan->counts, in_matrix = counts[0] * counts[1];
    if (index == 0) return (mki_block_cursor){0};
    int64_t first = index % in_matrix / (plan->band * counts[0]) * plan->band;
    int64_t width = mki_min(plan->band, counts[1] - first), in_band = index % in_matrix - first * counts[0];
    return (mki_block_cursor){{in_band / width, first + in_band % width, index / in_matrix}, first};
}

void mki_next_block(const mki_cpu_copy_plan *plan, mki_block_cursor *cursor) {
    int64_t *place = cursor->place, band_end = mki_min(cursor->band_begin + plan->band, plan->counts[1]);
    if (++place[1] < band_end) return;
    if (++place[0] == plan->counts[0]) {
        place[0] = 0;
        cursor->band_begin = band_end < plan->counts[1] ? band_end : 0;
        if (cursor->band_begin == 0) place[2]++;
    }
    place[1] = cursor->band_begin;
}
