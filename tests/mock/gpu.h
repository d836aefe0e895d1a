/* A GPU that is really the CPU, under the real code for host matrices. Its streams run early or late at random, in any
 * order that their events allow, so that a missing dependency gives a wrong result. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

typedef struct {
    int allocations, live_allocations; /* of pinned and device memory, by the library */
    int failing_allocation;            /* from this count on they fail; 0 for never */
    int products, failing_product;
    int resets;
    size_t bytes_up, bytes_down;
} mock_counts;

extern mock_counts mock_gpu;

/* The device of idle_gpu.c. */
#define IDLE_GPU_NAME "Idle mock"

struct CUstream_st;
/* Queues run(job), with a copy of the job. */
void mock_enqueue(struct CUstream_st *stream, void (*run)(void *job), const void *job, size_t job_bytes);
/* Null if this allocation is to fail. */
void *mock_allocate(size_t bytes);
void mock_free(void *memory);
