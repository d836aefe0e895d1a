/* A call that fails under capture leaves the capture to go on, and one that succeeds leaves a right graph. */
#include "faults/sweep.h"
#include "support/cuda_calls.h"
#include "support/trial.h"

typedef struct {
    trial run;
    recording *calls;
} graph_job;

static void begin_capture(void *argument, mk_context *context) {
    graph_job *job = argument;
    job->run.context = context;
    operand_send(&job->run.c);
    job->calls = recording_begin(gpu_use_new_stream(context));
}

static mk_status multiply(void *argument, mk_context *context) {
    (void)context;
    return trial_multiply(&((graph_job *)argument)->run);
}

static void replay_and_judge(void *argument, mk_context *context, mk_status status) {
    (void)context;
    graph_job *job = argument;
    recording_end(job->calls);
    recording_replay(job->calls);
    if (status == MK_OK) trial_judge(&job->run);
    if (status == MK_NO_MEMORY) operand_check_unwritten(&job->run.c, "c");
}

TEST_ON(SPLIT_ROUTE | RESIDUE_ROUTE, captured_products) {
    graph_job job = {trial_prepare(on, with_scalars(with_family(product_of(130, 70, 70), "scattered_distrust")))};
    sweep_faults(on, (scenario){"a capture", &job, begin_capture, multiply, replay_and_judge});
}
