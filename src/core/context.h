/* The context, and the table through which entry points reach a back end. */
#pragma once
#include "core/join.h"
#include "matkiln.h"
#include "plan/gemm.h"

/* Every function takes validated arguments, and views that are not empty. */
typedef struct {
    mk_status (*describe_device)(int device, mk_device_info *info);
    mk_status (*allocate)(int device, size_t bytes, void **memory);
    void (*release)(int device, void *memory);

    mk_status (*open)(mk_context *context); /* sets context->state */
    void (*close)(mk_context *context);
    mk_status (*sync)(mk_context *context); /* null where calls are complete on return */
    mk_status (*release_workspace)(mk_context *context);

    mk_status (*gemm)(mk_context *context, const mki_gemm *product);
    void (*plan_gemm)(mk_context *context, const mki_gemm *product, mk_plan_info *info);
    /* One shape and batch. The types differ only as core/conversion.h allows: the CPU's rule if a side is on it. */
    mk_status (*copy)(mk_context *context, mk_matrix from, mk_matrix to);
    mk_status (*join)(mk_context *context, const mki_join *join); /* all on the context's device */
    /* A packed row-major batch with both sides above one. The CPU's also serves a GPU's context. */
    mk_status (*transpose_in_place)(mk_context *context, mk_matrix matrix);
    mk_status (*fill_random)(mk_context *context, mk_distribution distribution, uint64_t seed, mk_matrix to);
} mki_backend;

/* Set by the tests alone, to reach code that the planner or the hardware would not pick. Null leaves the choice. */
typedef struct {
    const char *route;   /* a name of mk_plan_info.route; if that route declines, the planner chooses */
    const char *kernels; /* a name of mk_device_info.kernels; ignored if the device cannot run them */
    bool streaming;      /* the CPU moves data as if it were too large for the caches */
    int64_t part_bytes;  /* the size of the buffers for host matrices, at least 4096, which scales their tiles too */
} mki_forced;

struct mk_context {
    const mki_backend *backend;
    void *state; /* the back end's own */
    int device;
    int threads; /* 0 for the default */
    bool plain;
    bool c_is_a_copy; /* of a block in host memory, so a product that fails halfway has spoiled nothing */
    struct CUstream_st *stream;
    size_t workspace_limit;
    void *lent_workspace;
    size_t lent_bytes;
    mki_forced forced;
};

extern const mki_backend mki_cpu_backend, mki_cuda_backend;

/* Fails with MK_NO_DEVICE, and the reason, for a GPU that is not there. */
mk_status mki_find_backend(int device, const mki_backend **backend);

/* The calling thread's current GPU, or MK_CPU if there is none. */
int mki_default_device(void);

/* Refuses a view that is neither on the context's device nor, if `host_too`, on the CPU. Empty views are anywhere. */
mk_status mki_require_device(const mk_context *context, mk_matrix matrix, const char *name, bool host_too);
