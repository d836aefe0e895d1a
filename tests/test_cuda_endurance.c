/* The GPU in hard conditions: full, shared among threads and processes, forked, reset, and used for long. */
#include "support/cuda_calls.h"
#include "support/mixed_calls.h"
#include "support/process.h"

#include <sys/wait.h>
#include <unistd.h>

static mixer *mixer_on_own_stream(const target *on, uint64_t seed) {
    mixer *mix = mixer_prepare(on, seed);
    gpu_use_new_stream(mix->on->context);
    return mix;
}

TEST_ON(THE_GPU, sixteen_threads_on_their_own_streams) {
    enum { THREADS = 16 };
    mixer *mixers[THREADS];
    for (size_t i = 0; i < THREADS; i++) mixers[i] = mixer_on_own_stream(on, i);
    for (size_t i = 0; i < THREADS; i++) mixer_start(mixers[i], 1000);
    for (size_t i = 0; i < THREADS; i++) mixer_finish(mixers[i]);
}

TEST_ON(SPLIT_ROUTE, a_capture_survives_the_calls_of_another_thread) {
    mixer *other = mixer_on_own_stream(on, 0);
    trial run = trial_prepare(on, product_of(270, 150, 100));
    recording *calls = recording_begin(gpu_use_new_stream(on->context));
    REQUIRE_OK(trial_multiply(&run));
    mixer_run(other, 500);
    recording_end(calls);
    recording_replay(calls);
    trial_judge(&run);
}

TEST_ON(THE_GPU, beside_another_process) {
    mixer *mix = mixer_prepare(on, 0);
    mixer_start(mix, INT64_MAX);
    mix->wanted_calls = process_is_new() ? 1500 : 0;
    mixer_finish(mix);
}

TEST_ON(THE_GPU, a_hundred_thousand_calls_leave_memory_flat) {
    mixer *mix = mixer_on_own_stream(on, 0);
    int64_t free_bytes[2], resident_bytes[2];
    for (int i = 0; i < 2; i++) {
        mixer_run(mix, i == 0 ? 5000 : 100000);
        REQUIRE_OK(mk_release_workspace(mix->on->context));
        free_bytes[i] = gpu_free_bytes();
        resident_bytes[i] = process_resident_bytes();
    }
    int64_t on_device = free_bytes[0] - free_bytes[1], on_host = resident_bytes[1] - resident_bytes[0];
    CHECK_THAT(on_device < 4 << 20, "the device lost %lld bytes", (long long)on_device);
    CHECK_THAT(on_host < 4 << 20, "the host's memory grew by %lld bytes", (long long)on_host);
}

/* ---- A full device ---- */

static void free_ballast(void *memory) {
    CHECK_CUDA(cudaFree(memory));
}

static void fill_device_but_for(size_t spare_bytes) {
    void *spare = NULL, *ballast = NULL;
    if (spare_bytes > 0) REQUIRE_CUDA(cudaMalloc(&spare, spare_bytes));
    for (size_t bytes = (size_t)1 << 36; bytes >= 4096; bytes /= 4)
        while (cudaMalloc(&ballast, bytes) == cudaSuccess) test_defer(free_ballast, ballast);
    CHECK_EQUAL(cudaGetLastError(), cudaErrorMemoryAllocation);
    REQUIRE_CUDA(cudaFree(spare));
}

static void check_right_or_reported(const trial *run) {
    operand_send(&run->c);
    mk_status status = trial_multiply(run);
    CHECK_CUDA(cudaGetLastError());
    REQUIRE_OK(mk_sync(run->context));
    if (status == MK_OK)
        trial_judge(run);
    else if (status == MK_NO_MEMORY)
        operand_check_unwritten(&run->c, "c");
    else
        CHECK_FAILS(status, MK_DEVICE_ERROR, "out of memory");
}

/* In a new process, where CUDA has yet to find room for the kernels. */
TEST_ON(THE_GPU, a_full_device_gives_a_right_answer_or_an_error) {
    if (!process_is_new()) return;
    target doubles = *on;
    doubles.dtype = MK_F64;
    product large = with_scalars(large_product_of(1500, 1400, 1300)), from_host = large;
    large.period = from_host.period = 37;
    from_host.host_a = from_host.host_c = true;
    const trial runs[] = {trial_prepare(on, large), trial_prepare(&doubles, large), trial_prepare(on, from_host),
                          trial_prepare(on, as_complex(product_of(300, 200, 100)))};
    static const size_t spare_mebibytes[] = {0, 12, 48};
    for (size_t i = 0; i < COUNT(spare_mebibytes); i++) {
        test_setting("a run with %zu MiB free", spare_mebibytes[i]);
        size_t mark = test_mark();
        fill_device_but_for(spare_mebibytes[i] << 20);
        for (size_t j = 0; j < COUNT(runs); j++) check_right_or_reported(&runs[j]);
        mk_array *array = NULL;
        CHECK_FAILS(mk_alloc(on->device, MK_F32, 1 << 14, 1 << 14, &array), MK_NO_MEMORY, "free");
        test_release_to(mark);
        REQUIRE_OK(mk_release_workspace(on->context));
    }
    test_setting("a run with room");
    for (size_t j = 0; j < COUNT(runs); j++) trial_run(&runs[j]);
}

/* ---- Losing the device ---- */

static bool squares_on_the_host(mk_context *context) {
    float three = 3, square = 0;
    mk_matrix a = mk_row_major(&three, MK_F32, MK_CPU, 1, 1);
    return mk_gemm(context, 1, a, a, 0, mk_row_major(&square, MK_F32, MK_CPU, 1, 1)) == MK_OK && square == 9;
}

/* The number of the first expectation that fails, or 0. */
static int try_after_fork(const target *on, const trial *run) {
    mk_context *context = NULL;
    if (trial_multiply(run) != MK_DEVICE_ERROR || mk_sync(on->context) != MK_DEVICE_ERROR) return 1;
    if (squares_on_the_host(on->context)) return 2;
    mk_destroy(on->context);
    if (mk_create(on->device, &context) == MK_OK) return 3;
    if (mk_create(MK_AUTO, &context) != MK_OK || mk_context_device(context) != MK_CPU) return 4;
    return squares_on_the_host(context) ? 0 : 5;
}

TEST_ON(THE_GPU, a_forked_child_gets_errors_and_the_cpu) {
    trial run = trial_prepare(on, product_of(270, 150, 100));
    trial_run(&run);
    CHECK(squares_on_the_host(on->context));
    pid_t child = fork();
    REQUIRE(child >= 0);
    if (child == 0) {
        alarm(20); /* ends a hang */
        _exit(try_after_fork(on, &run));
    }
    int status = 0;
    CHECK_EQUAL(waitpid(child, &status, 0), child);
    CHECK_THAT(status == 0, "the child ended with status %#x", status);
    trial_run(&run);
    CHECK(squares_on_the_host(on->context));
}

TEST_ON(THE_GPU, a_context_can_be_replaced_after_a_device_reset) {
    if (!process_is_new()) return;
    size_t mark = test_mark();
    mk_context *old = target_with_new_context(on)->context;
    CHECK(squares_on_the_host(old));
    REQUIRE_CUDA(cudaDeviceReset());
    CHECK(!squares_on_the_host(old));
    CHECK_FAILS(mk_release_workspace(old), MK_DEVICE_ERROR, "the device was reset");
    mk_context *fresh = target_with_new_context(on)->context;
    CHECK(squares_on_the_host(fresh));
    test_release_to(mark);
    CHECK_CUDA(cudaGetLastError());
}
