#include "dropin/cublas/estimate.h"

/* cuBLAS at its best on an H100 SXM. Slower Hopper cards only make the model more generous. */
static const double call_seconds = 5e-6, single_flops = 52e12, double_flops = 60e12, bytes_per_second = 3e12;
/* It gives each matrix of a batch at least one block, and does not divide k among blocks unless c is a vector. */
static const double seconds_per_matrix = 0.6e-9, batched_seconds_per_k = 6e-9;
/* A shorter product is bound by the host, where our planning and launches cost more than cuBLAS's. */
static const double least_seconds = 30e-6;
static const double least_gain = 1.1; /* covers the error of our own estimate */

static double larger(double x, double y) {
    return x > y ? x : y;
}

/* Traffic is left out: where it binds cuBLAS, it binds us too. */
static double cublas_seconds(const mki_blas_call *call) {
    double seconds = mki_flops_of(call) / (mki_is_single_call(call) ? single_flops : double_flops);
    if (call->batch > 1) seconds = larger(seconds, (double)call->batch * seconds_per_matrix);
    if (call->batch > 1 && call->m > 1 && call->n > 1)
        seconds = larger(seconds, (double)call->k * batched_seconds_per_k);
    return call_seconds + seconds;
}

static double seconds_to_pass_c(const mki_blas_call *call) {
    return (double)call->m * (double)call->n * (double)call->batch * mki_element_bytes_of(call) / bytes_per_second;
}

bool mki_could_beat_cublas(const mki_blas_call *call) {
    double seconds = cublas_seconds(call);
    if (seconds < least_seconds) return false;
    double input_bytes = ((double)call->m + (double)call->n) * (double)call->k * mki_element_bytes_of(call);
    return least_gain * (call_seconds + seconds_to_pass_c(call) + input_bytes / bytes_per_second) < seconds;
}

bool mki_beats_cublas(const mki_blas_call *call, double seconds, bool has_addend, bool copies_c) {
    if (has_addend) seconds += 3 * seconds_to_pass_c(call); /* measured: a short k cannot hide the slower stores */
    if (copies_c) seconds += call_seconds + 2 * seconds_to_pass_c(call);
    return least_gain * seconds < cublas_seconds(call);
}
