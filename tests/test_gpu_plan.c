/* The GPU planner and the order of tiles, on the host, from recorded facts. */
#include "plan/complex_packing.h"
#include "plan/split_route.h"
#include "plan/tensor64_route.h"
#include "support/gpu_plans.h"
#include "support/harness.h"

TEST(split_route_is_taken_where_it_pays_and_holds) {
    mki_gemm large = product_of(MK_F32, 4096, 4096, 4096, 1);
    CHECK_EQUAL(route_of(large, (mki_gpu_terms){&h100, ample, false, NULL}), MKI_ROUTE_SPLIT);
    CHECK(route_of(large, (mki_gpu_terms){&h100, ample, true, "split"}) != MKI_ROUTE_SPLIT);
    CHECK(route_of(large, (mki_gpu_terms){&h100, 0, false, "split"}) != MKI_ROUTE_SPLIT);
    CHECK(route_of(large, (mki_gpu_terms){&a100, ample, false, "split"}) != MKI_ROUTE_SPLIT);
    mki_gpu_terms forced = {&h100, ample, false, "split"};
    CHECK(route_of(product_of(MK_F64, 4096, 4096, 4096, 1), forced) != MKI_ROUTE_SPLIT);
    CHECK(route_of(product_of(MK_F32, 4096, 4096, MKI_SPLIT_LEAST_DEPTH - 1, 1), forced) != MKI_ROUTE_SPLIT);
    CHECK_EQUAL(route_of(product_of(MK_F32, 1, 1, MKI_SPLIT_LEAST_DEPTH, 1), forced), MKI_ROUTE_SPLIT);
}

TEST(jobs_cover_every_step_of_every_tile_once) {
    uint64_t counter = 0;
    for (int trial = 0; trial < 300; trial++) {
        size_t mark = test_mark();
        int64_t m = draw(&counter, 4000), n = draw(&counter, 3000), k = 39 + draw(&counter, 3000);
        mki_gemm product = product_of(MK_F32, m, n, k, draw(&counter, 3));
        mki_gpu_facts facts = h100;
        facts.block_pairs = (int)draw(&counter, 70);
        mki_split_work work;
        (void)mki_lay_out_split(&product, &facts, NULL, &work);
        const mki_tiling *tiling = &work.tiling;
        test_case("%dx%dx%d on %d pairs", (int)m, (int)n, (int)k, facts.block_pairs);
        int *next_step = test_alloc((size_t)mki_tile_count(tiling) * sizeof *next_step);
        for (int index = 0; index < mki_job_count(tiling); index++) {
            mki_job job = mki_job_at(tiling, index);
            mki_tile pair[2] = {mki_tile_at(tiling, job.pair, 0), mki_tile_at(tiling, job.pair, 1)};
            REQUIRE(job.steps > 0 && !pair[0].is_spare && pair[0].matrix == pair[1].matrix);
            REQUIRE(pair[0].shares_rows ? pair[0].row_band == pair[1].row_band : pair[0].col_band == pair[1].col_band);
            for (int rank = 0; rank < 2 - pair[1].is_spare; rank++) {
                int number = mki_tile_number(tiling, pair[rank]);
                mki_tile back = mki_numbered_tile(tiling, number);
                REQUIRE(back.row_band == pair[rank].row_band && back.col_band == pair[rank].col_band);
                REQUIRE(number < mki_tile_count(tiling) && next_step[number] == job.first_step);
                next_step[number] += job.steps;
            }
        }
        for (int tile = 0; tile < mki_tile_count(tiling); tile++) REQUIRE(next_step[tile] == tiling->steps);
        test_release_to(mark);
    }
}

TEST(blocks_fit_the_workspace_and_cover_the_product) {
    uint64_t counter = 0;
    int blocked = 0;
    for (int trial = 0; trial < 300; trial++) {
        int64_t m = draw(&counter, 5000), n = draw(&counter, 5000), k = 39 + draw(&counter, 5000);
        mki_gemm product = product_of(MK_F32, m, n, k, draw(&counter, 5));
        mki_gpu_terms terms = {&h100, (size_t)draw(&counter, 200 << 20), false, "split"};
        mki_gpu_plan plan = mki_plan_gpu_gemm(&product, &terms);
        REQUIRE(plan.workspace_bytes <= terms.workspace_limit);
        if (plan.route != MKI_ROUTE_SPLIT) continue;
        int64_t elements = 0, blocks = mki_count_blocks(&product, &plan);
        for (int64_t index = 0; index < blocks; index++) {
            mki_gemm block = mki_gpu_block_at(&product, &plan, index);
            mki_split_work work;
            REQUIRE_OK(mk_validate(block.c, "a block"));
            REQUIRE(mki_lay_out_split(&block, &h100, (void *)1, &work) <= plan.workspace_bytes);
            REQUIRE((uintptr_t)work.a.panels % 256 == 0 && (uintptr_t)work.b.panels % 256 == 0);
            elements += block.c.batch * block.c.rows * block.c.cols;
        }
        REQUIRE(elements == product.c.batch * m * n);
        blocked += blocks > 1;

        terms.workspace_limit = plan.workspace_bytes; /* lending what a plan asks for gives that plan */
        REQUIRE(mki_count_blocks(&product, (mki_gpu_plan[]){mki_plan_gpu_gemm(&product, &terms)}) == blocks);
    }
    CHECK(blocked > 100);
}

TEST(a_broadcast_operand_is_split_once) {
    mki_gemm product = product_of(MK_F32, 300, 200, 64, 5);
    product.b.batch_stride = 0;
    mki_split_work work;
    (void)mki_lay_out_split(&product, &h100, NULL, &work);
    mki_tile last = {.matrix = 4, .row_band = 2, .col_band = 1};
    CHECK_EQUAL(work.a.bands, 15);
    CHECK_EQUAL(work.b.bands, 2);
    CHECK_EQUAL(mki_band_of_a(&work, last), 14);
    CHECK_EQUAL(mki_band_of_b(&work, last), 1);
}

TEST(huge_products_keep_their_indices_in_range) {
    const mki_gemm huge[] = {product_of(MK_F32, 130000, 130000, 64, 1), product_of(MK_F32, INT64_C(1) << 33, 1, 40, 1),
                             product_of(MK_F32, 1, 1, 40, INT64_C(1) << 33)};
    for (size_t i = 0; i < COUNT(huge); i++) {
        mki_gpu_plan plan = mki_plan_gpu_gemm(&huge[i], &(mki_gpu_terms){&h100, SIZE_MAX, false, "split"});
        mki_gemm block = mki_gpu_block_at(&huge[i], &plan, 0);
        mki_split_work work;
        (void)mki_lay_out_split(&block, &h100, NULL, &work);
        CHECK(mki_tile_count(&work.tiling) > 0 && mki_tile_count(&work.tiling) <= MKI_MOST_TILES);
    }
}

TEST(tensor64_is_plain_arithmetic_and_needs_only_hopper) {
    mki_gemm middle = product_of(MK_F64, 1000, 1000, 1000, 1), deep = product_of(MK_F64, 200, 200, 100000, 1);
    CHECK_EQUAL(route_of(middle, (mki_gpu_terms){&h100, 0, true, NULL}), MKI_ROUTE_TENSOR64);
    CHECK(route_of(middle, (mki_gpu_terms){&a100, ample, false, "tensor64"}) != MKI_ROUTE_TENSOR64);
    CHECK(mki_plan_gpu_gemm(&deep, &(mki_gpu_terms){&h100, ample, false, "tensor64"}).tensor64.pieces > 1);
}

TEST(tensor64_covers_every_tile_and_step_once) {
    uint64_t counter = 0;
    for (int trial = 0; trial < 300; trial++) {
        size_t mark = test_mark(), limit = (size_t)draw(&counter, 30000000);
        int64_t m = draw(&counter, 2000), n = draw(&counter, 2000), k = draw(&counter, 5000);
        test_case("%dx%dx%d", (int)m, (int)n, (int)k);
        mki_gemm product = product_of(MK_F64, m, n, k, draw(&counter, 2));
        mki_gpu_plan plan = mki_plan_gpu_gemm(&product, &(mki_gpu_terms){&h100, limit, false, "tensor64"});
        CHECK(plan.workspace_bytes <= limit);
        mki_tensor64_work work = mki_lay_out_tensor64(&product, &plan, NULL);
        const mki_tensor64_tiling *tiling = &work.tiling;
        int64_t down = mki_ceil_div(work.product.c.rows, mki_tensor64_shapes[tiling->shape].rows);
        int64_t across = mki_ceil_div(work.product.c.cols, mki_tensor64_shapes[tiling->shape].cols);
        int tiles = tiling->whole_tiles + tiling->cut_tiles;
        REQUIRE(tiles == down * across * product.c.batch);
        char *visits = test_alloc((size_t)tiles);
        for (int tile = 0; tile < tiles; tile++) {
            mki_tensor64_place at = mki_tensor64_place_of(tiling, (unsigned)tile);
            REQUIRE(at.matrix < product.c.batch && at.row_band < down && at.col_band < across);
            CHECK_EQUAL(visits[(at.matrix * down + at.row_band) * across + at.col_band]++, 0);
        }
        if (tiling->cut_tiles > 0)
            CHECK_EQUAL(tiling->pieces, mki_ceil_div(k, (int64_t)tiling->piece_steps * MKI_SQUARE));
        test_release_to(mark);
    }
}

TEST(complex_packing_expands_the_smaller_operand_and_views_the_rest) {
    mki_gemm square = product_of(MK_C64, 500, 500, 500, 1), wide = product_of(MK_C128, 10, 5000, 5000, 1);
    mki_complex_work work = mki_lay_out_packed(&square, false, NULL);
    CHECK(work.a.packing == MKI_IN_PLACE && work.b.packing == MKI_EXPANDED && !work.needs_finishing);
    square.alpha_imag = 1;
    CHECK(mki_lay_out_packed(&square, false, NULL).needs_finishing);
    wide.b = mk_transposed(wide.b);
    work = mki_lay_out_packed(&wide, false, NULL);
    CHECK(work.a.packing == MKI_EXPANDED && work.b.packing == MKI_IN_PLACE);
    CHECK(work.real.c.rows == 20 && work.real.c.cols == 5000 && work.real.a.cols == 10000);
}

TEST(every_block_of_a_packed_product_fits_its_workspace) {
    uint64_t counter = 0;
    int in_blocks = 0;
    for (int trial = 0; trial < 300; trial++) {
        int64_t m = draw(&counter, 1500), n = draw(&counter, 1500), k = draw(&counter, 1500);
        test_case("%dx%dx%d", (int)m, (int)n, (int)k);
        mki_gemm product = product_of(trial % 2 ? MK_C64 : MK_C128, m, n, k, draw(&counter, 3));
        product.beta_imag = trial % 3;
        if (trial % 5 == 0) product.a = mk_transposed(operand(product.c.dtype, k, m, product.c.batch));
        mki_gpu_terms terms = {&h100, (size_t)draw(&counter, 1000) << draw(&counter, 20), false, "packed"};
        mki_gpu_plan plan = mki_plan_gpu_gemm(&product, &terms);
        CHECK(plan.workspace_bytes <= terms.workspace_limit);
        if (plan.route != MKI_ROUTE_PACKED) continue;
        in_blocks += mki_count_blocks(&product, &plan) > 1;
        for (int64_t index = 0; index < mki_count_blocks(&product, &plan); index++) {
            mki_gemm block = mki_gpu_block_at(&product, &plan, index);
            CHECK(mki_lay_out_packed(&block, plan.interleaves, NULL).bytes <= plan.workspace_bytes);
        }
        terms.workspace_limit = plan.workspace_bytes;
        mki_gpu_plan on_loan = mki_plan_gpu_gemm(&product, &terms);
        CHECK(on_loan.route == MKI_ROUTE_PACKED && on_loan.microseconds <= plan.microseconds);
    }
    CHECK(in_blocks > 20);
}
