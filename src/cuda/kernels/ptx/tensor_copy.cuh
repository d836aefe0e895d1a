// The copy engine (TMA) moving boxes of a matrix that a tensor map describes. Coordinates run from the closest axis.
#pragma once
#include "cuda/kernels/ptx/memory.cuh"

namespace ptx {

__device__ inline void prefetch_map(const void *map) {
    asm volatile("prefetch.tensormap [%0];" ::"l"(map) : "memory");
}

__device__ inline void load_box(void *shared, const void *map, int x, int y, int z, Barrier *barrier) {
    asm volatile("cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
                 " [%0], [%1, {%2, %3, %4}], [%5];" ::"r"(shared_address(shared)),
                 "l"(map), "r"(x), "r"(y), "r"(z), "r"(shared_address(barrier))
                 : "memory");
}

} // namespace ptx
