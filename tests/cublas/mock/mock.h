/* What the mocks of the driver, cuBLAS and libmatkiln saw, and the settings that steer them. */
#pragma once
#include "matkiln.h"

#include <cublasLt.h>
#include <cuda.h>

typedef struct {
    const void *data;
    int64_t leading, batch_stride;
} mock_operand;

typedef struct {
    int version; /* of the cuBLAS that received it */
    const void *alpha, *beta;
    int64_t op_a, op_b, m, n, k, batch;
    mock_operand a, b, c;
} mock_call;

typedef struct {
    int device;
    unsigned long long cuda_context; /* 0 for none current */
    CUstream foreign_stream;
    CUstreamCaptureStatus capture;
    bool out_of_memory, portable;
    double seconds;         /* of every plan, and a second more without its workspace */
    size_t workspace_bytes; /* what every plan wants */
    int counters_attribute; /* every operation has a pointer there, unless it is 0 */
    mk_status failure;      /* of every product */
} mock_settings;

typedef struct {
    mock_settings set;

    _Atomic int forwarded, taken, contexts, pools, allocations, frees, driver_calls;
    mock_call last_forwarded;
    CUstream _Atomic product_stream, allocation_stream;
    _Atomic int product_device, allocation_device;
    _Atomic size_t product_workspace, workspace_limit;
    _Atomic uint64_t kept_by_pool;
    _Atomic bool context_shared, unsafe_for_captures;
} mock_state;

/* What a forwarded call returns, and nothing else does. */
#define MOCK_STATUS CUBLAS_STATUS_LICENSE_ERROR

extern mock_state mock;
extern _Thread_local CUstreamCaptureMode mock_capture_mode;

/* Stands for a routine such as syrk, which cuBLAS passes on to cublasLtMatmul. */
cublasStatus_t mock_routine(cublasHandle_t handle, cublasLtMatmulDesc_t operation, const void *scalar, void *data[3],
                            cublasLtMatrixLayout_t layout);
