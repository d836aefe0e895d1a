#include "faults/sweep.h"

#include "faults/injection.h"
#include "mock/gpu.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

bool target_computes(const target *on) {
    mk_device_info device;
    REQUIRE_OK(mk_describe_device(on->device, &device));
    return strcmp(device.name, IDLE_GPU_NAME) != 0;
}

static bool explains(unsigned failed_kinds, mk_status status) {
    switch (status) {
    case MK_OK: return true;
    case MK_NO_MEMORY: return failed_kinds & (MEMORY_CALL | CUDA_CALL);
    case MK_NO_DEVICE:
    case MK_DEVICE_ERROR: return failed_kinds & CUDA_CALL;
    case MK_FILE_ERROR: return failed_kinds & FILE_CALL;
    default: return false;
    }
}

/* False if the fault was not reached. */
static bool attempt(const scenario *use, mk_context *context, fault planned) {
    size_t mark = test_mark();
    if (use->prepare) use->prepare(use->job, context);
    (void)mk_sync(NULL); /* leaves a message that the attempt has to replace */
    injection_begin(planned);
    mk_status status = use->attempt(use->job, context);
    fault_report report = injection_end();
    if (report.first)
        test_setting("%s, after %s failed as call %" PRId64 "%s%s", use->name, report.first, planned.at,
                     planned.persists ? " and all later calls too" : "",
                     planned.is_shortage ? ", short of memory" : "");
    CHECK_THAT(explains(report.kinds, status), "the call gave %s \"%s\"", mk_status_name(status), mk_last_error());
    CHECK(status == MK_OK || strcmp(mk_last_error(), "context is null") != 0);
    CHECK(!report.left_cuda_error);
    use->judge(use->job, context, status);
    test_release_to(mark);
    return report.first;
}

static void destroy_context(void *context) {
    mk_destroy(context);
}

static bool take_turn(const target *on, const scenario *use, fault planned) {
    size_t mark = test_mark();
    test_setting("%s, with no fault", use->name);
    mk_context *context = NULL;
    injection_begin((fault){0});
    mk_status status = target_create_context(on, &context);
    injection_end();
    REQUIRE_OK(status);
    test_defer(destroy_context, context);
    bool reached = attempt(use, context, planned);
    if (reached) attempt(use, context, (fault){0});
    test_release_to(mark);
    const char *leak = injection_find_leak();
    CHECK_THAT(!leak, "what %s gave was never returned", leak);
    return reached;
}

void sweep_faults(const target *on, scenario use) {
    static const fault kinds[] = {{1, .is_shortage = true}, {1, .persists = true, .is_shortage = true}, {1}};
    for (size_t i = 0; i < COUNT(kinds); i++) {
        fault planned = kinds[i];
        if (on->device == MK_CPU && !planned.is_shortage) continue;
        while (take_turn(on, &use, planned)) planned.at++;
        CHECK_THAT(planned.at > 1, "there was no call to fail");
    }
    test_setting("%s", use.name);
}
