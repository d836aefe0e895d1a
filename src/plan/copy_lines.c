#include "plan/copy_lines.h"

enum {
    BANK_ROW = 128,
    BANK_ROW_CHUNKS = BANK_ROW / MKI_COPY_CHUNK,
    CACHE_LINE = 128,
    LONG_LINE = 1024,     /* bytes, beside which a cache line's worth of waste is little */
    TILES_IN_FLIGHT = 512 /* on a large GPU, at the least */
};

static uint64_t sparseness(const mki_tile_axis *axis) {
    return (uint64_t)mki_abs(axis->from_stride) - 1; /* a stride of zero wraps round to the largest */
}

mki_axis_order mki_source_order(const mki_copy_tiling *tiling) {
    mki_axis_order order = {{0, 1, 2}};
    for (int i = 1; i < MKI_COPY_AXES; i++) {
        int at = i;
        for (; at > 0 && sparseness(&tiling->axes[i]) < sparseness(&tiling->axes[order.axes[at - 1]]); at--)
            order.axes[at] = order.axes[at - 1];
        order.axes[at] = i;
    }
    return order;
}

int mki_tidy_extent(int64_t length, int extent, int size) {
    enum { FEW_TILES = 16 };
    int sector = MKI_SECTOR / size;
    if (extent >= length || extent < 2 * sector) return extent;
    extent -= extent % sector;
    int64_t tiles = mki_ceil_div(length, extent);
    return tiles > FEW_TILES ? extent : (int)mki_round_up(mki_ceil_div(length, tiles), sector);
}

void mki_fill_in_order(mki_copy_tiling *tiling, int room) {
    for (int i = 0; i < MKI_COPY_AXES; i++) {
        mki_tile_axis *axis = &tiling->axes[i];
        int extent = (int)mki_min(axis->length, axis->extent ? mki_min(axis->extent, room) : room);
        axis->extent = i == 0 ? mki_tidy_extent(axis->length, extent, tiling->to_size) : extent;
        room /= axis->extent;
    }
}

static int lowest_bit(uint64_t bits, int most) {
    return 1 << __builtin_ctzll(bits | (uint64_t)most);
}

int mki_output_alignment(const mki_copy_tiling *tiling, int line_axes, int most) {
    uint64_t bits = (uintptr_t)tiling->to;
    for (int i = 0; i < MKI_COPY_AXES; i++) {
        const mki_tile_axis *axis = &tiling->axes[i];
        if (i >= line_axes)
            bits |= (uint64_t)axis->to_stride;
        else if (axis->extent < axis->length)
            bits |= (uint64_t)(axis->extent * axis->to_stride);
    }
    return lowest_bit(bits, most);
}

static int read_extent(const mki_copy_tiling *tiling, int axis) {
    return tiling->axes[axis].extent + (axis == 0 ? tiling->halo : 0);
}

/* Lines take in every axis that leaves no gap of a whole sector. Returns the bytes that the longest line spans. */
static int64_t plan_source_lines(mki_copy_tiling *tiling, const mki_axis_order *order) {
    mki_tile_reading *reading = &tiling->reading;
    reading->inner = reading->outer = (mki_line_step){.axis = MKI_NO_AXIS};
    int64_t span = tiling->from_size;
    for (int i = 0; i < MKI_COPY_AXES; i++) {
        mki_tile_axis *axis = &tiling->axes[order->axes[i]];
        int extent = read_extent(tiling, order->axes[i]);
        axis->pitch = axis->line_stride = 0;
        if (extent == 1) continue;
        if (mki_abs(axis->from_stride) < span + MKI_SECTOR) {
            axis->pitch = axis->line_stride = (int)axis->from_stride;
            span += (extent - 1) * mki_abs(axis->from_stride);
        } else {
            mki_line_step *step = reading->inner.axis == MKI_NO_AXIS ? &reading->inner : &reading->outer;
            *step = (mki_line_step){.axis = order->axes[i], .stride = axis->from_stride};
        }
    }
    return span;
}

/* How far the whole source goes without a gap of a sector. */
static int64_t dense_source_bytes(const mki_copy_tiling *tiling, const mki_axis_order *order) {
    int64_t span = tiling->from_size;
    for (int i = 0; i < MKI_COPY_AXES; i++) {
        const mki_tile_axis *axis = &tiling->axes[order->axes[i]];
        if (mki_abs(axis->from_stride) < span + MKI_SECTOR) span += (axis->length - 1) * mki_abs(axis->from_stride);
    }
    return span;
}

/* The furthest into a chunk that a line of the source may start. */
static int most_source_shift(const mki_copy_tiling *tiling) {
    uint64_t bits = (uintptr_t)tiling->from | (uint64_t)(tiling->halo * tiling->axes[0].from_stride);
    for (int i = 0; i < MKI_COPY_AXES; i++) {
        const mki_tile_axis *axis = &tiling->axes[i];
        if (axis->line_stride <= 0)
            bits |= (uint64_t)axis->from_stride;
        else if (axis->extent < axis->length || (i == 0 && tiling->halo > 0))
            bits |= (uint64_t)(axis->extent * axis->from_stride);
    }
    return MKI_COPY_CHUNK - lowest_bit(bits, MKI_COPY_CHUNK);
}

/* Spaces out copies of something `held` bytes long, so that no two share a chunk. Returns the bytes of them all. */
static int64_t space_lines(mki_copy_tiling *tiling, mki_line_step *step, int64_t held, int shift) {
    if (step->axis == MKI_NO_AXIS) return held;
    int64_t pitch = held + shift + ((step->stride - held - shift) & (MKI_COPY_CHUNK - 1));
    tiling->axes[step->axis].pitch = step->pitch = (int)pitch;
    return held + (read_extent(tiling, step->axis) - 1) * pitch;
}

/* The swizzle stays within a row of banks, and a misaligned run is read with the chunk after it. */
static int with_slack(int64_t bytes) {
    return (int)mki_round_up(bytes + MKI_COPY_CHUNK, BANK_ROW);
}

void mki_lay_out_source(mki_copy_tiling *tiling, const mki_axis_order *order) {
    mki_tile_reading *reading = &tiling->reading;
    int64_t span = plan_source_lines(tiling, order);
    int shift = most_source_shift(tiling);
    int64_t held = space_lines(tiling, &reading->outer, space_lines(tiling, &reading->inner, span, shift), shift);
    tiling->shared_bytes = with_slack(held + shift);
    reading->chunks = mki_divisor_of((int)mki_ceil_div(span + shift, MKI_COPY_CHUNK));
    reading->inner_lines =
        mki_divisor_of(reading->inner.axis == MKI_NO_AXIS ? 1 : read_extent(tiling, reading->inner.axis));
    reading->prefetches = dense_source_bytes(tiling, order) >= LONG_LINE;
    reading->begin = tiling->from;
    reading->end = tiling->from + tiling->from_size;
    for (int i = 0; i < MKI_COPY_AXES; i++) {
        int64_t reach = (tiling->axes[i].length - 1) * tiling->axes[i].from_stride;
        *(reach < 0 ? &reading->begin : &reading->end) += reach;
    }
}

static int count_output_line_axes(const mki_copy_tiling *tiling) {
    if (tiling->axes[0].to_stride != tiling->to_size) return 1;
    int count = 1;
    for (; count < MKI_COPY_AXES; count++) {
        const mki_tile_axis *inner = &tiling->axes[count - 1], *outer = &tiling->axes[count];
        if (inner->extent < inner->length || outer->extent == 1 || outer->to_stride != inner->length * inner->to_stride)
            break;
    }
    return count;
}

void mki_lay_out_as_output(mki_copy_tiling *tiling) {
    int bytes = tiling->to_size, line_axes = count_output_line_axes(tiling);
    for (int i = 0; i < MKI_COPY_AXES; i++) {
        if (i == line_axes && bytes % BANK_ROW == 0) bytes += MKI_COPY_CHUNK; /* else lines would share their banks */
        tiling->axes[i].pitch = bytes;
        bytes *= tiling->axes[i].extent;
    }
    tiling->shared_bytes = with_slack(bytes);
}

/* Neighbouring tiles share sectors, which the L2 cache still holds if the axis with fewer tiles goes first. */
void mki_count_tiles(mki_copy_tiling *tiling) {
    for (int i = 0; i < MKI_COPY_AXES; i++) {
        mki_tile_axis *axis = &tiling->axes[i];
        axis->tiles = (uint32_t)mki_ceil_div(axis->length + (i == 0 ? tiling->halo : 0), axis->extent);
    }
    uint32_t along = tiling->axes[0].tiles, across = tiling->axes[1].tiles;
    tiling->second_axis_first = along > TILES_IN_FLIGHT && across < along / 4;
}

static void plan_wraps(mki_copy_tiling *tiling) {
    int period = 1;
    for (int i = 0; i + 1 < tiling->writing.line_axes; i++) {
        const mki_tile_axis *axis = &tiling->axes[i];
        period *= axis->extent;
        tiling->writing.wrap_reciprocals[i] = mki_divisor_of(period).reciprocal;
        tiling->writing.wrap_jumps[i] = axis[1].pitch - axis->extent * axis->pitch;
    }
}

void mki_plan_writing(mki_copy_tiling *tiling) {
    mki_tile_writing *writing = &tiling->writing;
    int line_axes = count_output_line_axes(tiling), line_bytes = tiling->to_size, lines = 1;
    for (int i = 0; i < MKI_COPY_AXES; i++) *(i < line_axes ? &line_bytes : &lines) *= tiling->axes[i].extent;
    *writing = (mki_tile_writing){.line_axes = line_axes};
    if (tiling->axes[0].to_stride == tiling->to_size) {
        int unit = line_bytes >= LONG_LINE && tiling->halo == 0 ? CACHE_LINE : MKI_SECTOR;
        writing->start_mask = unit - 1;
        if (tiling->halo == 0) line_bytes += unit - mki_output_alignment(tiling, line_axes, unit);
    }
    /* Lanes along one line can reach only eight banks, which narrow elements cannot afford. */
    int chunks = (int)mki_ceil_div(line_bytes, MKI_COPY_CHUNK), piece = chunks;
    bool gathers_narrowly = tiling->to_size < 4 && mki_abs(tiling->axes[0].pitch) > tiling->from_size;
    if (gathers_narrowly && lines > 1 && (chunks % BANK_ROW_CHUNKS == 0 || chunks > 4 * BANK_ROW_CHUNKS))
        piece = BANK_ROW_CHUNKS;
    writing->piece_chunks = mki_divisor_of(piece);
    writing->lines = mki_divisor_of(lines);
    writing->inner_lines = mki_divisor_of(line_axes == 1 ? tiling->axes[1].extent : 1);
    writing->line_chunks = (int)mki_round_up(chunks, piece);
    plan_wraps(tiling);
    mki_count_tiles(tiling);
}

/* Lanes that gather neighbouring chunks read a fixed distance apart. If that is 2^t chunks times an odd number, the
 * lowest t bits of their chunks' numbers agree, and are mixed with the higher bits that differ. */
void mki_plan_swizzle(mki_copy_tiling *tiling) {
    int distance = MKI_COPY_CHUNK / tiling->to_size * tiling->axes[0].pitch;
    int twos = distance == 0 ? 0 : __builtin_ctz((unsigned)distance) - 4;
    if (twos <= 0) return;
    tiling->swizzle_shift = (int)mki_max(twos, 3);
    tiling->swizzle_mask = ((1 << mki_min(twos, 3)) - 1) * MKI_COPY_CHUNK;
}
