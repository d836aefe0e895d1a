#include "support/memory.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#if MKI_WITH_CUDA
#include "support/cuda_calls.h"
#endif

static _Thread_local mirror *mirrored;

void memory_use_mirror(mirror *both) {
    mirrored = both;
}

static void *take_from_mirror(size_t bytes) {
    enum { ALIGNMENT = 256 }; /* as CUDA's allocators give */
    size_t start = (mirrored->used + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    REQUIRE(start + bytes <= mirrored->capacity);
    mirrored->used = start + bytes;
    return mirrored->on_gpu + start;
}

static void *on_host(const void *address) {
    uintptr_t offset = (uintptr_t)address - (uintptr_t)mirrored->on_gpu;
    return offset < mirrored->capacity ? mirrored->on_host + offset : (void *)address;
}

void *memory_allocate(int device, size_t bytes) {
    if (device != MK_CPU && mirrored) return take_from_mirror(bytes);
#if MKI_WITH_CUDA
    if (device != MK_CPU) return gpu_allocate(bytes);
#endif
    REQUIRE(device == MK_CPU);
    void *memory = malloc(bytes);
    REQUIRE(memory);
    return test_defer(free, memory);
}

void memory_copy(int device, void *to, const void *from, size_t bytes) {
    if (device == MK_CPU)
        memcpy(to, from, bytes);
    else if (mirrored)
        memcpy(on_host(to), on_host(from), bytes);
#if MKI_WITH_CUDA
    else
        gpu_copy(to, from, bytes);
#endif
}

typedef struct {
    void *start;
    size_t bytes;
} mapping;

static void unmap(void *resource) {
    const mapping *mapped = resource;
    munmap(mapped->start, mapped->bytes);
}

void *memory_reserve(int device, size_t bytes) {
#if MKI_WITH_CUDA
    if (device != MK_CPU) return gpu_reserve(bytes);
#endif
    REQUIRE(device == MK_CPU);
    mapping *mapped = test_alloc(sizeof *mapped);
    mapped->start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    mapped->bytes = bytes;
    if (mapped->start == MAP_FAILED) SKIP("no room for %zu bytes of addresses", bytes);
    test_defer(unmap, mapped);
    return mapped->start;
}
