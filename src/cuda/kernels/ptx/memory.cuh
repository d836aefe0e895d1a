// Shared-memory barriers, and the copy engine (TMA) that completes on them.
#pragma once
#include <cstdint>

namespace ptx {

__device__ inline uint32_t shared_address(const void *pointer) {
    return uint32_t(__cvta_generic_to_shared(pointer));
}

__device__ inline void prefetch_to_l2(const void *global) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(global));
}

__device__ inline void prefetch_to_l1(const void *global) {
    asm volatile("prefetch.global.L1 [%0];" ::"l"(global));
}

struct Barrier {
    uint64_t state;

    __device__ void init(int arrivals) {
        asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(shared_address(this)), "r"(arrivals) : "memory");
    }
    __device__ void arrive() {
        asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(shared_address(this)) : "memory");
    }
    // Arrives, and holds the phase open until copies have also delivered this many bytes.
    __device__ void arrive_expecting(int bytes) {
        asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(shared_address(this)), "r"(bytes)
                     : "memory");
    }
    // Arrives once this thread's asynchronous copies so far are complete.
    __device__ void arrive_after_copies() {
        asm volatile("cp.async.mbarrier.arrive.noinc.shared::cta.b64 [%0];" ::"r"(shared_address(this)) : "memory");
    }
    // Arrives at this barrier's twin in a block of the cluster.
    __device__ void arrive_in_block(int rank) {
        asm volatile("{ .reg .b32 twin;\n mapa.shared::cluster.u32 twin, %0, %1;\n"
                     "mbarrier.arrive.shared::cluster.b64 _, [twin]; }" ::"r"(shared_address(this)),
                     "r"(rank)
                     : "memory");
    }
    // One arrival for the whole warp, after the accesses of all its lanes.
    __device__ void arrive_as_warp() {
        __syncwarp();
        if (threadIdx.x % 32 == 0) arrive();
    }
    // Whether the phase of this parity has ended. It does not wait.
    __device__ bool has_ended(int parity) {
        int ended;
        asm volatile("{ .reg .pred done;\n mbarrier.test_wait.parity.shared::cta.b64 done, [%1], %2;\n"
                     "selp.b32 %0, 1, 0, done; }"
                     : "=r"(ended)
                     : "r"(shared_address(this)), "r"(parity)
                     : "memory");
        return ended;
    }
    // Frees the memory for other uses, or for another init.
    __device__ void retire() {
        asm volatile("mbarrier.inval.shared::cta.b64 [%0];" ::"r"(shared_address(this)) : "memory");
    }
    // As wait(), for data that other blocks of the cluster have sent.
    __device__ void wait_for_cluster(int parity) {
        asm volatile(
            "{ .reg .pred done;\n AGAIN: mbarrier.try_wait.parity.acquire.cluster.shared::cta.b64 done, [%0], %1;\n"
            "@!done bra AGAIN; }" ::"r"(shared_address(this)),
            "r"(parity)
            : "memory");
    }
    // Waits for the end of the phase of this parity. A new barrier counts as having just ended phase 1.
    __device__ void wait(int parity) {
        asm volatile("{ .reg .pred done;\n AGAIN: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;\n"
                     "@!done bra AGAIN; }" ::"r"(shared_address(this)),
                     "r"(parity)
                     : "memory");
    }
};

// Makes this thread's stores to shared memory visible to the tensor cores and the copy engine, after a barrier.
__device__ inline void publish_to_async_readers() {
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

// Makes new barriers visible to the cluster and to the copy engine; a barrier must follow.
__device__ inline void publish_barriers() {
    asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
}

__device__ inline void bulk_load(void *shared, const void *global, int bytes, Barrier *barrier) {
    asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(
                     shared_address(shared)),
                 "l"(global), "r"(bytes), "r"(shared_address(barrier))
                 : "memory");
}

// One read lands at the same address in both blocks of a pair, and counts on the barrier of each.
__device__ inline void bulk_load_to_pair(void *shared, const void *global, int bytes, Barrier *barrier) {
    asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster"
                 " [%0], [%1], %2, [%3], %4;" ::"r"(shared_address(shared)),
                 "l"(global), "r"(bytes), "r"(shared_address(barrier)), "h"(uint16_t(3))
                 : "memory");
}

// Stores to the twin of `shared` in a block of the cluster, and counts the bytes on the twin of the barrier.
__device__ inline void send_to_block(int rank, float4 *shared, float4 value, Barrier *barrier) {
    asm volatile(
        "{ .reg .b32 to, counter;\n mapa.shared::cluster.u32 to, %1, %0;\n"
        "mapa.shared::cluster.u32 counter, %2, %0;\n"
        "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.f32 [to], {%3, %4, %5, %6}, [counter]; }"
        :
        : "r"(rank), "r"(shared_address(shared)), "r"(shared_address(barrier)), "f"(value.x), "f"(value.y),
          "f"(value.z), "f"(value.w)
        : "memory");
}

} // namespace ptx
