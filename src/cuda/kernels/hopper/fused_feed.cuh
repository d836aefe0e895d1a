// The two warpgroups that feed a fused block: one stages both operands as they lie, and one splits b into panels.
#pragma once
#include "cuda/kernels/hopper/fused_block.cuh"
#include "cuda/kernels/hopper/stage.cuh"
#include "cuda/kernels/ptx/tensor_copy.cuh"

// Any alignment and strides. These copies share a queue with every other use of shared memory, and hold it up.
template <class S> __device__ void stage_by_threads(const mki_staged_work &work, Shared<S> &shared) {
    Crew crew = {int(threadIdx.x % GROUP), 7};
    Stager<float, true, true> a(work.a, work.staged_a, crew);
    Stager<float, true, false> b(work.b, work.staged_b, crew);
    Stages<S> stages(work);
    for (uint32_t index = blockIdx.x; index < work.jobs; index += gridDim.x) {
        mki_staged_job job = mki_staged_job_at(&work, index);
        a.seek(job.matrix, job.row, job.first_k);
        b.seek(job.matrix, job.col, job.first_k);
        if (index == blockIdx.x) ptx::follow_previous_kernel();
#pragma unroll 1
        for (int step = 0, depth = mki_job_depth(&work, job); step < work.steps; step++, depth -= STEP) {
            uint32_t to = ptx::shared_address(shared.room + stages.start);
            shared.used[stages.index].wait(stages.phase ^ 1);
            b.copy_next(to + work.staged_a.elements * sizeof(float), depth);
            a.copy_next(to, depth);
            shared.arrived[stages.index].arrive_after_copies();
            stages.advance();
        }
    }
    ptx::commit_copies();
    ptx::wait_for_copies<0>();
}

// Run by one thread.
template <class S> __device__ void stage_by_engine(const mki_fused_work &fused, Shared<S> &shared) {
    const mki_staged_work &work = fused.staged;
    auto floats_of = [](const mki_staging &tile) { return tile.along_k ? tile.lines * STEP : tile.elements; };
    int bytes = (floats_of(work.staged_a) + floats_of(work.staged_b)) * sizeof(float);
    bool a_along_k = work.staged_a.along_k, b_along_k = work.staged_b.along_k;
    ptx::prefetch_map(&fused.b), ptx::prefetch_map(&fused.a);
    Stages<S> stages(work);
    for (uint32_t index = blockIdx.x; index < work.jobs; index += gridDim.x) {
        mki_staged_job job = mki_staged_job_at(&work, index);
        int row = int(job.row), col = int(job.col), p = int(job.first_k);
        int of_a = work.a.batch_stride ? job.matrix : 0, of_b = work.b.batch_stride ? job.matrix : 0;
        if (index == blockIdx.x) ptx::follow_previous_kernel();
#pragma unroll 1
        for (int step = 0; step < work.steps; step++, p += STEP, stages.advance()) {
            float *to = shared.room + stages.start;
            ptx::Barrier *arrived = &shared.arrived[stages.index];
            shared.used[stages.index].wait(stages.phase ^ 1);
            arrived->arrive_expecting(bytes);
            ptx::load_box(to + work.staged_a.elements, &fused.b, b_along_k ? p : col, b_along_k ? col : p, of_b,
                          arrived);
            ptx::load_box(to, &fused.a, a_along_k ? p : row, a_along_k ? row : p, of_a, arrived);
        }
    }
}

// A splitting thread takes one line: a wide tile's whole step of it, or half of a narrow tile's.
template <class S> struct PanelShare {
    static constexpr int OWN_QUADS = QUADS * S::COLS / GROUP;

    // Eight neighbouring lanes differ in their banks both as they read and as they write.
    int slot = threadIdx.x % S::COLS ^ (threadIdx.x & 4) << 1, line = column_in_slot(slot);
    int first_quad = threadIdx.x % GROUP / S::COLS * OWN_QUADS;
    alignas(16) float values[4 * OWN_QUADS];

    __device__ void read(const float *tile, const mki_fused_work &fused) {
        if (fused.staged.staged_b.along_k) {
            const float4 *quads = (const float4 *)(tile + line * (fused.maps_operands ? STEP : STEP + 4));
            int swizzle = first_quad ^ (fused.maps_operands ? line % 8 : 0);
#pragma unroll
            for (int q = 0; q < OWN_QUADS; q++) ((float4 *)values)[q] = quads[q ^ swizzle];
        } else {
#pragma unroll
            for (int p = 0; p < 4 * OWN_QUADS; p++) values[p] = tile[(4 * first_quad + p) * (S::COLS + 8) + line];
        }
    }

    __device__ void split_into(Shared<S> &shared, int panel) const {
#pragma unroll
        for (int q = 0; q < OWN_QUADS; q++) {
            float4 hi, lo;
            split(values[4 * q], hi.x, lo.x), split(values[4 * q + 1], hi.y, lo.y);
            split(values[4 * q + 2], hi.z, lo.z), split(values[4 * q + 3], hi.w, lo.w);
            shared.panels[panel].hi[first_quad + q][slot] = hi;
            shared.panels[panel].lo[first_quad + q][slot] = lo;
        }
    }
};

__device__ inline float warp_max(float not_negative) {
    return __uint_as_float(__reduce_max_sync(ALL_LANES, __float_as_uint(not_negative)));
}

template <class S> __device__ void split_panels(const mki_fused_work &fused, Shared<S> &shared) {
    const mki_staged_work &work = fused.staged;
    Stages<S> stages(work);
    RingPlace<S::PANELS> panel;
    PanelShare<S> share;
    for (uint32_t index = blockIdx.x; index < work.jobs; index += gridDim.x) {
        mki_survey survey = mki_empty_survey();
#pragma unroll 1
        for (int left = work.steps; left > 0; left--, panel.advance(), stages.advance()) {
            shared.arrived[stages.index].wait(stages.phase);
            share.read(shared.room + stages.start + work.staged_a.elements, fused);
            if (survey.nonzeros < 2) count_nonzeros(survey, share.values);
            survey_range(survey, share.values);
            shared.emptied[panel.stage].wait(panel.phase ^ 1);
            share.split_into(shared, panel.stage);
            if (left == 1) {
                LineBounds bounds = {warp_max(survey.top), warp_max(mki_survey_loss(survey, work.steps * STEP))};
                if (threadIdx.x % WARP == 0) shared.col_bounds[panel.stage][threadIdx.x % GROUP / WARP] = bounds;
            }
            ptx::publish_to_async_readers();
            shared.filled[panel.stage].arrive_as_warp();
        }
    }
}
