/* Memory on either device, had and moved without the library under test. It lasts to the end of the test. */
#pragma once
#include "support/harness.h"

/* Exactly `bytes` long, so that a sanitizer sees any access beyond. The contents are undefined. */
void *memory_allocate(int device, size_t bytes);
/* Complete on return. One side is on `device` and the other on the CPU. */
void memory_copy(int device, void *to, const void *from, size_t bytes);

/* GPU memory with a twin on the host, so that the operands of many small products can travel in one copy. */
typedef struct {
    char *on_gpu, *on_host;
    size_t capacity, used;
} mirror;

/* Until it passes null, this thread's GPU memory comes from the mirror, and its copies reach only the twin. */
void memory_use_mirror(mirror *both);

/* Gigabytes, of which the CPU pays only for the pages that are touched. Skips the test if there is no room. */
void *memory_reserve(int device, size_t bytes);
