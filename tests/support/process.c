#include "support/process.h"

#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define MARKER "MATKILN_TEST_CHILD"

bool process_succeeded(pid_t child) {
    int status = 0;
    return waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 0;
}

static void close_file(void *file) {
    CHECK(fclose(file) == 0);
}

bool process_is_new(void) {
    if (getenv(MARKER)) return true;
    FILE *output = tmpfile();
    REQUIRE(output);
    test_defer(close_file, output);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(output), STDOUT_FILENO);
    char *arguments[] = {"matkiln_tests", (char *)test_name(), NULL};
    pid_t child = 0;
    setenv(MARKER, "1", 1);
    int error = posix_spawn(&child, "/proc/self/exe", &actions, NULL, arguments, environ);
    unsetenv(MARKER);
    posix_spawn_file_actions_destroy(&actions);
    REQUIRE(error == 0);
    if (process_succeeded(child)) return false;
    char text[4096] = "";
    rewind(output);
    text[fread(text, 1, sizeof text - 1, output)] = '\0';
    test_fail(__FILE__, __LINE__, "the new process failed:\n%s", text);
    return false;
}

int64_t process_resident_bytes(void) {
#ifdef __SANITIZE_ADDRESS__
    SKIP("AddressSanitizer holds on to freed memory, and looks for leaks itself");
#endif
    char text[128] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    if (!file) SKIP("the system does not report its memory");
    CHECK(fgets(text, sizeof text, file));
    CHECK(fclose(file) == 0);
    const char *second_field = strchr(text, ' ');
    REQUIRE(second_field);
    return strtoll(second_field, NULL, 10) * sysconf(_SC_PAGESIZE);
}
