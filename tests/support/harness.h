/* The test harness. A test registers itself, and is named after its file: TEST(nest) in test_views.c is views/nest. */
#pragma once
#include "matkiln.h"

#include <stdnoreturn.h>

#define TEST(name)                                                                                                     \
    static void test_##name(void);                                                                                     \
    static void run_##name(const void *unused) {                                                                       \
        (void)unused;                                                                                                  \
        test_##name();                                                                                                 \
    }                                                                                                                  \
    __attribute__((constructor)) static void register_##name(void) {                                                   \
        test_register(__FILE__, #name, NULL, run_##name, NULL);                                                        \
    }                                                                                                                  \
    static void test_##name(void)

/* A failed CHECK lets the test go on, and is false. A failed REQUIRE ends the test. */
#define CHECK(condition) CHECK_THAT(condition, "%s", #condition)
#define CHECK_THAT(condition, ...) ((condition) ? true : (test_fail(__FILE__, __LINE__, __VA_ARGS__), false))
#define CHECK_EQUAL(found, expected) test_equal(__FILE__, __LINE__, #found, (int64_t)(found), (int64_t)(expected))
#define CHECK_TEXT(found, expected) test_text(__FILE__, __LINE__, #found, found, expected)
#define CHECK_OK(call) test_status(__FILE__, __LINE__, #call, call, MK_OK, "")
/* The call returns `status`, and mk_last_error() contains `cause`. */
#define CHECK_FAILS(call, status, cause) test_status(__FILE__, __LINE__, #call, call, status, cause)

#define REQUIRE(condition) (CHECK(condition) ? (void)0 : test_stop())
#define REQUIRE_OK(call) (CHECK_OK(call) ? (void)0 : test_stop())
#define SKIP(...) test_skip(__VA_ARGS__)

#define COUNT(array) (sizeof(array) / sizeof *(array))

typedef void test_function(const void *argument);

/* Adds the test suite/name, or suite/name/variant. */
void test_register(const char *file, const char *name, const char *variant, test_function *run, const void *argument);

/* The running test's full name. */
const char *test_name(void);
/* Names the case in hand, for the failures that follow. */
void test_case(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Likewise for what surrounds the cases, such as an injected fault. */
void test_setting(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Calls release(resource) when the test ends in any way, the latest first. Returns the resource. */
void *test_defer(void (*release)(void *), void *resource);
/* Zeroed memory that lasts to the end of the test. */
void *test_alloc(size_t bytes);
/* A loop can release what each turn deferred: test_release_to(mark) undoes everything since test_mark(). */
size_t test_mark(void);
void test_release_to(size_t mark);

/* On a clock that never goes back. */
double test_seconds(void);

/* Runs a part of a test, on any thread, with checks and deferred releases of its own. Returns whether it passed. */
bool test_apart(test_function *run, const void *argument);

/* Only the thread that runs the test, or such a part, may check, stop or skip. */
void test_fail(const char *file, int line, const char *format, ...) __attribute__((format(printf, 3, 4)));
noreturn void test_stop(void);
noreturn void test_skip(const char *format, ...) __attribute__((format(printf, 1, 2)));
bool test_equal(const char *file, int line, const char *source, int64_t found, int64_t expected);
bool test_text(const char *file, int line, const char *source, const char *found, const char *expected);
bool test_status(const char *file, int line, const char *source, mk_status found, mk_status expected,
                 const char *cause);
