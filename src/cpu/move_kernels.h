/* What the kernel source for moving data offers, once for each instruction set. Steps count bytes. */
#pragma once
#include "matkiln.h"

enum { MKI_LINE_BYTES = 64 };

typedef struct {
    int64_t length, from_step, to_step;
} mki_move_axis;

/* A block of elements on its way. A row runs along axes[0]. */
typedef struct {
    const char *from;
    char *to;
    int64_t size; /* of an element of `from` */
    mki_move_axis axes[3];
    int64_t ahead; /* how far after each part of `from` lies one that is worth drawing into the caches */
    bool paced;    /* that comes from memory, so a kernel should ask for it at an even pace and not in bursts */
} mki_move;

/* An end of each row at which a partial cache line is left to the neighbouring block. */
enum { MKI_TRIM_HEAD = 1, MKI_TRIM_TAIL = 2 };

typedef struct {
    /* Any steps. The block should fit in the level-1 cache unless its rows are contiguous on both sides. */
    void (*copy)(const mki_move *block);
    /* Contiguous rows, with stores that bypass the caches. Other threads see them after `fence`. */
    void (*stream)(const mki_move *block, int trim);
    /* Streams the leading columns of a strip's transpose, and returns how many. `ahead` leads to the next strip. */
    int64_t (*stream_strip)(const mki_move *strip);
    void (*fence)(void);
    /* Two different types that mki_cpu_converts allows. */
    void (*convert)(mk_dtype from_type, const void *from, mk_dtype to_type, void *to, int64_t count);
} mki_move_kernels;

/* Chosen as mki_cpu_instruction_set chooses. */
const mki_move_kernels *mki_cpu_move_kernels(const char *wanted);
