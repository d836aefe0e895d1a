/* Chooses the extents of tiles. */
#include "plan/copy_tiling.h"

#include "plan/copy_lines.h"

#include <string.h>

enum {
    LEAST_TILE_BYTES = 4 << 10,
    TILE_BYTES = 30 << 10, /* at most, and mostly more than half of it */
    SHORT_RUN_BYTES = 64,
    FEW_ENDS_BYTES = 2048, /* partial sectors at the ends of a line this long cost little */
};

static const mki_axis_order OUTPUT_ORDER = {{0, 1, 2}};

static mki_copy_tiling untiled(const mki_copy_plan *plan) {
    mki_copy_tiling tiling = {.from = plan->from,
                              .to = plan->to,
                              .from_dtype = plan->from_dtype,
                              .to_dtype = plan->to_dtype,
                              .from_size = plan->from_size,
                              .to_size = plan->to_size,
                              .threads = MKI_TILE_THREADS};
    bool swapped = plan->axes[2].length > 1 && plan->axes[2].to_stride < plan->axes[1].to_stride;
    for (int i = 0; i < MKI_COPY_AXES; i++) {
        mki_copy_axis axis = plan->axes[swapped && i > 0 ? MKI_COPY_AXES - i : i];
        tiling.axes[i] = (mki_tile_axis){axis.length, axis.from_stride * plan->from_size,
                                         axis.to_stride * plan->to_size, .extent = 1};
    }
    return tiling;
}

bool mki_is_worth_staging(const mki_copy_plan *plan) {
    if ((uintptr_t)plan->from & (plan->from_size - 1U) || (uintptr_t)plan->to & (plan->to_size - 1U)) return false;
    int64_t densest = INT64_MAX, run = 1;
    for (int i = 0; i < MKI_COPY_AXES; i++) {
        if (plan->axes[i].from_stride != 0) densest = mki_min(densest, mki_abs(plan->axes[i].from_stride));
        if (plan->axes[i].to_stride == run) run *= plan->axes[i].length;
    }
    if (densest != INT64_MAX && densest * plan->from_size > MKI_SECTOR) return false;
    return densest < mki_abs(plan->axes[0].from_stride) || run * plan->to_size >= SHORT_RUN_BYTES;
}

static bool writes_many_partial_sectors(const mki_copy_tiling *tiling) {
    int64_t run = tiling->to_size;
    uint64_t bits = (uintptr_t)tiling->to;
    for (int i = 0; i < MKI_COPY_AXES; i++) {
        if (tiling->axes[i].to_stride == run)
            run *= tiling->axes[i].length;
        else
            bits |= (uint64_t)tiling->axes[i].to_stride;
    }
    return run < 4 * (int64_t)FEW_ENDS_BYTES && (bits | (uint64_t)run) % MKI_SECTOR != 0;
}

/* Grows the tile to hold `wanted` of one side's first elements, or a whole axis that is up to `slack` times as long.
 * Returns false, and changes nothing, if the tile would then hold more than `most`. */
static bool reach(const mki_copy_tiling *tiling, const mki_axis_order *side, int wanted, int slack, int most,
                  int *extents) {
    int grown[MKI_COPY_AXES];
    memcpy(grown, extents, sizeof grown);
    for (int i = 0; i < MKI_COPY_AXES && wanted > 1; i++) {
        int axis = side->axes[i];
        int64_t length = tiling->axes[axis].length;
        bool whole = length <= (int64_t)wanted * slack;
        grown[axis] = (int)mki_max(grown[axis], whole ? length : wanted);
        wanted = whole ? (wanted - 1) / (int)length + 1 : 1;
    }
    if ((int64_t)grown[0] * grown[1] * grown[2] > most) return false;
    memcpy(extents, grown, sizeof grown);
    return true;
}

static void settle(mki_copy_tiling *tiling, const mki_axis_order *source, const int *extents) {
    for (int i = 0; i < MKI_COPY_AXES; i++) tiling->axes[i].extent = extents[i];
    mki_tile_axis *along = &tiling->axes[0], *across = &tiling->axes[source->axes[0]];
    if (across != along) across->extent = mki_tidy_extent(across->length, across->extent, tiling->from_size);
    int size = tiling->to_size, line_bytes = along->extent * size;
    tiling->halo = 0;
    if (along->extent < along->length && along->to_stride == size && line_bytes >= 2 * MKI_SECTOR &&
        line_bytes < FEW_ENDS_BYTES) {
        along->extent -= along->extent % (MKI_SECTOR / size);
        tiling->halo = (MKI_SECTOR - mki_output_alignment(tiling, 1, MKI_SECTOR)) / size;
    }
    along->extent = mki_tidy_extent(along->length + tiling->halo, along->extent, size);
    mki_lay_out_source(tiling, source);
}

/* Such rows, unless a tile takes them whole, each end in a sector that two tiles write in small pieces. */
static bool has_packed_byte_rows(const mki_copy_tiling *tiling) {
    const mki_tile_axis *axes = tiling->axes;
    return tiling->to_size == 1 && axes[1].to_stride == axes[0].length && axes[0].length % MKI_SECTOR != 0;
}

/* Doubles whichever side's reach is fewer bytes, for as long as the tile holds at most `most` elements. */
static void choose_extents(const mki_copy_tiling *tiling, const mki_axis_order *source, int most, int *extents) {
    const mki_axis_order *sides[2] = {&OUTPUT_ORDER, source};
    int wanted[2] = {2, 2};
    bool full[2] = {false, false};
    while (!full[0] || !full[1]) {
        int side = full[0] || (!full[1] && wanted[1] * tiling->from_size <= wanted[0] * tiling->to_size);
        wanted[side] *= 2;
        /* A whole axis is worth some slack, since the side's lines may then take in the next axis too. */
        int slack = side == 0 && has_packed_byte_rows(tiling) ? 8 : 2;
        while (wanted[side] <= most && slack > 0 && !reach(tiling, sides[side], wanted[side], slack, most, extents))
            slack /= 2;
        full[side] = wanted[side] > most || slack == 0;
    }
}

mki_copy_tiling mki_tile_staged_copy(const mki_copy_plan *plan, int multiprocessors) {
    mki_copy_tiling tiling = untiled(plan);
    mki_axis_order source = mki_source_order(&tiling);
    int size = (int)mki_max(plan->from_size, plan->to_size);
    int64_t share = plan->axes[0].length * plan->axes[1].length * plan->axes[2].length * size / multiprocessors;
    int most = (int)mki_min(mki_max(share, LEAST_TILE_BYTES), TILE_BYTES) / size;
    do { /* gaps in the source, and the ends of its lines, take room too */
        int extents[MKI_COPY_AXES] = {1, 1, 1};
        choose_extents(&tiling, &source, most, extents);
        settle(&tiling, &source, extents);
        most /= 2;
    } while (tiling.shared_bytes > MKI_MOST_TILE_BYTES);
    mki_plan_writing(&tiling);
    mki_plan_swizzle(&tiling);
    tiling.prefetches_output =
        tiling.halo == 0 && tiling.axes[0].to_stride == plan->to_size && writes_many_partial_sectors(&tiling);
    /* Every warp pays to find its tile, which shows where there are few chunks on one side. */
    if (plan->from_size != plan->to_size || (size == 1 && tiling.writing.line_axes > 1 && tiling.axes[0].extent < 64))
        tiling.threads /= 2;
    return tiling;
}

/* Without a halo, so that a tile writes exactly the elements that it is named for. */
static void tile_exactly(mki_copy_tiling *tiling, int64_t along, int64_t across, int64_t deep) {
    tiling->axes[0].extent = (int)along;
    tiling->axes[1].extent = (int)across;
    tiling->axes[2].extent = (int)mki_min(deep, tiling->axes[2].length);
    mki_axis_order source = mki_source_order(tiling);
    mki_lay_out_source(tiling, &source);
    mki_plan_writing(tiling);
    mki_plan_swizzle(tiling);
}

bool mki_tile_whole_matrices(const mki_copy_plan *plan, mki_copy_tiling *tiling) {
    *tiling = untiled(plan);
    int64_t rows = tiling->axes[0].length, cols = tiling->axes[1].length,
            fit = TILE_BYTES / (rows * cols * plan->to_size);
    if (fit > 0) tile_exactly(tiling, rows, cols, fit);
    return fit > 0;
}

mki_copy_tiling mki_tile_square_swap(const mki_copy_plan *plan) {
    mki_copy_tiling tiling = untiled(plan);
    int side = plan->to_size == 1 ? 128 : plan->to_size <= 4 ? 64 : 32;
    tile_exactly(&tiling, side, side, 1);
    return tiling;
}

mki_copy_tiling mki_tile_element_copy(const mki_copy_plan *plan) {
    mki_copy_tiling tiling = untiled(plan);
    for (int i = 0; i < MKI_COPY_AXES; i++) tiling.axes[i].extent = 0;
    mki_fill_in_order(&tiling, MKI_TILE_THREADS * MKI_ELEMENTS_IN_FLIGHT(plan->from_size));
    mki_count_tiles(&tiling);
    for (int i = 0; i < 2; i++) tiling.element_extents[i] = mki_divisor_of(tiling.axes[i].extent);
    tiling.prefetches_output = writes_many_partial_sectors(&tiling);
    return tiling;
}
