/* Runs one test on many back ends, routes and types. A new route needs only a row in the table of targets.c. */
#pragma once
#include "support/harness.h"

enum {
    CPU_ROUTES = 1 << 0,
    GPU_ROUTES = 1 << 1,
    THE_CPU = 1 << 2,         /* default settings, FP32 */
    THE_GPU = 1 << 3,         /* likewise */
    SPLIT_ROUTE = 1 << 4,     /* every product that can take the tensor cores does */
    KERNEL_SETS = 1 << 10,    /* each set of kernels once, for work that no route or type bears on */
    GUARDED_ROUTE = 1 << 7,   /* from narrower pieces, with a guard and repairs */
    RESIDUE_ROUTE = 1 << 14,  /* FP64 from 8-bit residues */
    TENSOR64_ROUTE = 1 << 11, /* every FP64 product takes the FP64 tensor cores */
    FUSED_ROUTE = 1 << 12,    /* FP32 from TF32 pieces, split inside the kernel */
    SPARE_ROUTES = 1 << 15,   /* forces what EVERY_ROUTE reaches only by the planner's choice */
    EVERY_ROUTE = CPU_ROUTES | GPU_ROUTES,
    EVERY_DEVICE = THE_CPU | THE_GPU
};

typedef struct {
    const char *name;
    int device;
    mk_dtype dtype;
    unsigned groups;
    const char *kernels, *route; /* forced, unless null */
    bool plain;
    int64_t least_k;     /* that the route takes; check_product deepens a product that is not far short of it */
    mk_context *context; /* fresh for each test */
} target;

typedef void target_test(const target *on);

/* Defines a test, with the parameter `on`, for each target of the groups. It is skipped where the hardware is absent.
 */
#define TEST_ON(groups, name)                                                                                          \
    static void test_##name(const target *on);                                                                         \
    static void run_##name(const void *row) {                                                                          \
        target_run(row, test_##name);                                                                                  \
    }                                                                                                                  \
    __attribute__((constructor)) static void register_##name(void) {                                                   \
        target_register(__FILE__, #name, groups, run_##name);                                                          \
    }                                                                                                                  \
    static void test_##name(const target *on)

void target_register(const char *file, const char *name, unsigned groups, test_function *run);
void target_run(const target *row, target_test *test);

/* Another context with the target's settings, which the caller destroys. Any thread may call it. */
mk_status target_create_context(const target *on, mk_context **context);
/* The same target with a context of its own, which lasts to the end of the test. */
const target *target_with_new_context(const target *on);

/* The real products that the target's forced route accepts. `narrow_side` bounds the lesser of m and n. */
typedef struct {
    int64_t least_k, most_k, narrow_side;
} route_limits;

route_limits target_limits(const target *on);
