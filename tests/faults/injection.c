#include "faults/injection.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { MOST_RESOURCES = 1024 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool watching;
static _Thread_local int depth;

static fault plan;
static int64_t calls;
static fault_report report;

static struct {
    const char *function;
    uintptr_t resource;
} ledger[MOST_RESOURCES];
static int held;

static bool is_the_librarys(void) {
    return watching && depth == 0;
}

void injection_begin(fault planned) {
    plan = planned;
    calls = 0;
    report = (fault_report){0};
    watching = true;
}

fault_report injection_end(void) {
    watching = false;
    return report;
}

bool injection_strikes(const char *function, call_kind kind) {
    if (!is_the_librarys() || plan.at == 0) return false;
    pthread_mutex_lock(&lock);
    calls++;
    bool strikes = plan.persists ? calls >= plan.at : calls == plan.at;
    if (strikes) {
        if (!report.first) report.first = function;
        report.kinds |= kind;
        report.left_cuda_error |= kind == CUDA_CALL;
    }
    pthread_mutex_unlock(&lock);
    return strikes;
}

bool injection_is_shortage(void) {
    return plan.is_shortage;
}

void injection_clear_cuda_error(void) {
    report.left_cuda_error = false;
}

void injection_nest(int step) {
    depth += step;
}

void ledger_add(const char *function, uintptr_t resource) {
    if (!is_the_librarys() || !resource) return;
    pthread_mutex_lock(&lock);
    if (held == MOST_RESOURCES) abort();
    ledger[held].function = function;
    ledger[held++].resource = resource;
    pthread_mutex_unlock(&lock);
}

void ledger_remove(uintptr_t resource) {
    if (depth > 0) return;
    pthread_mutex_lock(&lock);
    int index = 0;
    while (index < held && ledger[index].resource != resource) index++;
    if (index < held) ledger[index] = ledger[--held];
    pthread_mutex_unlock(&lock);
}

const char *injection_find_leak(void) {
    pthread_mutex_lock(&lock);
    const char *function = held > 0 ? ledger[0].function : NULL;
    held = 0;
    pthread_mutex_unlock(&lock);
    return function;
}
