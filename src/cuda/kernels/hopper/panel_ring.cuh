// A ring of panels in shared memory, filled by one thread through the copy engine and read by two warpgroups.
// The two blocks of a pair run their rings in step, because each loads half of the panel that they share.
#pragma once
#include "cuda/kernels/ptx/memory.cuh"
#include "cuda/kernels/ptx/wgmma.cuh"
#include "cuda/kernels/ring.cuh"

constexpr int RING_READERS = 2;

// The panels of one tile, in the order of k.
struct PanelJob {
    const char *a, *b;
    int steps;
    int note; // positive, for the readers
    bool shares_a;
    bool backward = false;
};

template <int A_BYTES, int B_BYTES, int STAGES> struct PanelRing {
    using Position = RingPlace<STAGES>;

    struct {
        char a[A_BYTES], b[B_BYTES];
    } stages[STAGES];
    ptx::Barrier filled[STAGES], emptied[STAGES];
    int job_notes[STAGES]; // at a job's first stage, so that readers need not know the schedule

    __device__ void init() {
        for (int s = 0; s < STAGES; s++) {
            filled[s].init(1);
            emptied[s].init(2 * RING_READERS);
        }
    }

    __device__ void fill(Position &at, PanelJob job, int rank) {
        int own_bytes = job.shares_a ? B_BYTES : A_BYTES, half = (job.shares_a ? A_BYTES : B_BYTES) / 2;
        int own_offset = job.shares_a ? A_BYTES : 0, shared_offset = A_BYTES - own_offset + rank * half;
        int64_t first = job.backward ? job.steps - 1 : 0, direction = job.backward ? -1 : 1;
        const char *own = (job.shares_a ? job.b : job.a) + first * own_bytes;
        const char *shared = (job.shares_a ? job.a : job.b) + (first * 2 + rank) * half;
#pragma unroll 1
        for (int step = 0; step < job.steps; step++, at.advance()) {
            char *stage = (char *)&stages[at.stage];
            emptied[at.stage].wait(at.phase ^ 1);
            if (step == 0) job_notes[at.stage] = job.note;
            filled[at.stage].arrive_expecting(sizeof stages[0]);
            ptx::bulk_load(stage + own_offset, own, own_bytes, &filled[at.stage]);
            ptx::bulk_load_to_pair(stage + shared_offset, shared, half, &filled[at.stage]);
            own += direction * own_bytes, shared += direction * 2 * half;
        }
    }

    __device__ void close(Position at) {
        emptied[at.stage].wait(at.phase ^ 1);
        job_notes[at.stage] = 0;
        filled[at.stage].arrive();
        for (int rest = 1; rest < STAGES; rest++) { // the partner's last arrivals must find this block alive
            at.advance();
            emptied[at.stage].wait(at.phase ^ 1);
        }
    }

    // The note of the next job, or 0 once the ring is closed.
    __device__ int await_job(Position at) {
        filled[at.stage].wait(at.phase);
        return __reduce_max_sync(~0U, job_notes[at.stage]); // lands in a uniform register, and so do descriptors
    }

    // Called by a whole warpgroup once its products from the stage are complete.
    __device__ void release(int stage) {
        if (threadIdx.x % ptx::WARPGROUP < 2) emptied[stage].arrive_in_block(threadIdx.x % ptx::WARPGROUP);
    }
};
