#include "cuda/device.h"

#include "core/error.h"
#include "cuda/kernels/kernels.h"

#include <cuda.h>
#include <stdio.h>

enum { OLDEST_CAPABILITY = 75, HOPPER = 90 };

bool mki_cuda_worked(cudaError_t error) {
    if (error != cudaSuccess) (void)cudaGetLastError();
    return error == cudaSuccess;
}

mk_status mki_cuda_status(cudaError_t error, const char *doing) {
    if (mki_cuda_worked(error)) return MK_OK;
    return MKI_FAIL(error == cudaErrorMemoryAllocation ? MK_NO_MEMORY : MK_DEVICE_ERROR, "CUDA failed while %s: %s",
                    doing, cudaGetErrorString(error));
}

int mki_cuda_device_count(void) {
    int count = 0;
    return mki_cuda_worked(cudaGetDeviceCount(&count)) ? count : 0;
}

static int attribute(int device, enum cudaDeviceAttr name) {
    int value = 0;
    return mki_cuda_worked(cudaDeviceGetAttribute(&value, name, device)) ? value : 0;
}

static mk_status read_capability(int device, int *capability) {
    int major = 0, minor = 0;
    cudaError_t error = cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device);
    if (!error) error = cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, device);
    *capability = 10 * major + minor;
    return mki_cuda_status(error, "reading the device's properties");
}

int mki_cuda_current_device(void) {
    int device = 0, capability = 0;
    bool exists = mki_cuda_device_count() > 0 && mki_cuda_worked(cudaGetDevice(&device));
    return exists && read_capability(device, &capability) == MK_OK && capability >= OLDEST_CAPABILITY ? device : MK_CPU;
}

mk_status mki_cuda_require_device(int device) {
    int count = 0, capability = 0;
    cudaError_t error = cudaGetDeviceCount(&count);
    (void)mki_cuda_worked(error);
    if (error == cudaErrorInsufficientDriver)
        return MKI_FAIL(MK_NO_DEVICE, "there is no cuda:%d: the NVIDIA driver is missing, or too old for CUDA %d",
                        device, CUDART_VERSION / 1000);
    if (error != cudaSuccess)
        return MKI_FAIL(MK_NO_DEVICE, "there is no cuda:%d: %s", device, cudaGetErrorString(error));
    if (device >= count)
        return MKI_FAIL(MK_NO_DEVICE, "there is no cuda:%d: this machine has %d GPU%s", device, count,
                        count == 1 ? "" : "s");
    MKI_TRY(read_capability(device, &capability));
    if (capability < OLDEST_CAPABILITY)
        return MKI_FAIL(MK_NO_DEVICE, "cuda:%d has compute capability %d.%d, and matkiln needs 7.5 or later", device,
                        capability / 10, capability % 10);
    return MK_OK;
}

mk_status mki_cuda_describe_device(int device, mk_device_info *info) {
    struct cudaDeviceProp properties;
    MKI_TRY(mki_cuda_status(cudaGetDeviceProperties(&properties, device), "reading the device's properties"));
    *info = (mk_device_info){.processors = properties.multiProcessorCount,
                             .capability = 10 * properties.major + properties.minor,
                             .memory_bytes = (int64_t)properties.totalGlobalMem};
    (void)snprintf(info->name, sizeof info->name, "%s", properties.name);
    (void)snprintf(info->kernels, sizeof info->kernels, "%s", info->capability == HOPPER ? "hopper" : "portable");
    return MK_OK;
}

mk_status mki_cuda_read_facts(int device, mki_gpu_facts *facts) {
    mk_device_info info;
    MKI_TRY(mki_cuda_describe_device(device, &info));
    double transfers_per_us = 2e-3 * attribute(device, cudaDevAttrMemoryClockRate);
    double peak_bytes_per_us = transfers_per_us * attribute(device, cudaDevAttrGlobalMemoryBusWidth) / 8;
    *facts = (mki_gpu_facts){.multiprocessors = info.processors,
                             .clock_mhz = fmax(1e-3 * attribute(device, cudaDevAttrClockRate), 100),
                             .bytes_per_us = fmax(0.9 * peak_bytes_per_us, 1e4),
                             .memory_bytes = info.memory_bytes};
    MKI_TRY(mki_cuda_status(mki_portable_kernels_chain(&facts->chains_launches), "loading the kernels"));
    if (info.capability != HOPPER) return MK_OK;
    facts->slow_fp64 = attribute(device, cudaDevAttrSingleToDoublePrecisionPerfRatio) > 8;
    return mki_cuda_status(mki_count_block_pairs(device, &facts->block_pairs), "loading the kernels");
}

/* Going back by cudaSetDevice would create a context on GPU 0 in a process that never uses it. Each thread looks
 * these up until it has them, so that a failure does not last. */
static _Thread_local struct {
    CUresult (*get)(CUcontext *context);
    CUresult (*set)(CUcontext context);
    CUresult (*identify)(CUcontext context, unsigned long long *id);
} current_context;

bool mki_find_in_driver(const char *name, void **function) {
    if (!*function) (void)mki_cuda_worked(cudaGetDriverEntryPointByVersion(name, function, 12000, 0, NULL));
    return *function;
}

uint64_t mki_cuda_driver_context_id(void) {
    unsigned long long id = 0;
    if (!mki_find_in_driver("cuCtxGetId", (void **)&current_context.identify)) return 0;
    return current_context.identify(NULL, &id) == CUDA_SUCCESS ? id : 0;
}

static cudaError_t switch_to(int device, mki_visit *visit) {
    if (!mki_find_in_driver("cuCtxGetCurrent", (void **)&current_context.get) ||
        !mki_find_in_driver("cuCtxSetCurrent", (void **)&current_context.set) ||
        current_context.get(&visit->callers_context) != CUDA_SUCCESS)
        return cudaErrorInitializationError;
    cudaError_t error = cudaSetDevice(device);
    if (error) (void)current_context.set(visit->callers_context);
    visit->switched = !error;
    return error;
}

mk_status mki_cuda_enter(int device, mki_visit *visit) {
    *visit = (mki_visit){.callers_mode = cudaStreamCaptureModeRelaxed};
    int current = 0;
    cudaError_t error = cudaGetDevice(&current);
    /* The runtime may still name the device of our last visit, in a thread that has since had no context. */
    if (error == cudaSuccess && (current != device || (device != 0 && mki_cuda_driver_context_id() == 0)))
        error = switch_to(device, visit);
    MKI_TRY(mki_cuda_status(error, "selecting the device"));
    (void)mki_cuda_worked(cudaThreadExchangeStreamCaptureMode(&visit->callers_mode));
    return MK_OK;
}

mk_status mki_cuda_leave(mki_visit *visit, mk_status status) {
    (void)mki_cuda_worked(cudaThreadExchangeStreamCaptureMode(&visit->callers_mode));
    if (visit->switched) (void)current_context.set(visit->callers_context);
    return status;
}
