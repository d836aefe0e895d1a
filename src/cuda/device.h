/* GPUs: which exist, what they are like, and making one current for the length of a call. */
#pragma once
#include "core/error.h"
#include "plan/gpu_facts.h"

#include <cuda_runtime_api.h>

int mki_cuda_device_count(void);
/* MK_CPU if there is no GPU. */
int mki_cuda_current_device(void);
mk_status mki_cuda_require_device(int device);
mk_status mki_cuda_describe_device(int device, mk_device_info *info);
/* The device must be current. */
mk_status mki_cuda_read_facts(int device, mki_gpu_facts *facts);

/* Sets `function` to the driver's of that name, unless it is set. False if there is none. */
bool mki_find_in_driver(const char *name, void **function);

/* Of the thread's current driver context. A device reset changes it. 0 if unknown. */
uint64_t mki_cuda_driver_context_id(void);

/* Turns a CUDA result into a status, with a message that says what we were `doing`. */
mk_status mki_cuda_status(cudaError_t error, const char *doing);
/* For a call whose failure can be borne: true if it succeeded. Leaves nothing for the caller's cudaGetLastError. */
bool mki_cuda_worked(cudaError_t error);
/* For a call that has changed its output: MK_NO_MEMORY would promise that it had not, so it becomes MK_DEVICE_ERROR. */
static inline mk_status mki_after_writing(mk_status status) {
    return status == MK_NO_MEMORY ? MKI_FAIL(MK_DEVICE_ERROR, "%s, after writing began", mk_last_error()) : status;
}

/* Between enter and leave the device is current, and a graph capture in progress permits our set-up calls. */
typedef struct {
    bool switched;
    struct CUctx_st *callers_context;
    enum cudaStreamCaptureMode callers_mode;
} mki_visit;

mk_status mki_cuda_enter(int device, mki_visit *visit);
/* Returns `status`, the outcome of the visit. */
mk_status mki_cuda_leave(mki_visit *visit, mk_status status);
