/* The rest of the CUDA runtime, for the real back end and launchers: an H100 whose kernels do nothing. */
#include "mock/gpu.h"

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <stdlib.h>
#include <string.h>

/* ---- The device ---- */

cudaError_t cudaGetDeviceCount(int *count) {
    *count = 1;
    return cudaSuccess;
}

cudaError_t cudaGetDevice(int *device) {
    *device = 0;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *properties, int device) {
    (void)device;
    *properties = (struct cudaDeviceProp){
        .name = IDLE_GPU_NAME, .major = 9, .multiProcessorCount = 132, .totalGlobalMem = (size_t)80 << 30};
    return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr name, int device) {
    (void)device;
    switch (name) {
    case cudaDevAttrComputeCapabilityMajor: *value = 9; break;
    case cudaDevAttrClockRate: *value = 1980000; break;
    case cudaDevAttrMemoryClockRate: *value = 2619000; break;
    case cudaDevAttrGlobalMemoryBusWidth: *value = 5120; break;
    default: *value = 0;
    }
    return cudaSuccess;
}

static CUresult identify_context(CUcontext context, unsigned long long *id) {
    (void)context;
    *id = 1;
    return CUDA_SUCCESS;
}

cudaError_t cudaGetDriverEntryPointByVersion(const char *name, void **function, unsigned version,
                                             unsigned long long flags, enum cudaDriverEntryPointQueryResult *found) {
    (void)version, (void)flags;
    if (found) *found = cudaDriverEntryPointSuccess;
    *function = strcmp(name, "cuCtxGetId") == 0 ? (void *)identify_context : NULL;
    return cudaSuccess;
}

cudaError_t cudaThreadExchangeStreamCaptureMode(enum cudaStreamCaptureMode *mode) {
    *mode = cudaStreamCaptureModeRelaxed;
    return cudaSuccess;
}

/* ---- Kernels ---- */

cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *facts, const void *kernel) {
    (void)kernel;
    *facts = (struct cudaFuncAttributes){.ptxVersion = 90};
    return cudaSuccess;
}

cudaError_t cudaFuncSetAttribute(const void *kernel, enum cudaFuncAttribute name, int value) {
    (void)kernel, (void)name, (void)value;
    return cudaSuccess;
}

cudaError_t cudaOccupancyMaxActiveClusters(int *count, const void *kernel, const cudaLaunchConfig_t *config) {
    (void)kernel, (void)config;
    *count = 66;
    return cudaSuccess;
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *config, const void *kernel, void **values) {
    (void)config, (void)kernel, (void)values;
    return cudaSuccess;
}

/* ---- Memory ---- */

cudaError_t cudaMemGetInfo(size_t *available, size_t *total) {
    *available = *total = (size_t)80 << 30;
    return cudaSuccess;
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t *pool, const struct cudaMemPoolProps *properties) {
    (void)properties;
    return cudaMalloc((void **)pool, 1);
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, enum cudaMemPoolAttr name, void *value) {
    (void)name, (void)value;
    return pool ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t bytes) {
    (void)bytes;
    return pool ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) {
    return cudaFree(pool);
}

cudaError_t cudaMallocFromPoolAsync(void **memory, size_t bytes, cudaMemPool_t pool, cudaStream_t stream) {
    (void)stream;
    return pool ? cudaMalloc(memory, bytes) : cudaErrorInvalidValue;
}

static void free_in_turn(void *job) {
    mock_free(*(void **)job);
}

cudaError_t cudaFreeAsync(void *memory, cudaStream_t stream) {
    mock_enqueue(stream, free_in_turn, &memory, sizeof memory);
    return cudaSuccess;
}

cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind) {
    (void)kind;
    memcpy(to, from, bytes);
    return cudaSuccess;
}
