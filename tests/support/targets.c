#include "support/targets.h"

#include "core/context.h"
#include "plan/fused_arithmetic.h"
#include "plan/residue_guard.h"
#include "plan/staged_work.h"

#include <string.h>

static const target targets[] = {
    {"cpu/default/f32", MK_CPU, MK_F32, .groups = THE_CPU},
    {"cpu/avx512/f32", MK_CPU, MK_F32, CPU_ROUTES | KERNEL_SETS, .kernels = "avx512"},
    {"cpu/avx512/f64", MK_CPU, MK_F64, CPU_ROUTES, .kernels = "avx512"},
    {"cpu/avx2/f32", MK_CPU, MK_F32, CPU_ROUTES | KERNEL_SETS, .kernels = "avx2"},
    {"cpu/avx2/f64", MK_CPU, MK_F64, CPU_ROUTES, .kernels = "avx2"},
    {"cpu/generic/f32", MK_CPU, MK_F32, CPU_ROUTES | KERNEL_SETS, .kernels = "generic"},
    {"cpu/generic/f64", MK_CPU, MK_F64, CPU_ROUTES, .kernels = "generic"},
    {"gpu/default/f32", 0, MK_F32, .groups = GPU_ROUTES | THE_GPU | KERNEL_SETS},
    {"gpu/default/f64", 0, MK_F64, .groups = GPU_ROUTES},
    {"gpu/split/f32", 0, MK_F32, GPU_ROUTES | SPLIT_ROUTE | GUARDED_ROUTE, .kernels = "hopper", .route = "split"},
    {"gpu/fused/f32", 0, MK_F32, GPU_ROUTES | FUSED_ROUTE | GUARDED_ROUTE, .kernels = "hopper", .route = "fused"},
    {"gpu/stream/f32", 0, MK_F32, GPU_ROUTES, .kernels = "hopper", .route = "stream"},
    {"gpu/stream/f64", 0, MK_F64, GPU_ROUTES, .kernels = "hopper", .route = "stream"},
    {"gpu/tensor64/f64", 0, MK_F64, GPU_ROUTES | TENSOR64_ROUTE, .kernels = "hopper", .route = "tensor64"},
    {"gpu/vector/f32", 0, MK_F32, GPU_ROUTES, .route = "vector"},
    {"gpu/vector/f64", 0, MK_F64, GPU_ROUTES, .route = "vector"},
    {"gpu/shallow/f32", 0, MK_F32, GPU_ROUTES, .route = "shallow"},
    {"gpu/shallow/f64", 0, MK_F64, GPU_ROUTES, .route = "shallow"},
    {"gpu/tiny/f32", 0, MK_F32, GPU_ROUTES, .route = "tiny"},
    {"gpu/tiny/f64", 0, MK_F64, GPU_ROUTES, .route = "tiny"},
    {"gpu/residue/f64", 0, MK_F64, GPU_ROUTES | RESIDUE_ROUTE | GUARDED_ROUTE, .kernels = "hopper", .route = "residue",
     .least_k = 64},
    {"gpu/plain/f32", 0, MK_F32, GPU_ROUTES, .plain = true},
    {"gpu/portable/f32", 0, MK_F32, GPU_ROUTES | KERNEL_SETS, .kernels = "portable"},
    {"gpu/portable/f64", 0, MK_F64, GPU_ROUTES, .kernels = "portable"},
    {"gpu/plain_route/f32", 0, MK_F32, SPARE_ROUTES, .route = "plain"},
    {"gpu/plain_route/f64", 0, MK_F64, SPARE_ROUTES, .route = "plain"},
    {"gpu/complex/f32", 0, MK_F32, SPARE_ROUTES, .route = "complex"},
    {"gpu/complex/f64", 0, MK_F64, SPARE_ROUTES, .route = "complex"},
};

void target_register(const char *file, const char *name, unsigned groups, test_function *run) {
    for (const target *row = targets; row < targets + COUNT(targets); row++)
        if (row->groups & groups) test_register(file, name, row->name, run, row);
}

/* A device that runs one set of kernels runs those after it too. */
static size_t rank_of(const char *kernels) {
    static const char *const best_first[] = {"avx512", "avx2", "generic", "hopper", "portable"};
    size_t rank = 0;
    while (rank < COUNT(best_first) && strcmp(best_first[rank], kernels) != 0) rank++;
    REQUIRE(rank < COUNT(best_first));
    return rank;
}

static void skip_without_hardware(const target *row) {
    if (row->device >= mk_device_count()) SKIP("no GPU");
    if (!row->kernels) return;
    mk_device_info device;
    REQUIRE_OK(mk_describe_device(row->device, &device));
    if (rank_of(row->kernels) < rank_of(device.kernels)) SKIP("%s lacks the %s kernels", device.name, row->kernels);
}

mk_status target_create_context(const target *on, mk_context **context) {
    mk_status status = mk_create(on->device, context);
    if (status != MK_OK) return status;
    (*context)->forced = (mki_forced){.route = on->route, .kernels = on->kernels};
    return mk_set_plain(*context, on->plain);
}

static void destroy_context(void *context) {
    mk_destroy(context);
}

const target *target_with_new_context(const target *on) {
    target *opened = test_alloc(sizeof *opened);
    *opened = *on;
    REQUIRE_OK(target_create_context(on, &opened->context));
    test_defer(destroy_context, opened->context);
    return opened;
}

void target_run(const target *row, target_test *test) {
    skip_without_hardware(row);
    test(target_with_new_context(row));
}

route_limits target_limits(const target *on) {
    static const struct {
        const char *route;
        route_limits limits;
    } table[] = {{"split", {MKI_SPLIT_LEAST_DEPTH, INT_MAX, INT_MAX}},
                 {"fused", {MKI_FUSED_LEAST_DEPTH, INT_MAX, INT_MAX}},
                 {"residue", {MKI_RESIDUE_LEAST_DEPTH, INT_MAX, INT_MAX}},
                 {"shallow", {1, 64, INT_MAX}},
                 {"vector", {1, INT_MAX, MKI_VECTOR_COLS}}};
    for (size_t i = 0; on->route && i < COUNT(table); i++)
        if (strcmp(table[i].route, on->route) == 0) return table[i].limits;
    return (route_limits){1, INT_MAX, INT_MAX};
}
