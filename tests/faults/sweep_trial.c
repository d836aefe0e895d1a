#include "faults/sweep_trial.h"

#include <string.h>

bool is_late_shortage(mk_status status) {
    return status == MK_DEVICE_ERROR && strstr(mk_last_error(), "out of memory, after writing began");
}

typedef struct {
    trial run;
    size_t limit;
    int64_t part_bytes;
    bool computes;
    int late_shortages;
} product_job;

static void prepare_product(void *argument, mk_context *context) {
    product_job *job = argument;
    job->run.context = context;
    context->forced.part_bytes = job->part_bytes;
    REQUIRE_OK(mk_set_workspace_limit(context, job->limit));
    operand_send(&job->run.c);
}

static mk_status multiply(void *argument, mk_context *context) {
    (void)context;
    return trial_multiply(&((product_job *)argument)->run);
}

static void judge_product(void *argument, mk_context *context, mk_status status) {
    product_job *job = argument;
    job->late_shortages += is_late_shortage(status);
    REQUIRE_OK(mk_sync(context));
    if (status == MK_NO_MEMORY)
        operand_check_unwritten(&job->run.c, "c");
    else if (status == MK_OK && job->computes)
        trial_judge(&job->run);
    else
        operand_fetch(&job->run.c, "c");
}

int sweep_trial(const target *on, const char *name, trial run, double share) {
    product_job job = {run, SIZE_MAX, PART_BYTES, target_computes(on)};
    if (on->context->forced.part_bytes) job.part_bytes = on->context->forced.part_bytes;
    if (share < 1) job.limit = (size_t)(share * (double)trial_plan(&job.run).workspace_bytes);
    sweep_faults(on, (scenario){name, &job, prepare_product, multiply, judge_product});
    return job.late_shortages;
}
