/* Every function of the CUDA runtime that the library calls and that can fail. */
#include "faults/injection.h"

#include <cuda_runtime_api.h>

static cudaError_t injected(const char *function) {
    if (!injection_strikes(function, CUDA_CALL)) return cudaSuccess;
    return injection_is_shortage() ? cudaErrorMemoryAllocation : cudaErrorUnknown;
}

static cudaError_t unnested(cudaError_t error) {
    injection_nest(-1);
    return error;
}

#define REAL(name, arguments) (injection_nest(1), unnested(real_##name arguments))

/* A failing call does nothing. */
#define WRAP_CALL(name, parameters, arguments) DEFINE_CALL(name, parameters, arguments, 0)
#define WRAP_CREATE(name, parameters, arguments) DEFINE_CALL(name, parameters, arguments, (uintptr_t)*made)
#define DEFINE_CALL(name, parameters, arguments, resource)                                                             \
    WRAP(name, cudaError_t, parameters) {                                                                              \
        cudaError_t error = injected(#name);                                                                           \
        if (!error) error = REAL(name, arguments);                                                                     \
        if (!error) ledger_add(#name, resource);                                                                       \
        return error;                                                                                                  \
    }

/* A failing wait or release still does its work: what it reports is the failure of something earlier. */
#define WRAP_FINISH(name, parameters, arguments, resource)                                                             \
    WRAP(name, cudaError_t, parameters) {                                                                              \
        ledger_remove((uintptr_t)(resource));                                                                          \
        cudaError_t error = REAL(name, arguments);                                                                     \
        return error ? error : injected(#name);                                                                        \
    }

WRAP(cudaGetLastError, cudaError_t, (void)) {
    injection_clear_cuda_error();
    return REAL(cudaGetLastError, ());
}

/* clang-format off */
WRAP_CALL(cudaGetDeviceCount, (int *count), (count))
WRAP_CALL(cudaGetDevice, (int *device), (device))
WRAP_CALL(cudaSetDevice, (int device), (device))
WRAP_CALL(cudaDeviceGetAttribute, (int *value, enum cudaDeviceAttr name, int device), (value, name, device))
#if CUDART_VERSION >= 13000
WRAP_CALL(cudaGetDeviceProperties, (struct cudaDeviceProp *properties, int device), (properties, device))
#else
WRAP_CALL(cudaGetDeviceProperties_v2, (struct cudaDeviceProp *properties, int device), (properties, device))
#endif
WRAP_CALL(cudaGetDriverEntryPointByVersion,
          (const char *name, void **function, unsigned version, unsigned long long flags,
           enum cudaDriverEntryPointQueryResult *found),
          (name, function, version, flags, found))

WRAP_CALL(cudaFuncGetAttributes, (struct cudaFuncAttributes *facts, const void *kernel), (facts, kernel))
WRAP_CALL(cudaFuncSetAttribute, (const void *kernel, enum cudaFuncAttribute name, int value), (kernel, name, value))
WRAP_CALL(cudaOccupancyMaxActiveClusters, (int *count, const void *kernel, const cudaLaunchConfig_t *config),
          (count, kernel, config))
WRAP_CALL(cudaLaunchKernelExC, (const cudaLaunchConfig_t *config, const void *kernel, void **values),
          (config, kernel, values))

WRAP_CALL(cudaMemGetInfo, (size_t *available, size_t *total), (available, total))
WRAP_CREATE(cudaMalloc, (void **made, size_t bytes), (made, bytes))
WRAP_FINISH(cudaFree, (void *memory), (memory), memory)
WRAP_CREATE(cudaMallocHost, (void **made, size_t bytes), (made, bytes))
WRAP_FINISH(cudaFreeHost, (void *memory), (memory), memory)
WRAP_CREATE(cudaMemPoolCreate, (cudaMemPool_t *made, const struct cudaMemPoolProps *properties), (made, properties))
WRAP_CALL(cudaMemPoolSetAttribute, (cudaMemPool_t pool, enum cudaMemPoolAttr name, void *value), (pool, name, value))
WRAP_CALL(cudaMemPoolTrimTo, (cudaMemPool_t pool, size_t bytes), (pool, bytes))
WRAP_FINISH(cudaMemPoolDestroy, (cudaMemPool_t pool), (pool), pool)
WRAP_CREATE(cudaMallocFromPoolAsync, (void **made, size_t bytes, cudaMemPool_t pool, cudaStream_t stream),
            (made, bytes, pool, stream))
WRAP_FINISH(cudaFreeAsync, (void *memory, cudaStream_t stream), (memory, stream), memory)

WRAP_CALL(cudaPointerGetAttributes, (struct cudaPointerAttributes *facts, const void *address), (facts, address))
WRAP_CALL(cudaMemcpyAsync, (void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind, cudaStream_t stream),
          (to, from, bytes, kind, stream))
WRAP_CALL(cudaMemcpy2DAsync,
          (void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width, size_t height,
           enum cudaMemcpyKind kind, cudaStream_t stream),
          (to, to_pitch, from, from_pitch, width, height, kind, stream))

WRAP_CREATE(cudaStreamCreateWithFlags, (cudaStream_t *made, unsigned flags), (made, flags))
WRAP_CALL(cudaStreamIsCapturing, (cudaStream_t stream, enum cudaStreamCaptureStatus *status), (stream, status))
WRAP_CALL(cudaStreamWaitEvent, (cudaStream_t stream, cudaEvent_t event, unsigned flags), (stream, event, flags))
WRAP_FINISH(cudaStreamSynchronize, (cudaStream_t stream), (stream), 0)
WRAP_FINISH(cudaStreamDestroy, (cudaStream_t stream), (stream), stream)
WRAP_FINISH(cudaThreadExchangeStreamCaptureMode, (enum cudaStreamCaptureMode *mode), (mode), 0)

WRAP_CREATE(cudaEventCreateWithFlags, (cudaEvent_t *made, unsigned flags), (made, flags))
WRAP_CALL(cudaEventRecord, (cudaEvent_t event, cudaStream_t stream), (event, stream))
WRAP_CALL(cudaEventQuery, (cudaEvent_t event), (event))
WRAP_FINISH(cudaEventSynchronize, (cudaEvent_t event), (event), 0)
WRAP_FINISH(cudaEventDestroy, (cudaEvent_t event), (event), event)
/* clang-format on */
