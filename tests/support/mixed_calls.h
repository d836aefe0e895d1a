/* A long seeded run of many kinds of call, in which every result is compared with that of a judged product. */
#pragma once
#include "core/context.h"
#include "support/dice.h"
#include "support/trial.h"

#include <pthread.h>
#include <stdatomic.h>

enum { MIXED_PRODUCTS = 6 };

typedef struct {
    trial run; /* c.after holds the right bits */
    const char *route;
    mk_matrix joined, fetched; /* shaped like c's transpose, on the device and on the host */
} mixed_product;

typedef struct {
    const target *on; /* with a context of its own */
    mixed_product products[MIXED_PRODUCTS];
    dice choices;
    _Atomic int64_t calls, wanted_calls;
    char failure[512];
    pthread_t thread;
    bool has_thread;
} mixer;

mixer *mixer_prepare(const target *on, uint64_t seed);
/* Makes at least so many more calls, on a thread of its own. */
void mixer_start(mixer *mix, int64_t calls);
/* Waits for the thread, and checks that every call succeeded with the right bits. */
void mixer_finish(mixer *mix);
/* Both, one after the other. */
void mixer_run(mixer *mix, int64_t calls);
