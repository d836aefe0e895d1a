/* A few small cases that between them reach every kernel, in allocations without slack. They are the ones to run under
 * a slow tool: compute-sanitizer matkiln_tests every_kernel -cpu */
#include "plan/tensor64_layout.h"
#include "support/moves.h"
#include "support/trial.h"

#include <string.h>

static product tight(product wanted) {
    wanted.a = wanted.b = wanted.c = TIGHT_ROWS;
    return wanted;
}

TEST_ON(EVERY_ROUTE, products) {
    static const int64_t shapes[][3] = {{132, 136, 68}, {259, 131, 41}, {1, 67, 45}, {67, 1, 45}, {5, 3, 2}};
    for (size_t i = 0; i < COUNT(shapes); i++) {
        for (int orders = 0; orders < 4; orders++) {
            product wanted = tight(product_of(shapes[i][0], shapes[i][1], shapes[i][2]));
            if (orders & 1) wanted.a = TIGHT_COLS;
            if (orders & 2) wanted.b = TIGHT_COLS;
            check_product(on, orders == 1 || orders == 2 ? with_scalars(wanted) : wanted);
        }
    }
}

TEST_ON(EVERY_ROUTE, general_strides_and_batches) {
    product wanted = with_scalars(product_of(35, 33, 43));
    wanted.batch = 2;
    wanted.a = REVERSED;
    wanted.b = wanted.c = SPREAD;
    check_product(on, wanted);
    wanted.batch = 1;
    check_product(on, wanted);
}

TEST_ON(EVERY_ROUTE, a_deep_product_and_one_of_depth_zero) {
    check_product(on, tight(product_of(30, 20, 2100)));
    check_product(on, tight(with_scalars(product_of(30, 20, 0))));
}

TEST_ON(EVERY_ROUTE, biases) {
    product wanted = tight(product_of(35, 133, 43));
    wanted.bias_layout = TIGHT_ROWS;
    check_product(on, with_bias(wanted, BIAS_OF_COLS));
    check_product(on, with_bias(wanted, BIAS_OF_ROWS));
}

TEST_ON(EVERY_ROUTE, complex_products) {
    product wanted = tight(as_complex(product_of(35, 67, 43)));
    check_product(on, wanted);
    wanted.a = wanted.b = TIGHT_COLS;
    check_product(on, with_scalars(wanted));
    wanted.m = 5;
    wanted.b = ODD_ROWS;
    check_product(on, wanted);
}

/* Each shape of tile: with pairs in both operands and in c, in one operand and in none, then cut along k. */
TEST_ON(TENSOR64_ROUTE, every_tile) {
    static const int64_t shapes[][3] = {
        {130, 134, 120}, {129, 134, 37}, {130, 131, 38}, {131, 129, 15}, {70, 66, 1500}};
    for (int tile = 0; tile < MKI_TENSOR64_SHAPES; tile++) {
        char route[] = "tensor64:a";
        route[strlen(route) - 1] = (char)('a' + tile);
        target forced = *on;
        forced.route = route;
        const target *with_tile = target_with_new_context(&forced);
        for (size_t i = 0; i < COUNT(shapes); i++) {
            product wanted = tight(large_product_of(shapes[i][0], shapes[i][1], shapes[i][2]));
            if (tile % 2 && i == 0) wanted.a = wanted.b = TIGHT_COLS;
            check_product(with_tile, i == 2 ? with_bias(wanted, BIAS_OF_ROWS) : wanted);
            check_product(with_tile, with_bias(with_scalars(wanted), BIAS_OF_COLS));
        }
    }
}

/* Each shape of block in each size of cluster: through the copy engine in both orders, and through threads. */
TEST_ON(FUSED_ROUTE, every_block_and_cluster) {
    static const layout layouts[] = {PADDED_ROWS, PADDED_COLS, TIGHT_ROWS};
    for (int turn = 0; turn < 3 * 4 * 3; turn++) {
        const char route[] = {'f', 'u', 's', 'e', 'd', ':', (char)('a' + turn % 3), "1248"[turn / 3 % 4], 0};
        target forced = *on;
        forced.route = route;
        const target *with_block = target_with_new_context(&forced);
        int variant = turn + turn / 12;
        product wanted = large_product_of(155, 132, 485);
        wanted.a = wanted.b = layouts[turn / 12];
        wanted.c = variant % 2 ? TIGHT_ROWS : TIGHT_COLS;
        trial run = trial_prepare(with_block, wanted);
        CHECK(strcmp(trial_plan(&run).route, "fused") == 0);
        trial_run(&run);
        wanted.batch = 2;
        wanted.one_b = variant % 2;
        wanted.k = 741;
        check_product(with_block,
                      with_family(variant % 4 < 2 ? with_scalars(wanted) : wanted, "a_few_single_entry_lines"));
    }
}

/* A wave of whole tiles, and one more that is cut along k. */
TEST_ON(TENSOR64_ROUTE, a_cut_last_wave) {
    mk_device_info device;
    REQUIRE_OK(mk_describe_device(on->device, &device));
    target forced = *on;
    forced.route = "tensor64:a";
    product wanted = with_scalars(large_product_of(70, 128 * device.processors + 10, 600));
    trial run = trial_prepare(target_with_new_context(&forced), tight(wanted));
    mk_plan_info plan = trial_plan(&run);
    CHECK_THAT(strstr(plan.description, " 1 of them"), "the plan is \"%s\"", plan.description);
    trial_run(&run);
}

TEST_ON(GUARDED_ROUTE, repairs) {
    static const char *const inputs[] = {"scattered_distrust",        "distrusted_tiles", "a_few_single_entry_lines",
                                         "lines_of_nan_and_infinity", "one_hot_rows",     "subnormal_inputs"};
    for (size_t i = 0; i < COUNT(inputs); i++) {
        product wanted = tight(with_family(product_of(261, 139, i < 2 ? 1030 : 45), inputs[i]));
        check_product(on, wanted);
        wanted.k = 45;
        wanted.a = wanted.b = TIGHT_COLS;
        check_product(on, with_scalars(wanted));
    }
}

/* Kernels that the small cases above do not reach. */
TEST_ON(THE_GPU, the_plain_kernels_and_the_widest_tiles) {
    static const struct {
        const char *route;
        int64_t m, n, k, batch;
    } cases[] = {{"plain", 131, 133, 41, 1},  {"plain", 132, 136, 40, 2},   {"tiny", 3, 3, 3, 70},
                 {"vector", 70, 3, 20001, 1}, {"stream", 61, 63, 300, 200}, {"fused", 125, 127, 70, 100}};
    for (size_t i = 0; i < 2 * COUNT(cases); i++) {
        target forced = *on;
        forced.route = cases[i / 2].route;
        forced.dtype = i % 2 ? MK_F64 : MK_F32;
        if (i % 2 && strcmp(forced.route, "fused") == 0) continue;
        product wanted = tight(with_scalars(product_of(cases[i / 2].m, cases[i / 2].n, cases[i / 2].k)));
        wanted.batch = cases[i / 2].batch;
        wanted.period = 7;
        check_product(target_with_new_context(&forced), wanted);
    }
}

/* More tiles than a GPU has multiprocessors, so that a block goes round its loop. */
TEST_ON(SPLIT_ROUTE, two_waves) {
    check_product(on, tight(large_product_of(130, 8500, 1030)));
}

TEST_ON(SPLIT_ROUTE | RESIDUE_ROUTE, blocks) {
    trial run = trial_prepare(on, tight(with_scalars(with_family(product_of(520, 390, 70), "scattered_distrust"))));
    REQUIRE_OK(mk_set_workspace_limit(on->context, trial_plan(&run).workspace_bytes * 3 / 4));
    trial_run(&run);
}

TEST_ON(EVERY_DEVICE, copies) {
    static const mk_dtype sizes[] = {MK_U8, MK_F16, MK_F32, MK_F64, MK_C128};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        check_copy(on, (copy_case){sizes[i], 67, 35, 2, TIGHT_ROWS, .to = TIGHT_ROWS});
        check_copy(on, (copy_case){sizes[i], 67, 35, 2, TIGHT_ROWS, .to = TIGHT_COLS});
        check_copy(on, (copy_case){sizes[i], 67, 35, 2, ODD_ROWS, .to = SPREAD});
        check_copy(on, (copy_case){sizes[i], 67, 35, 2, REVERSED, TIGHT_COLS, .from_host = true});
        check_copy(on, (copy_case){sizes[i], 67, 35, 2, TIGHT_COLS, REVERSED, .to_host = true});
    }
}

TEST_ON(EVERY_DEVICE, moves) {
    static const mk_dtype sizes[] = {MK_U8, MK_F16, MK_F32, MK_F64, MK_C128};
    static const int64_t shapes[][3] = {{301, 3, 1}, {3, 301, 1}, {3, 5, 41}, {181, 203, 1}, {181, 181, 1}};
    int64_t lengths[40];
    for (size_t i = 0; i < COUNT(lengths); i++) lengths[i] = (int64_t)i % 7;
    REQUIRE_OK(mk_set_workspace_limit(on->context, 30000));
    for (size_t i = 0; i < COUNT(sizes); i++) {
        for (size_t j = 0; j < COUNT(shapes); j++) {
            const int64_t *shape = shapes[j];
            check_copy(on, (copy_case){sizes[i], shape[0], shape[1], shape[2], TIGHT_ROWS, .to = TIGHT_COLS});
            check_in_place(on, sizes[i], shape[0], shape[1], shape[2], TIGHT_ROWS);
        }
        check_join(on, (join_case){sizes[i], false, 67, 2, lengths, 5, TIGHT_ROWS, TIGHT_ROWS});
        check_join(on, (join_case){sizes[i], true, 67, 1, lengths, COUNT(lengths), TIGHT_COLS, TIGHT_ROWS});
    }
    check_copy(on, (copy_case){MK_C128, 67, 3, 1, TIGHT_ROWS, .to = SPREAD});
}

TEST_ON(EVERY_DEVICE, conversions) {
    static const mk_dtype types[] = {MK_F16, MK_BF16, MK_F32, MK_F64};
    for (size_t i = 0; i < COUNT(types); i++) {
        for (size_t j = 0; j < COUNT(types); j++) {
            if (i == j) continue;
            check_conversion(on, (copy_case){types[i], 67, 35, 2, TIGHT_ROWS, .to = TIGHT_COLS}, types[j]);
            check_conversion(on, (copy_case){types[i], 67, 35, 2, TIGHT_ROWS, .to = SPREAD}, types[j]);
        }
    }
}

TEST_ON(EVERY_DEVICE, random_fills) {
    for (mk_dtype dtype = MK_F32; dtype <= MK_F64; dtype++) {
        operand to = operand_create(on->device, dtype, TIGHT_COLS, 67, 35, 2);
        operand_send(&to);
        REQUIRE_OK(mk_fill_random(on->context, MK_NORMAL, 1, to.view));
        REQUIRE_OK(mk_sync(on->context));
        operand_fetch(&to, "to");
        CHECK_EQUAL(count_differences(to.after, to.before), 67 * 35 * 2);
    }
}

TEST_ON(THE_GPU, skinny_deep_and_batched_products) {
    static const int64_t shapes[][4] = {{3, 3, 3, 700},  {70, 3, 20001, 1}, {9, 7, 30001, 1}, {33, 18, 1501, 1},
                                        {1001, 5, 7, 1}, {2999, 1, 333, 1}, {61, 63, 9001, 1}};
    for (size_t i = 0; i < COUNT(shapes); i++) {
        product wanted = tight(product_of(shapes[i][0], shapes[i][1], shapes[i][2]));
        wanted.batch = shapes[i][3];
        check_product(on, wanted);
        wanted.a = TIGHT_COLS;
        check_product(on, with_scalars(wanted));
    }
}
