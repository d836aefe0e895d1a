/* Each of the CPU's ways through a product, forced on shapes that the planner would send elsewhere. */
#include "core/context.h"
#include "support/dice.h"
#include "support/families.h"
#include "support/shapes.h"

#include <math.h>
#include <string.h>

static const char *const paths[] = {
    "straight tiles in place",   "straight tiles packed", "straight dots", "straight dots packed",
    "transposed tiles in place", "transposed dots",       "tiles pieces",  "dots pieces"};

static void on_each_path(const target *on, void (*check)(const target *on, dice *choices)) {
    for (size_t i = 0; i < COUNT(paths); i++) {
        on->context->forced.route = paths[i];
        check(on, &(dice){.seed = i});
    }
}

/* Orders, scalars, bias and complex numbers take turns. */
static product varied(product wanted, dice *choices) {
    static const layout tight[] = {TIGHT_ROWS, TIGHT_ROWS, TIGHT_COLS, ODD_ROWS, ODD_COLS};
    wanted.a = PICK(choices, tight);
    wanted.b = PICK(choices, tight);
    wanted.c = PICK(choices, tight);
    wanted.bias_layout = PICK(choices, tight);
    wanted.bias = roll(choices, 0, 1) ? NO_BIAS : (bias_kind)roll(choices, BIAS_OF_COLS, BIAS_OF_ALL);
    wanted.beta = roll(choices, 0, 1) ? 0 : 1;
    wanted.is_complex = roll(choices, 0, 2) == 0;
    wanted.conjugate_a = roll(choices, 0, 1);
    wanted.conjugate_b = roll(choices, 0, 1);
    return roll(choices, 0, 2) ? wanted : with_scalars(wanted);
}

static void check_description(const target *on, dice *choices) {
    (void)choices;
    static const char *const words[] = {"tiles", "dots", "transposed", "pieces"};
    const char *path = on->context->forced.route;
    trial run = trial_prepare(on, product_of(30, 40, 100));
    mk_plan_info plan = trial_plan(&run);
    test_case("%s gave %s", path, plan.description);
    for (size_t i = 0; i < COUNT(words); i++) CHECK(!strstr(path, words[i]) || strstr(plan.description, words[i]));
    if (strstr(path, "straight")) CHECK(!strstr(plan.description, "transposed"));
    if (strstr(path, "packed")) CHECK(strstr(plan.description, "a packed, b packed"));
    if (strstr(path, "straight tiles in place")) CHECK(strstr(plan.description, "a in place, b in place"));
}

TEST_ON(CPU_ROUTES, are_taken_when_forced) {
    on_each_path(on, check_description);
}

static void check_remainders(const target *on, dice *choices) {
    static const int64_t sizes[] = {1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 47, 48, 49, 63, 64, 65, 129};
    for (int64_t few = 1; few <= 13; few++) {
        for (size_t i = 0; i < COUNT(sizes); i++) {
            bool transposed = strstr(on->context->forced.route, "transposed");
            int64_t k = PICK(choices, sizes);
            check_product(on,
                          varied(transposed ? product_of(sizes[i], few, k) : product_of(few, sizes[i], k), choices));
        }
    }
}

TEST_ON(CPU_ROUTES, below_at_and_above_their_tiles) {
    on_each_path(on, check_remainders);
}

/* Unforced, these skip the planner or just fail to. */
TEST_ON(CPU_ROUTES, tiny_products) {
    static const int64_t sizes[] = {1, 1, 1, 2, 4, 7, 8, 11, 12, 24, 32, 33, 40, 41, 128, 129},
                         depths[] = {320, 321, 512, 513};
    dice choices = {.seed = 1};
    for (int turn = 0; turn < 900; turn++) {
        product wanted = product_of(turn % 3 ? roll(&choices, 1, 9) : PICK(&choices, sizes), 1, 1);
        wanted.n = PICK(&choices, sizes);
        wanted.k = turn % 8 ? PICK(&choices, sizes) : PICK(&choices, depths);
        check_product(on, varied(wanted, &choices));
    }
}

static void check_batches(const target *on, dice *choices) {
    for (int turn = 0; turn < 40; turn++) {
        product wanted = product_of(roll(choices, 1, 8), roll(choices, 1, turn % 4 ? 6 : 70), roll(choices, 1, 35));
        wanted = varied(wanted, choices);
        wanted.batch = roll(choices, 2, turn % 8 == 1 ? 300 : 9);
        wanted.one_a = roll(choices, 0, 3) == 0;
        wanted.one_b = roll(choices, 0, 2) == 0;
        wanted.one_bias = roll(choices, 0, 1);
        if (turn % 2) {
            wanted.a = (layout)roll(choices, 0, INPUT_LAYOUTS - 1);
            wanted.b = (layout)roll(choices, 0, INPUT_LAYOUTS - 1);
            wanted.c = (layout)roll(choices, 0, OUTPUT_LAYOUTS - 1);
        }
        check_product(on, wanted);
    }
}

TEST_ON(CPU_ROUTES, batches_in_any_layout) {
    on_each_path(on, check_batches);
}

/* Large enough for several steps, strips and tasks, and for prefetching. */
static void check_blocks(const target *on, dice *choices) {
    static const int64_t shapes[][3] = {{14, 2100, 150}, {1100, 19, 150}, {7, 70, 4200}, {1030, 530, 5}};
    for (size_t i = 0; i < COUNT(shapes); i++) {
        product wanted = varied(product_of(shapes[i][0], shapes[i][1], shapes[i][2]), choices);
        wanted.period = 23;
        check_product(on, with_family(wanted, "uniform"));
    }
}

TEST_ON(CPU_ROUTES, several_blocks) {
    on_each_path(on, check_blocks);
}

static void fill_with_phasors(const mk_matrix *lines, dice *choices) {
    for (int64_t i = 0; i < lines->rows; i++) {
        double phase = 0.001 * (double)roll(choices, 0, 6283);
        for (int64_t l = 0; l < lines->cols; l++) {
            mk_matrix parts = mk_row_major(element_at(lines, mk_dtype_size(lines->dtype), 0, i, l),
                                           mki_real_dtype(lines->dtype), MK_CPU, 1, 2);
            set_real(&parts, 0, 0, 0, cos(0.7 * (double)l + phase));
            set_real(&parts, 0, 0, 1, sin(0.7 * (double)l + phase));
        }
    }
}

/* In a product of rotating numbers, the real and the imaginary parts' products each drift, and only their sum is small.
 */
TEST_ON(CPU_ROUTES, tiles_keep_the_terms_of_a_complex_number_together) {
    static const int64_t shapes[][2] = {{1, 256}, {2, 256}, {4, 256}, {9, 100}, {14, 256}, {30, 9}};
    dice choices = {.seed = 1};
    on->context->forced.route = "straight tiles";
    for (size_t i = 0; i < COUNT(shapes); i++) {
        trial run = trial_allocate(on, as_complex(product_of(shapes[i][0], shapes[i][1], 256)));
        mk_matrix cols = mk_transposed(run.b.before);
        fill_with_phasors(&run.a.before, &choices);
        fill_with_phasors(&cols, &choices);
        trial_update(&run);
        errors measured = trial_run(&run);
        CHECK_THAT(measured.found.rms <= 2 * measured.plain.rms, "rms %.1f, and plain's %.1f", measured.found.rms,
                   measured.plain.rms);
    }
}

static void check_families(const target *on, dice *choices) {
    (void)choices;
    for (size_t i = 0; i < family_count; i++)
        check_beside_plain(on, with_family(product_of(14, 19, 70), families[i].name));
}

TEST_ON(CPU_ROUTES, families) {
    on_each_path(on, check_families);
}
