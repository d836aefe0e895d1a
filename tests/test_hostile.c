/* Items 1 to 4 of the accuracy contract, on seeded products made to break them. For each target,
 *   MATKILN_HOSTILE_CASES    is the number of products,
 *   MATKILN_HOSTILE_SEED     the seed of the first, and
 *   MATKILN_HOSTILE_SECONDS  a time after which no more are started. */
#include "core/arithmetic.h"
#include "support/cuda_mirror.h"
#include "support/hostile.h"
#include "support/hostile_lines.h"

#include <inttypes.h>
#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A round of cases shares one copy to the GPU, one back and one wait. */
enum { USUAL_CASES = 4000, ROUND_CASES = 32, ROUND_BYTES = 1 << 20 };

typedef struct {
    int64_t cases, on_route, packed, declined, in_pieces;
    double worst; /* error over bound */
    int64_t worst_seed;
} tally;

typedef struct {
    const target *on;
    const char *test;
    int64_t end_seed, most_failures;
    double deadline;
    _Atomic int64_t next_seed, failures;
    tally total;
} campaign;

typedef struct {
    campaign *shared;
    int64_t seed;
    char name[256];
    trial run, again; /* the same call, into another c */
    mk_plan_info plan;
} attack;

static void prepare(attack *one, const target *on) {
    (void)snprintf(one->name, sizeof one->name,
                   "`MATKILN_HOSTILE_SEED=%" PRId64 " MATKILN_HOSTILE_CASES=1 matkiln_tests %s`", one->seed,
                   one->shared->test);
    test_case("%s", one->name);
    one->run = one->again = hostile_prepare(on, (uint64_t)one->seed, one->name);
    const mk_matrix *c = &one->run.c.view;
    one->again.c = operand_create(c->device, c->dtype, one->run.wanted.c, c->rows, c->cols, c->batch);
    one->again.c.before = one->run.c.before;
    operand_send(&one->again.c);
    one->plan = trial_plan(&one->run);
}

/* A complex product reaches a real route by way of packing. */
static bool took_route(const mk_plan_info *plan, const char *route) {
    char phrase[64];
    (void)snprintf(phrase, sizeof phrase, "by the %s route", route);
    return strcmp(plan->route, route) == 0 || (strcmp(plan->route, "packed") == 0 && strstr(plan->description, phrase));
}

static void judge(const void *argument) {
    const attack *one = argument;
    errors measured = trial_judge(&one->run);
    operand_fetch(&one->again.c, "c");
    int64_t changed = count_differences(one->again.c.after, one->run.c.after);
    CHECK_THAT(changed == 0, "%" PRId64 " elements differ in a second run", changed);
    const char *route = one->shared->on->route;

    tally *total = &one->shared->total;
    double ratio = measured.found.worst / measured.bound;
#pragma omp critical(hostile_tally)
    {
        total->cases++;
        total->on_route += route && strcmp(one->plan.route, route) == 0;
        total->declined += route && !took_route(&one->plan, route);
        total->packed += strcmp(one->plan.route, "packed") == 0;
        total->in_pieces += strstr(one->plan.description, "pieces of k") != NULL;
        if (ratio > total->worst) {
            total->worst = ratio;
            total->worst_seed = one->seed;
        }
    }
}

static void multiply_twice(const attack *round, int count) {
    for (int turn = 0; turn < 2 * count; turn++) { /* other products use the workspace in between */
        const attack *one = &round[turn % count];
        test_case("%s", one->name);
        REQUIRE_OK(trial_multiply(turn < count ? &one->run : &one->again));
    }
}

/* Returns false once the seeds have run out. */
static bool run_round(campaign *shared, const target *on, mirror *both) {
    size_t mark = test_mark();
    attack *round = test_alloc(ROUND_CASES * sizeof *round);
    int count = 0;
    for (both->used = 0; count < (on->device == MK_CPU ? 1 : ROUND_CASES) && both->used < ROUND_BYTES; count++) {
        round[count] = (attack){shared, shared->next_seed++};
        if (round[count].seed >= shared->end_seed) break;
        prepare(&round[count], on);
    }
#if MKI_WITH_CUDA
    if (both->used > 0) mirror_send(both, on->context);
#endif
    multiply_twice(round, count);
#if MKI_WITH_CUDA
    if (count > 0) test_case("%s, or one of the %d after it in its thread", round[0].name, count - 1);
    if (both->used > 0) mirror_fetch(both, on->context);
#endif
    for (int i = 0; i < count; i++) shared->failures += !test_apart(judge, &round[i]);
    test_release_to(mark);
    return count > 0;
}

static void work(const void *argument) {
    campaign *shared = (campaign *)argument;
    const target *on = target_with_new_context(shared->on);
    mirror *both = test_alloc(sizeof *both);
#if MKI_WITH_CUDA
    if (on->device != MK_CPU) both = mirror_open(on->context, ROUND_BYTES + HOSTILE_MOST_BYTES);
#endif
    while (run_round(shared, on, both))
        if (shared->failures > shared->most_failures || test_seconds() > shared->deadline) break;
}

static double setting(const char *name, double usual) {
    const char *text = getenv(name);
    if (!text) return usual;
    char *end = NULL;
    double value = strtod(text, &end);
    if (!CHECK_THAT(end != text && !*end && value >= 0 && value <= 0x1p52, "%s is \"%s\"", name, text)) test_stop();
    return value;
}

TEST_ON(EVERY_ROUTE | SPARE_ROUTES, products) {
    int64_t first = (int64_t)setting("MATKILN_HOSTILE_SEED", 0);
    int64_t cases = (int64_t)setting("MATKILN_HOSTILE_CASES", USUAL_CASES);
    double deadline = test_seconds() + setting("MATKILN_HOSTILE_SECONDS", INFINITY);
    campaign shared = {on, test_name(), first + cases, .most_failures = 10 + cases / 500, deadline, first};
#pragma omp parallel if (cases > ROUND_CASES)
    shared.failures += !test_apart(work, &shared);

    const tally *total = &shared.total;
    printf("     %s: %" PRId64 " of %" PRId64 " cases", on->name, total->cases, cases);
    if (on->route) printf(", %" PRId64 " by %s, %" PRId64 " declined", total->on_route, on->route, total->declined);
    if (on->device != MK_CPU) printf(", %" PRId64 " packed, %" PRId64 " in pieces", total->packed, total->in_pieces);
    printf("; at worst %.3f of the bound, with seed %" PRId64 "\n", total->worst, total->worst_seed);
    CHECK_EQUAL(shared.failures, 0);
    CHECK(total->cases > 0);
    CHECK(total->declined <= 1 + total->cases / 100); /* the odd one needs too much workspace or shared memory */
}

static void set_complex(mk_matrix matrix, double real, double imag) {
    fill_real(part_of(matrix, 0), real);
    fill_real(part_of(matrix, 1), imag);
}

/* Two products end in a tie and five terms are each half a last bit. Added to the largest one by one, all seven would
 * be lost, where the bound allows six. */
TEST_ON(EVERY_ROUTE | SPARE_ROUTES, complex_scalars_and_a_bias_round_few_times) {
    int digits = format_of(on->dtype).digits;
    double u = ldexp(1, -digits), x = ldexp(2, -digits / 2), y = u / x;
    product wanted = with_bias(as_complex(product_of(1, 1, 1)), BIAS_OF_ALL);
    wanted.alpha = 1 + x;
    wanted.alpha_imag = -0.99 * u / (x - y);
    wanted.beta = 1;
    wanted.beta_imag = -1;
    trial run = trial_allocate(on, wanted);
    set_complex(run.a.before, 1 + x, x);
    set_complex(run.b.before, 1 + y, -y);
    set_complex(run.c.before, u, u);
    set_complex(run.bias.before, u, 0);
    trial_update(&run);
    trial_run(&run);
}
