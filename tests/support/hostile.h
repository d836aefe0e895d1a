/* Seeded products made to break the accuracy contract. One seed gives one product on a given target. */
#pragma once
#include "support/trial.h"

/* The operands of a product, and a second c, fit in this many bytes. */
enum { HOSTILE_MOST_BYTES = 3 << 20 };

/* A small product that the target's forced route accepts, filled and sent. Failures mention `name`. */
trial hostile_prepare(const target *on, uint64_t seed, const char *name);
