/* The state of the running test. */
#include "support/harness.h"

#include "support/outcome.h"

#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MOST_FAILURES_SHOWN = 8 };

typedef struct deferred {
    void (*release)(void *);
    void *resource;
    struct deferred *earlier;
} deferred;

typedef struct {
    jmp_buf end;
    const char *name;
    int failures;
    char case_name[512], setting[256], skip_reason[256];
    deferred *latest;
    size_t deferred_count;
} test_state;

static _Thread_local test_state current;

const char *test_name(void) {
    return current.name;
}

void test_case(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(current.case_name, sizeof current.case_name, format, arguments);
    va_end(arguments);
}

void test_setting(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(current.setting, sizeof current.setting, format, arguments);
    va_end(arguments);
}

void *test_defer(void (*release)(void *), void *resource) {
    deferred *entry = malloc(sizeof *entry);
    REQUIRE(entry);
    *entry = (deferred){release, resource, current.latest};
    current.latest = entry;
    current.deferred_count++;
    return resource;
}

void *test_alloc(size_t bytes) {
    void *memory = calloc(bytes ? bytes : 1, 1);
    REQUIRE(memory);
    return test_defer(free, memory);
}

size_t test_mark(void) {
    return current.deferred_count;
}

void test_release_to(size_t mark) {
    while (current.deferred_count > mark) {
        deferred entry = *current.latest;
        free(current.latest);
        current.latest = entry.earlier;
        current.deferred_count--;
        entry.release(entry.resource);
    }
}

void test_fail(const char *file, int line, const char *format, ...) {
    if (++current.failures > MOST_FAILURES_SHOWN) return;
    printf("%s:%d: ", file, line);
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    printf("\n");
    if (current.case_name[0]) printf("    in the case %s\n", current.case_name);
    if (current.setting[0]) printf("    during %s\n", current.setting);
}

void test_stop(void) {
    longjmp(current.end, 1);
}

void test_skip(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(current.skip_reason, sizeof current.skip_reason, format, arguments);
    va_end(arguments);
    test_stop();
}

bool test_equal(const char *file, int line, const char *source, int64_t found, int64_t expected) {
    if (found != expected) test_fail(file, line, "%s is %" PRId64 ", not %" PRId64, source, found, expected);
    return found == expected;
}

bool test_text(const char *file, int line, const char *source, const char *found, const char *expected) {
    bool same = strcmp(found, expected) == 0;
    if (!same) test_fail(file, line, "%s is \"%s\", not \"%s\"", source, found, expected);
    return same;
}

bool test_status(const char *file, int line, const char *source, mk_status found, mk_status expected,
                 const char *cause) {
    const char *message = found == MK_OK ? "" : mk_last_error();
    if (found == expected && strstr(message, cause)) return true;
    test_fail(file, line, "%s gave %s \"%s\", not %s \"%s\"", source, mk_status_name(found), message,
              mk_status_name(expected), cause);
    return false;
}

double test_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void run_to_its_end(test_function *run, const void *argument) {
    if (setjmp(current.end) == 0) run(argument);
    test_release_to(0);
}

bool test_apart(test_function *run, const void *argument) {
    test_state outer = current;
    current = (test_state){.name = outer.name};
    run_to_its_end(run, argument);
    bool passed = current.failures == 0 && !current.skip_reason[0];
    current = outer;
    return passed;
}

test_outcome test_run(const char *name, test_function *run, const void *argument) {
    memset(&current, 0, sizeof current);
    current.name = name;
    double start = test_seconds();
    run_to_its_end(run, argument);
    if (current.failures > 0) {
        printf("FAIL %s (%d failed checks)\n", name, current.failures);
        return TEST_FAILED;
    }
    if (current.skip_reason[0]) {
        printf("skip %s: %s\n", name, current.skip_reason);
        return TEST_SKIPPED;
    }
    printf("ok   %s (%.2f s)\n", name, test_seconds() - start);
    return TEST_PASSED;
}
