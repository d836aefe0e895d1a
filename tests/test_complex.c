/* Complex products, in each target's precision. */
#include "support/dice.h"
#include "support/families.h"
#include "support/shapes.h"

#include <math.h>

static product conjugated(product wanted, int64_t which) {
    wanted.conjugate_a = which & 1;
    wanted.conjugate_b = which & 2;
    return wanted;
}

TEST_ON(EVERY_ROUTE, every_kind_of_shape) {
    dice choices = {.seed = 1};
    for (size_t kind = 0; kind < COUNT(kinds_of_shape); kind++) {
        product wanted = as_complex(product_of_kind(kind));
        check_product(on, wanted);
        for (int which = 1; which < 4; which++)
            check_product(on, with_scalars(conjugated(in_orders(wanted, roll(&choices, 0, 7)), which)));
    }
}

TEST_ON(EVERY_ROUTE, each_conjugation_in_each_order) {
    for (int orders = 0; orders < 8; orders++)
        for (int which = 0; which < 4; which++)
            check_product(on, conjugated(in_orders(as_complex(product_of(20, 36, 42)), orders), which));
}

TEST_ON(EVERY_ROUTE, each_operand_in_each_layout) {
    product wanted = conjugated(as_complex(product_of(13, 35, 41)), 1);
    wanted.batch = 2;
    check_each_operand_in_each_layout(on, wanted);
}

TEST_ON(EVERY_ROUTE, edges_of_each_axis) {
    static const int64_t edges[] = {4, 8, 16, 32, 64, 128, 256};
    dice choices = {.seed = 2};
    for (size_t i = 0; i < COUNT(edges); i++) {
        for (int64_t size = edges[i] - 1; size <= edges[i] + 1; size++) {
            const product shapes[] = {product_of(size, 18, 22), product_of(10, size, 22), product_of(10, 18, size)};
            for (size_t axis = 0; axis < COUNT(shapes); axis++)
                check_product(on, in_orders(as_complex(shapes[axis]), roll(&choices, 0, 3)));
        }
    }
}

/* The long operand is contiguous across k, which the stream route reads without a copy. */
TEST_ON(EVERY_ROUTE, a_long_operand_across_k) {
    static const int64_t shapes[][4] = {{3, 64, 2, 1},     {5, 131, 37, 3},   {2, 77, 3001, 1}, {9, 3001, 70, 1},
                                        {30, 1100, 41, 1}, {17, 270, 600, 2}, {1, 9001, 33, 1}};
    for (size_t i = 0; i < 4 * COUNT(shapes); i++) {
        const int64_t *shape = shapes[i / 4];
        bool tall = i % 2, odd = i / 2 % 2;
        product wanted = as_complex(large_product_of(shape[tall], shape[!tall], shape[2]));
        wanted.batch = shape[3];
        wanted.a = wanted.b = tall ? (odd ? ODD_COLS : TIGHT_COLS) : odd ? ODD_ROWS : TIGHT_ROWS;
        wanted.conjugate_a = i % 3 == 1;
        wanted.conjugate_b = i % 5 < 2;
        check_product(on, i % 3 ? wanted : with_scalars(wanted));
    }
}

/* A scalar is zero, or one, only if both its parts say so. */
TEST_ON(EVERY_ROUTE, alpha_and_beta) {
    static const double scalars[][2] = {{0, 0}, {1, 0}, {0, 1}, {1, -0.3}, {-2.5, 0}};
    for (size_t i = 0; i < COUNT(scalars); i++) {
        for (size_t j = 0; j < COUNT(scalars); j++) {
            product wanted = as_complex(with_family(product_of(14, 37, 48), i ? "normal" : "a_few_nans"));
            wanted.alpha = scalars[i][0];
            wanted.alpha_imag = scalars[i][1];
            wanted.beta = scalars[j][0];
            wanted.beta_imag = scalars[j][1];
            check_product(on, wanted);
        }
    }
}

TEST_ON(EVERY_ROUTE, a_real_beta_keeps_the_parts_of_c_apart) {
    product wanted = as_complex(product_of(30, 40, 64));
    wanted.beta = 1;
    trial run = trial_prepare(on, wanted);
    mk_matrix real = part_of(run.c.before, 0), imag = part_of(run.c.before, 1);
    set_real(&real, 0, 3, 5, NAN);
    set_real(&imag, 0, 29, 39, INFINITY);
    trial_run(&run);
}

TEST_ON(EVERY_ROUTE, families) {
    product wanted = as_complex(on->device == MK_CPU ? product_of(20, 22, 36) : product_of(140, 95, 36));
    for (size_t i = 0; i < family_count; i++) {
        wanted = conjugated(with_family(wanted, families[i].name), (int64_t)i);
        check_beside_plain(on, wanted);
        check_product(on, with_scalars(wanted));
    }
}

TEST_ON(EVERY_ROUTE, deep_families) {
    for (size_t i = 0; i < family_count; i++)
        check_beside_plain(on, with_family(as_complex(product_of(12, 7, 600)), families[i].name));
}

TEST_ON(EVERY_ROUTE, with_a_bias) {
    dice choices = {.seed = 3};
    for (size_t kind = 0; kind < COUNT(kinds_of_shape); kind++) {
        for (bias_kind bias = BIAS_OF_COLS; bias <= BIAS_OF_ROWS; bias++) {
            product wanted = in_orders(as_complex(with_bias(product_of_kind(kind), bias)), roll(&choices, 0, 7));
            wanted.bias_layout = (layout)roll(&choices, 0, INPUT_LAYOUTS - 1);
            wanted.one_a = wanted.one_bias = roll(&choices, 0, 1);
            check_product(on, roll(&choices, 0, 1) ? with_scalars(wanted) : wanted);
        }
    }
}

TEST_ON(EVERY_DEVICE, conjugation_leaves_real_operands_alone) {
    check_product(on, conjugated(product_of(20, 36, 42), 3));
}

/* mk_check_gemm_with and the suite's reference share no code, so each tests the other. */
TEST_ON(EVERY_DEVICE, the_checker_passes_the_result_and_sees_each_option) {
    product wanted = with_bias(with_scalars(conjugated(as_complex(product_of(9, 11, 30)), 1)), BIAS_OF_ROWS);
    wanted.batch = 2;
    trial run = trial_prepare(on, wanted);
    trial_run(&run);
    mk_gemm_options options[6];
    for (size_t i = 0; i < COUNT(options); i++) options[i] = trial_options(&run);
    options[1].conjugate_a = false;
    options[2].conjugate_b = true;
    options[3].alpha_imag *= 1.01;
    options[4].beta_imag *= 1.01;
    options[5].bias = (mk_matrix){0};
    for (size_t i = 0; i < COUNT(options); i++) {
        test_case("options %zu", i);
        mk_check_report report;
        REQUIRE_OK(mk_check_gemm_with(on->context, wanted.alpha, run.a.view, run.b.view, wanted.beta, run.c.before,
                                      run.c.view, &options[i], &report));
        CHECK_EQUAL(report.passed, i == 0);
        CHECK_EQUAL(report.checked, 2 * 9 * 11);
        CHECK(report.bound == 2 * 30 + 4 && report.failed <= report.checked);
    }
}

TEST_ON(EVERY_DEVICE, a_random_fill_is_that_of_twice_the_columns) {
    for (mk_dtype dtype = MK_C64; dtype <= MK_C128; dtype++) {
        operand pairs = operand_create(on->device, dtype, ODD_COLS, 5, 7, 2);
        operand reals = operand_create(on->device, mki_real_dtype(dtype), ROW_MAJOR, 5, 14, 2);
        const operand *both[] = {&pairs, &reals};
        for (int i = 0; i < 2; i++) {
            operand_send(both[i]);
            REQUIRE_OK(mk_fill_random(on->context, MK_UNIFORM, 3, both[i]->view));
            REQUIRE_OK(mk_sync(on->context));
            operand_fetch(both[i], "to");
        }
        mk_matrix joined = mk_batched(mk_row_major(reals.after.data, dtype, MK_CPU, 5, 7), 2, 35);
        CHECK_EQUAL(count_differences(pairs.after, joined), 0);
    }
}
