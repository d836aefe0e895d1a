/* The same call gives the same bits. */
#include "support/shapes.h"

static void check_same_bits(const trial *run, mk_matrix first) {
    operand_send(&run->c);
    REQUIRE_OK(trial_multiply(run));
    REQUIRE_OK(mk_sync(run->context));
    operand_fetch(&run->c, "c");
    CHECK_EQUAL(count_differences(run->c.after, first), 0);
}

TEST_ON(EVERY_ROUTE, on_later_runs_and_in_another_context) {
    static const char *const inputs[] = {"normal", "attention", "heavy_tails", "distrusted_tiles"};
    for (size_t i = 0; i < COUNT(inputs); i++) {
        product wanted = with_scalars(with_family(product_of(270, 140, 1100), inputs[i]));
        if (on->device == MK_CPU) wanted.period = 37;
        trial run = trial_prepare(on, wanted);
        trial_run(&run);
        mk_matrix first = snapshot(run.c.after);
        check_same_bits(&run, first);
        check_product(on,
                      with_family(product_of(140, 70, 50), "a_few_nans")); /* leaves other things in the workspace */
        check_same_bits(&run, first);
        run.context = target_with_new_context(on)->context;
        check_same_bits(&run, first);
    }
}

/* Many short jobs, so that the copy engine refills stages while stores crowd the readers of shared memory. */
TEST_ON(FUSED_ROUTE, while_stores_and_loads_contend) {
    trial run = trial_prepare(on, in_orders(large_product_of(4096, 4096, 128), 2));
    trial_run(&run);
    mk_matrix first = snapshot(run.c.after);
    for (int turn = 0; turn < 8; turn++) check_same_bits(&run, first);
}

TEST_ON(CPU_ROUTES, for_any_number_of_threads) {
    static const int64_t shapes[][4] = {{301, 299, 530, 1}, {5, 3000, 300, 1}, {3000, 5, 300, 1}, {1, 1500, 1500, 1},
                                        {1500, 1, 1500, 1}, {9, 7, 60000, 1},  {30, 30, 30, 200}, {150, 150, 150, 3}};
    static const int threads[] = {2, 3, 7, 0};
    for (size_t i = 0; i < COUNT(shapes); i++) {
        size_t mark = test_mark();
        product wanted = with_scalars(with_family(product_of(shapes[i][0], shapes[i][1], shapes[i][2]), "uniform"));
        wanted.batch = shapes[i][3];
        wanted.period = 37;
        trial run = trial_prepare(on, wanted);
        REQUIRE_OK(mk_set_threads(on->context, 1));
        trial_run(&run);
        mk_matrix first = snapshot(run.c.after);
        for (size_t j = 0; j < COUNT(threads); j++) {
            REQUIRE_OK(mk_set_threads(on->context, threads[j]));
            check_same_bits(&run, first);
        }
        test_release_to(mark);
    }
}

TEST_ON(THE_CPU | SPLIT_ROUTE, after_the_workspace_is_released) {
    trial run = trial_prepare(on, product_of(150, 140, 130));
    CHECK_OK(mk_release_workspace(on->context)); /* there is none yet */
    trial_run(&run);
    mk_matrix first = snapshot(run.c.after);
    CHECK_OK(mk_release_workspace(on->context));
    check_same_bits(&run, first);
}
