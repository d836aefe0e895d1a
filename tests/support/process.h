/* Tests that need a process of their own. */
#pragma once
#include "support/harness.h"

#include <sys/types.h>

/* Runs the current test again in a new process, and fails if that fails. True there, and false here. */
bool process_is_new(void);

/* Waits for a child. True if it exited with 0. */
bool process_succeeded(pid_t child);

/* Skips the test where this says nothing of leaks. */
int64_t process_resident_bytes(void);
