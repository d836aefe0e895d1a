/* The library among the caller's threads and processes. */
#include "support/mixed_calls.h"
#include "support/process.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    const target *on;
    trial run;
    int products;
    mk_status status;
} job;

static void *multiply_in_own_context(void *argument) {
    job *work = argument;
    trial run = work->run;
    work->status = target_create_context(work->on, &run.context);
    for (int i = 0; i < work->products && work->status == MK_OK; i++) work->status = trial_multiply(&run);
    if (work->status == MK_OK) work->status = mk_sync(run.context);
    mk_destroy(run.context);
    return NULL;
}

enum { JOBS = 4 };

static void prepare_jobs(const target *on, job jobs[JOBS]) {
    static const char *const inputs[JOBS] = {"normal", "scattered_distrust", "uniform", "a_few_nans"};
    for (int i = 0; i < JOBS; i++)
        jobs[i] = (job){on, trial_prepare(on, with_family(product_of(200 + 30 * i, 190, 160), inputs[i])), 5, MK_OK};
}

static void judge_jobs(const job jobs[JOBS]) {
    for (int i = 0; i < JOBS; i++) {
        CHECK_EQUAL(jobs[i].status, MK_OK);
        trial_judge(&jobs[i].run);
    }
}

TEST_ON(EVERY_DEVICE | SPLIT_ROUTE, separate_contexts_are_independent) {
    job jobs[JOBS];
    pthread_t threads[JOBS];
    prepare_jobs(on, jobs);
    int started = 0;
    while (started < JOBS && pthread_create(&threads[started], NULL, multiply_in_own_context, &jobs[started]) == 0)
        started++;
    for (int i = 0; i < started; i++) pthread_join(threads[i], NULL);
    REQUIRE(started == JOBS);
    judge_jobs(jobs);
}

/* There OpenMP grants fewer threads than the library asks for. */
TEST_ON(THE_CPU, inside_the_callers_parallel_region) {
    job jobs[JOBS];
    prepare_jobs(on, jobs);
#pragma omp parallel for num_threads(2)
    for (int i = 0; i < JOBS; i++) multiply_in_own_context(&jobs[i]);
    judge_jobs(jobs);
}

static void *fail_differently(void *seen) {
    *(bool *)seen = mk_last_error()[0] == '\0' && mk_sync(NULL) == MK_INVALID && strstr(mk_last_error(), "context");
    return NULL;
}

TEST(each_thread_has_its_own_last_error) {
    CHECK_FAILS(mk_describe_device(MK_CPU, NULL), MK_INVALID, "info is null");
    bool seen = false;
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, fail_differently, &seen) == 0);
    pthread_join(thread, NULL);
    CHECK(seen);
    CHECK_TEXT(mk_last_error(), "info is null");
}

static void run_short_threads(job *work, int count) {
    for (int i = 0; i < count; i++) {
        pthread_t thread;
        REQUIRE(pthread_create(&thread, NULL, multiply_in_own_context, work) == 0);
        pthread_join(thread, NULL);
        REQUIRE(work->status == MK_OK);
    }
}

TEST_ON(THE_CPU, short_threads_leave_memory_flat) {
    job work = {on, trial_prepare(on, product_of(64, 64, 64)), 1, MK_OK};
    run_short_threads(&work, 200);
    trial_judge(&work.run);
    int64_t before = process_resident_bytes();
    run_short_threads(&work, 10000);
    int64_t growth = process_resident_bytes() - before;
    CHECK_THAT(growth < 4 << 20, "memory grew by %lld bytes", (long long)growth);
}

TEST_ON(THE_CPU, sixteen_threads_make_mixed_calls) {
    enum { THREADS = 16 };
    mixer *mixers[THREADS];
    for (size_t i = 0; i < THREADS; i++) mixers[i] = mixer_prepare(on, i);
    for (size_t i = 0; i < THREADS; i++) mixer_start(mixers[i], 300);
    for (size_t i = 0; i < THREADS; i++) mixer_finish(mixers[i]);
}

TEST_ON(THE_CPU, a_hundred_thousand_calls_leave_memory_flat) {
    mixer *mix = mixer_prepare(on, 0);
    REQUIRE_OK(mk_set_threads(mix->on->context, 1));
    mixer_run(mix, 5000);
    int64_t before = process_resident_bytes();
    mixer_run(mix, 100000);
    int64_t growth = process_resident_bytes() - before;
    CHECK_THAT(growth < 4 << 20, "memory grew by %lld bytes", (long long)growth);
}

/* The child stays clear of the harness, whose own threads did not survive the fork. */
static bool multiplies_alike(const target *on, const trial *run) {
    job fresh = {on, *run, 1, MK_OK};
    operand_send(&run->c);
    bool alike = trial_multiply(run) == MK_OK && count_differences(run->c.view, run->c.after) == 0;
    operand_send(&run->c);
    multiply_in_own_context(&fresh);
    return alike && fresh.status == MK_OK && count_differences(run->c.view, run->c.after) == 0;
}

TEST_ON(THE_CPU, products_work_on_both_sides_of_a_fork) {
    REQUIRE_OK(mk_set_threads(on->context, 4));
    product wanted = product_of(500, 500, 500);
    wanted.period = 37;
    trial run = trial_prepare(on, wanted);
    trial_run(&run);
    pid_t child = fork();
    REQUIRE(child >= 0);
    if (child == 0) {
        alarm(60); /* ends a hang */
        bool alike = multiplies_alike(on, &run);
        bool moves = mk_fill_random(on->context, MK_NORMAL, 1, run.a.view) == MK_OK &&
                     mk_copy(on->context, mk_transposed(run.a.view), run.c.view) == MK_OK &&
                     count_differences(run.c.view, mk_transposed(run.a.view)) == 0;
        _exit(alike && moves ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    CHECK(multiplies_alike(on, &run));
    CHECK(process_succeeded(child));
}
