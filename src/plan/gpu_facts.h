#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    MKI_LARGEST_CLUSTER = 8,
    MKI_MOST_DEPTH = 1 << 30, /* of the kernels that count k in an int */
};

/* What planners know of a GPU. Tests fill it in by hand. */
typedef struct {
    int multiprocessors;
    int block_pairs;      /* clusters of two whole-multiprocessor blocks that fit at once; 0 without Hopper's kernels */
    bool chains_launches; /* a kernel may start while the one before it drains */
    bool slow_fp64;       /* a token rate, as on the H20 */
    double clock_mhz;
    double bytes_per_us; /* read plus written, in a plain copy */
    int64_t memory_bytes;
} mki_gpu_facts;
