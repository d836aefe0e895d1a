/* A sweep of faults over one product. */
#pragma once
#include "core/context.h"
#include "faults/sweep.h"
#include "support/trial.h"

enum { PART_BYTES = 16384 }; /* so that small host matrices cross in several parts */

/* Whether memory ran short once the output had changed. */
bool is_late_shortage(mk_status status);

/* The workspace is limited to a share of what the product would like. Returns the number of late shortages. */
int sweep_trial(const target *on, const char *name, trial run, double share);
