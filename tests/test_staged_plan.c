/* The plans of the routes that read operands as they lie, against what their kernels assume. */
#include "plan/complex_packing.h"
#include "plan/fused_arithmetic.h"
#include "plan/plan_memo.h"
#include "plan/stream_route.h"
#include "support/gpu_plans.h"
#include "support/harness.h"

static int64_t draw_size(uint64_t *counter, int most_log2) {
    return draw(counter, INT64_C(1) << (draw(counter, most_log2 + 1) - 1));
}

static mk_matrix in_any_order(mk_matrix matrix, uint64_t *counter) {
    if (draw(counter, 2) == 1) matrix.row_stride = 1, matrix.col_stride = matrix.rows;
    if (draw(counter, 8) == 1) matrix.row_stride *= -3, matrix.col_stride *= 3;
    if (matrix.rows == 1) matrix.row_stride = 0;
    if (matrix.cols == 1) matrix.col_stride = 0;
    return matrix;
}

static void check_stream(const mki_stream_work *stream) {
    const mki_staged_work *work = &stream->staged;
    int side = stream->warp_side,
        threads = work->tile_rows * work->tile_cols / (side * side) * stream->depth_warps * 32;
    CHECK(threads <= 32 * MKI_STREAM_WARPS && stream->shared_bytes <= 227 << 10);
    /* An interleaved a always goes in vectors, of two elements or more. */
    CHECK(!work->interleaved || (work->staged_a.in_vectors && !work->staged_a.along_k));
    CHECK(1 << (work->staged_a.run_log2 - work->interleaved) <= threads && 1 << work->staged_b.run_log2 <= threads);
    CHECK(work->tile_rows == 16 || work->staged_a.lines == work->tile_rows << work->interleaved);
    CHECK(work->tile_cols == 16 || work->staged_b.lines == work->tile_cols);
    CHECK(work->keeps_pieces || work->pieces <= MKI_LARGEST_CLUSTER);
    if (work->staged_a.shifted) CHECK(work->staged_a.pitch >= (1 << work->staged_a.run_log2) + 4);
}

static void check_tile(const mki_gpu_plan *plan, const mki_staged_work *work) {
    int threads = plan->tile.rows / MKI_VECTOR_LINES * plan->tile.depth / MKI_VECTOR_UNROLL;
    if (plan->route == MKI_ROUTE_VECTOR)
        CHECK(work->c.cols <= MKI_VECTOR_COLS && threads >= 32 && threads <= MKI_VECTOR_THREADS);
    if (plan->route == MKI_ROUTE_SHALLOW)
        CHECK(work->steps == 1 && 1 << work->staged_a.run_log2 <= MKI_SHALLOW_THREADS);
    if (plan->route == MKI_ROUTE_FUSED) CHECK(work->a.cols >= MKI_FUSED_LEAST_DEPTH && work->c.dtype == MK_F32);
    int cluster = mki_cluster_size(work);
    if (plan->route == MKI_ROUTE_FUSED) CHECK(cluster <= MKI_LARGEST_CLUSTER && (cluster & (cluster - 1)) == 0);
    if (plan->route < MKI_ROUTE_STREAM) CHECK_EQUAL(cluster, 1);
}

static void check_jobs_cover(const mki_staged_work *work, const mki_gemm *product) {
    int64_t terms = 0;
    for (uint32_t index = 0; index < work->jobs; index++) {
        mki_staged_job job = mki_staged_job_at(work, index);
        REQUIRE(job.row < work->c.rows && job.col < work->c.cols && mki_output_matrix(work, job) < work->c.batch);
        terms += mki_min(work->c.rows - job.row, work->tile_rows) * mki_min(work->c.cols - job.col, work->tile_cols) *
                 mki_max(mki_job_depth(work, job), 0);
    }
    CHECK_EQUAL(terms, product->c.batch * product->c.rows * product->c.cols * product->a.cols);
}

TEST(every_plan_suits_its_kernel) {
    static const char *const routes[] = {"vector", "shallow", "stream", "fused"};
    int taken[MKI_ROUTE_COUNT] = {0};
    uint64_t counter = 0;
    for (int trial = 0; trial < 6000; trial++) {
        int64_t m = draw_size(&counter, 12), n = draw_size(&counter, 12), k = draw_size(&counter, 17);
        mki_gemm product = product_of(trial % 3 ? MK_F32 : MK_F64, m, n, k, draw_size(&counter, 3));
        product.a = in_any_order(product.a, &counter);
        product.b = in_any_order(product.b, &counter);
        mki_gpu_terms terms = {&h100, trial % 5 ? ample : 0, false, routes[trial % COUNT(routes)]};
        mki_gpu_plan plan = mki_plan_gpu_gemm(&product, &terms);
        test_case("%dx%dx%d by %s", (int)m, (int)n, (int)k, terms.forced_route);
        REQUIRE(plan.workspace_bytes <= terms.workspace_limit);
        if (plan.tile.rows == 0) continue;
        taken[plan.route]++;
        mki_stream_work work;
        if (plan.route == MKI_ROUTE_STREAM) {
            mki_lay_out_stream(&product, &plan, NULL, &work);
            check_stream(&work);
        } else {
            mki_lay_out_staged(&product, &plan, true, NULL, &work.staged);
        }
        check_tile(&plan, &work.staged);
        check_jobs_cover(&work.staged, &product);
    }
    for (mki_gpu_route route = MKI_ROUTE_VECTOR; route <= MKI_ROUTE_FUSED; route++) CHECK(taken[route] > 300);
}

TEST(an_interleaved_operand_suits_the_stream_kernel) {
    int interleaved = 0;
    uint64_t counter = 0;
    for (int trial = 0; trial < 3000; trial++) {
        mki_gemm product =
            product_of(trial % 2 ? MK_C64 : MK_C128, draw_size(&counter, 5), 63 + draw_size(&counter, 13),
                       1 + draw_size(&counter, 14), draw_size(&counter, 2));
        product.a.col_stride = product.b.row_stride = product.b.cols; /* so that either form would need a copy */
        mki_gpu_terms terms = {&h100, ample, false, "stream"};
        if (!mki_plan_gpu_gemm(&product, &terms).interleaves) continue;
        interleaved++;
        mki_gemm real = mki_lay_out_packed(&product, true, NULL).real;
        mki_gpu_plan plan = mki_plan_gpu_gemm(&real, &terms);
        mki_stream_work work;
        mki_lay_out_stream(&real, &plan, NULL, &work);
        check_stream(&work);
        check_jobs_cover(&work.staged, &real);
    }
    CHECK(interleaved > 2000);
}

TEST(each_kind_of_shape_gets_its_route) {
    mki_gpu_terms terms = {&h100, ample, false, NULL};
    CHECK_EQUAL(route_of(product_of(MK_F32, 3, 3, 3, 2000000), terms), MKI_ROUTE_TINY);
    CHECK_EQUAL(route_of(product_of(MK_F32, 9000, 1, 9000, 1), terms), MKI_ROUTE_VECTOR);
    CHECK_EQUAL(route_of(product_of(MK_F32, 9000, 9000, 6, 1), terms), MKI_ROUTE_SHALLOW);
    CHECK_EQUAL(route_of(product_of(MK_F32, 12, 12, 3000000, 1), terms), MKI_ROUTE_STREAM);
    CHECK_EQUAL(route_of(product_of(MK_F32, 96, 9000, 9000, 1), terms), MKI_ROUTE_FUSED);
    terms.plain = true;
    CHECK(route_of(product_of(MK_F32, 96, 9000, 9000, 1), terms) != MKI_ROUTE_FUSED);
    terms = (mki_gpu_terms){&a100, ample, false, NULL};
    CHECK_EQUAL(route_of(product_of(MK_F32, 96, 9000, 9000, 1), terms), MKI_ROUTE_PLAIN);
}

TEST(a_card_with_slow_fp64_avoids_it) {
    mki_gpu_facts h20 = h100;
    h20.slow_fp64 = true;
    mki_gpu_terms terms = {&h20, ample, false, NULL};
    CHECK(route_of(product_of(MK_F32, 16, 9000, 9000, 1), terms) != MKI_ROUTE_STREAM);
    CHECK_EQUAL(route_of(product_of(MK_F64, 900, 900, 900, 1), terms), MKI_ROUTE_RESIDUE);
}

TEST(reciprocals_divide_exactly) {
    uint64_t counter = 0;
    for (int trial = 0; trial < 100000; trial++) {
        uint32_t divisor = (uint32_t)draw_size(&counter, 30), multiple = INT32_MAX / divisor * divisor;
        const uint32_t dividends[] = {0, divisor - 1, divisor, multiple - 1, multiple, INT32_MAX};
        for (size_t i = 0; i < COUNT(dividends); i++)
            REQUIRE(mki_quotient(dividends[i], mki_reciprocal_of(divisor)) == dividends[i] / divisor);
    }
}

TEST(tf32_pieces_hold_all_but_the_last_bit) {
    for (uint64_t i = 0; i < 200000; i++) {
        float x = ldexpf(1 + (float)(mki_random_bits(1, i) & 0x7fffff) * 0x1p-23F, (int)(i % 229) - 102);
        float hi = mki_round_to_tf32(x), lo = mki_round_to_tf32(x - hi);
        REQUIRE(((mki_magnitude_bits(hi) | mki_magnitude_bits(lo)) & 0x1fff) == 0);
        REQUIRE(fabs((double)hi + lo - x) <= 0x1p-23 * x && fabsf(lo) <= 0x1p-11F * x);
        REQUIRE(lo == 0 || fabsf(lo) >= FLT_MIN);
    }
    CHECK(isinf(mki_round_to_tf32(FLT_MAX)) && isnan(mki_round_to_tf32(mki_float_from_bits(0x7f800001))));
}

TEST(a_survey_finds_faint_and_lone_elements) {
    mki_survey survey = mki_empty_survey();
    const float ordinary[] = {0, -0.0F, -3, 0x1p-102F};
    for (size_t i = 0; i < COUNT(ordinary); i++) mki_survey_range(&survey, ordinary[i]);
    CHECK(survey.top == 3 && mki_survey_loss(survey, 64) == 0);
    mki_survey_range(&survey, -nextafterf(0x1p-102F, 0));
    CHECK(mki_survey_loss(survey, 64) == 64 * 0x1p-101F);
    survey.nonzeros = 1;
    CHECK(isinf(mki_survey_loss(survey, 64)));
}

TEST(a_recalled_plan_is_the_one_that_a_search_finds) {
    mki_plan_memo memo = {0};
    mki_gemm product = product_of(MK_F32, 200, 200, 200, 1);
    mki_gpu_terms terms = {&h100, ample, false, NULL};
    uint64_t counter = 0;
    for (int trial = 0; trial < 3000; trial++) {
        switch (draw(&counter, 8)) {
        case 1:
            product = product_of((mk_dtype)draw(&counter, MK_C128), draw_size(&counter, 12), draw_size(&counter, 12),
                                 draw_size(&counter, 14), 1);
            break;
        case 2: product.a = in_any_order(product.a, &counter); break;
        case 3: product.a.data = (void *)(uintptr_t)(4096 + 8 * draw(&counter, 64)); break;
        case 4: product.beta = 1 - product.beta; break;
        case 5: terms.plain = !terms.plain; break;
        case 6: terms.workspace_limit = ample - terms.workspace_limit; break;
        case 7: terms.facts = terms.facts == &h100 ? &a100 : &h100; break;
        default: break;
        }
        mki_gpu_plan recalled = mki_recall_plan(&memo, &product, &terms), found = mki_plan_gpu_gemm(&product, &terms);
        REQUIRE(recalled.route == found.route && recalled.microseconds == found.microseconds &&
                recalled.workspace_bytes == found.workspace_bytes);
    }
}
