#include "dropin/blas/estimate.h"

#include <string.h>

/* That of a tuned BLAS. */
static double cpu_flops_a_second(const mki_blas_call *call) {
    double of_a_thread = 50e9;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f")) of_a_thread = 80e9;
#endif
    return mki_host_threads() * of_a_thread * (mki_is_single_call(call) ? 1 : 0.5);
}

static double gpu_flops_a_second(const mki_blas_call *call, const mk_device_info *gpu) {
    bool tuned = strcmp(gpu->kernels, "hopper") == 0;
    double single = gpu->processors * (tuned ? 1e12 : 1e11);
    if (mki_is_single_call(call)) return single;
    /* Other cards have only a token of FP64. */
    bool has_fp64 = gpu->capability == 80 || gpu->capability == 90 || gpu->capability == 100;
    return single / (has_fp64 ? 3 : 40);
}

static double bytes_to_move(const mki_blas_call *call) {
    mki_blas_views views = mki_views_of(call);
    double m = (double)call->m, n = (double)call->n, k = (double)call->k;
    double trips_of_c = mki_reads_c(&views) ? 2 : 1;
    return (m * k + k * n + trips_of_c * m * n) * mki_element_bytes_of(call);
}

static double link_bytes_a_second(const mki_gpu_setup *gpu) {
    int capability = gpu->device.capability;
    double link = capability >= 90 ? 35e9 : capability >= 80 ? 18e9 : 9e9; /* by the PCIe of its day */
    double copying = gpu->threads * 5e9;
    return copying < link ? copying : link;
}

double mki_seconds_saved(const mki_blas_call *call, const mki_gpu_setup *gpu) {
    const mki_gpu_setup best = {{.kernels = "hopper", .processors = 132, .capability = 90}, mki_host_threads()};
    const double latency = 150e-6, margin = 1.25;
    if (!gpu) gpu = &best;
    double flops = mki_views_of(call).a.cols > 0 ? mki_flops_of(call) : 0;
    double on_gpu =
        latency + bytes_to_move(call) / link_bytes_a_second(gpu) + flops / gpu_flops_a_second(call, &gpu->device);
    return flops / cpu_flops_a_second(call) - margin * on_gpu;
}
