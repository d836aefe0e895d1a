// Order between kernels and between the blocks of a cluster, and the sharing of a block's registers.
#pragma once
#include <cstdint>

namespace ptx {

// Waits until the stream's previous kernel has finished, then lets the next one start up behind this one.
__device__ inline void follow_previous_kernel() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;\n griddepcontrol.launch_dependents;" ::: "memory");
#endif
}

__device__ inline void cluster_sync() {
    asm volatile("barrier.cluster.arrive;\n barrier.cluster.wait;" ::: "memory");
}

// Does not wait for this thread's stores. One whose stores matter to the cluster calls cluster_fence first.
__device__ inline void cluster_arrive_relaxed() {
    asm volatile("barrier.cluster.arrive.relaxed;" ::: "memory");
}

__device__ inline void cluster_wait() {
    asm volatile("barrier.cluster.wait;" ::: "memory");
}

__device__ inline void cluster_sync_relaxed() {
    cluster_arrive_relaxed();
    cluster_wait();
}

__device__ inline void cluster_fence() {
    asm volatile("fence.acq_rel.cluster;" ::: "memory");
}

// A hardware barrier for `threads` of the block.
__device__ inline void wait_at(int barrier, int threads) {
    asm volatile("bar.sync %0, %1;" ::"r"(barrier), "r"(threads) : "memory");
}

// A whole warpgroup gives up registers, or takes those that others gave up.
template <int COUNT> __device__ inline void lower_registers() {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(COUNT));
}

template <int COUNT> __device__ inline void raise_registers() {
    asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(COUNT));
}

} // namespace ptx
