/* How a GPU moves data: a block takes one tile, a box of up to three axes, through shared memory. On each side a tile
 * is a set of contiguous lines, which move as aligned 16-byte chunks wherever they start. A line takes in as many axes
 * as are packed, so a thin tile, or one of many small matrices, is a single long line. Valid as C and as CUDA. */
#pragma once
#include "core/arithmetic.h"
#include "plan/copy.h"

enum {
    MKI_COPY_CHUNK = 16,
    MKI_SECTOR = 32,                /* memory's unit: writing part of one costs a read */
    MKI_TILE_THREADS = 256,         /* at most */
    MKI_MOST_TILE_BYTES = 48 << 10, /* the shared memory that every GPU grants */
    MKI_NO_AXIS = MKI_COPY_AXES
};

/* Divides by multiplying. It is exact while the dividend times `value` is below 2^31, as it is within a tile. */
typedef struct {
    uint32_t value, reciprocal;
} mki_divisor;

MKI_INLINE mki_divisor mki_divisor_of(int value) {
    mki_divisor divisor = {(uint32_t)value, (UINT32_C(1) << 31) / (uint32_t)value + 1};
    return divisor;
}

typedef struct {
    int64_t length, from_stride, to_stride; /* strides in bytes */
    uint32_t tiles;
    int extent;      /* of a tile */
    int pitch;       /* the stride in shared memory */
    int line_stride; /* from_stride if the source's lines take this axis in, else 0 */
} mki_tile_axis;

/* An axis that steps from one of the source's lines to the next. Its pitch equals its stride modulo MKI_COPY_CHUNK, so
 * an aligned chunk lands aligned, and an element's place in shared memory is linear in its coordinates. */
typedef struct {
    int axis, pitch;
    int64_t stride;
} mki_line_step;

typedef struct {
    const char *begin, *end; /* the source's first byte and the one past its last: no chunk crosses these */
    bool prefetches;         /* whole cache lines, where other tiles will want the rest of them */
    mki_line_step inner, outer;
    mki_divisor chunks, inner_lines; /* the most in a line, and in a tile */
} mki_tile_reading;

typedef struct {
    int line_axes;  /* a line takes in the first one, two or three axes */
    int start_mask; /* of the address bits that a line's first chunk leaves out; 0 where `to` has gaps */
    /* Threads take a piece of some chunks from every line, then the next piece. */
    mki_divisor piece_chunks, lines, inner_lines;
    int line_chunks; /* whole pieces */
    /* Where a line wraps round an axis of this many elements, its place in shared memory jumps. */
    uint32_t wrap_reciprocals[2];
    int wrap_jumps[2];
} mki_tile_writing;

typedef struct {
    const char *from;
    char *to;
    mk_dtype from_dtype, to_dtype;
    int from_size, to_size;
    mki_tile_axis axes[MKI_COPY_AXES]; /* in order of to_stride */
    bool second_axis_first;            /* in the order of tiles */
    /* Each line is cut between tiles at a sector's boundary, so a tile also reads this much of the one before it. */
    int halo;
    /* A sector that is only partly written must be read too, which costs less early than when it leaves the cache. */
    bool prefetches_output;
    int threads, shared_bytes;
    int swizzle_shift, swizzle_mask; /* a byte's place in shared memory is x ^ (x >> shift & mask) */
    mki_tile_reading reading;
    mki_tile_writing writing;
    mki_divisor element_extents[2]; /* of the first two axes, for a copy that goes an element at a time */
} mki_copy_tiling;

/* Of a copy that goes an element at a time, a thread keeps this many in flight. */
#define MKI_ELEMENTS_IN_FLIGHT(size) ((size) > 8 ? 4 : 8)

/* The parts of a join travel as kernel parameters. */
enum { MKI_FEW_PARTS = 32, MKI_MOST_PARTS = 768 };

typedef struct {
    const char *data;
    int64_t strides[3]; /* in bytes: along the joined axis, the walked one and the third */
} mki_join_source;

typedef struct {
    int count;
    int64_t starts[MKI_MOST_PARTS + 1]; /* part i spans starts[i] to starts[i + 1] of the joined axis */
    mki_join_source sources[MKI_MOST_PARTS];
} mki_part_list;

typedef struct {
    mki_copy_tiling tiling; /* without a source or a halo */
    int joined, walked, third;
    mki_divisor walkers; /* the threads that share one place on the joined axis */
} mki_join_tiling;

#ifndef __CUDACC__
/* Whether a copy goes through shared memory, or else an element at a time. */
bool mki_is_worth_staging(const mki_copy_plan *plan);
mki_copy_tiling mki_tile_staged_copy(const mki_copy_plan *plan, int multiprocessors);
mki_copy_tiling mki_tile_element_copy(const mki_copy_plan *plan);
/* For a transpose of packed matrices onto themselves: tiles of whole matrices. False if one is too large. */
bool mki_tile_whole_matrices(const mki_copy_plan *plan, mki_copy_tiling *tiling);
/* For a transpose of larger squares onto themselves: square tiles, two of which fit in a block. */
mki_copy_tiling mki_tile_square_swap(const mki_copy_plan *plan);
/* For parts side by side in `to`, listed with the strides of their columns, rows and batch. Rewrites the list in the
 * tiling's axes and elements. */
mki_join_tiling mki_tile_join(mk_matrix to, mki_part_list *parts);
#endif
