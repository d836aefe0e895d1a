/* The CPU's planner, on machines that are described rather than present, and the plans that a context reports. */
#include "core/context.h"
#include "core/random.h"
#include "plan/cpu_gemm.h"
#include "support/harness.h"

#include <inttypes.h>
#include <string.h>

enum { KIB = 1024 };

static const struct {
    int64_t tile_bytes, level1_kib, level2_kib, level3_kib;
} machines[] = {{256, 48, 1024, 16384}, {256, 16, 512, 704}, {64, 32, 256, 2048}, {32, 64, 4096, 0}, {256, 1, 1, 1}};

static mki_cpu_facts facts_of(size_t machine, mk_dtype dtype, int threads) {
    int64_t real_bytes = (int64_t)mk_dtype_size(mki_real_dtype(dtype));
    return (mki_cpu_facts){.lanes = machines[machine].tile_bytes / (machines[machine].tile_bytes == 256 ? 4 : 2) /
                                    real_bytes,
                           .dot_cols = machines[machine].tile_bytes == 256 ? 4 : 2,
                           .tile_rows = 6,
                           .tile_cols = machines[machine].tile_bytes / real_bytes,
                           .element_bytes = (int64_t)mk_dtype_size(dtype),
                           .level1_bytes = machines[machine].level1_kib * KIB,
                           .level2_bytes = machines[machine].level2_kib * KIB,
                           .level3_bytes = machines[machine].level3_kib * KIB,
                           .threads = threads};
}

/* The planner reads no data. */
static mki_gemm product_of(int64_t m, int64_t n, int64_t k, int64_t batch) {
    return (mki_gemm){.alpha = 1,
                      .a = mk_batched(mk_row_major(NULL, MK_F32, MK_CPU, m, k), batch, 0),
                      .b = mk_batched(mk_row_major(NULL, MK_F32, MK_CPU, k, n), batch, 0),
                      .c = mk_batched(mk_row_major(NULL, MK_F32, MK_CPU, m, n), batch, m * n)};
}

/* From 1 to 2^bits, with each order of magnitude as likely as another. */
static int64_t draw(uint64_t *counter, int bits) {
    uint64_t random = mki_random_bits(1, (*counter)++);
    return 1 + (int64_t)((random >> 8) % (UINT64_C(1) << random % (uint64_t)(bits + 1)));
}

static mki_cpu_plan plan_of(const mki_gemm *product, const mki_cpu_facts *facts) {
    mki_cpu_plan plan;
    mki_plan_cpu_gemm(product, facts, &plan);
    return plan;
}

static void check_tasks(const mki_cpu_plan *plan, const mki_gemm *product, const mki_cpu_facts *facts) {
    mk_matrix c = plan->method.transposed ? mk_transposed(product->c) : product->c;
    CHECK_EQUAL(plan->row_tasks, mki_ceil_div(c.rows, plan->task_rows));
    CHECK_EQUAL(plan->col_tasks, mki_ceil_div(c.cols, plan->task_cols));
    CHECK_EQUAL(plan->batch_tasks, mki_ceil_div(c.batch, plan->task_batch));
    CHECK_EQUAL(plan->pieces, mki_ceil_div(product->a.cols, plan->piece_depth));
    CHECK_EQUAL(plan->tasks, plan->pieces * plan->batch_tasks * plan->row_tasks * plan->col_tasks);
    CHECK(plan->threads >= 1 && plan->threads <= facts->threads);
    CHECK(plan->tasks_a_turn >= 1 && plan->threads * plan->tasks_a_turn <= plan->tasks);
    CHECK(plan->row_tasks == 1 || plan->task_rows % plan->tile_rows == 0);
    CHECK(plan->col_tasks == 1 || plan->task_cols % plan->tile_cols == 0);
    CHECK(plan->strip_cols == plan->task_cols || plan->strip_cols % plan->tile_cols == 0);
}

static void check_workspace(const mki_cpu_plan *plan, const mki_gemm *product, const mki_cpu_facts *facts) {
    int64_t strip_bytes = plan->depth * plan->strip_cols * facts->element_bytes;
    CHECK(plan->depth >= 1 && plan->depth <= product->a.cols);
    CHECK(plan->line_stride >= plan->depth);
    CHECK(strip_bytes > 0 && (strip_bytes <= facts->level2_bytes || plan->strip_cols <= plan->tile_cols));
    CHECK(!plan->method.pack_b || plan->packed_a_offset >= plan->task_batch * strip_bytes);
    CHECK(plan->pieces == 1 || plan->method.staged);
    CHECK(plan->thread_bytes % 64 == 0 && plan->thread_bytes <= 28 << 20);
    CHECK(plan->shared_bytes % 64 == 0 && plan->shared_bytes <= 4 << 20);
}

static void check_sums_alike(const mki_cpu_plan *plan, const mki_cpu_plan *other) {
    CHECK(plan->method.transposed == other->method.transposed && plan->method.dots == other->method.dots);
    CHECK(plan->method.staged == other->method.staged);
    CHECK(plan->depth == other->depth && plan->piece_depth == other->piece_depth);
}

TEST(plans_cover_the_product_and_sum_alike_on_any_threads) {
    uint64_t counter = 0;
    for (size_t trial = 0; trial < 40000; trial++) {
        int64_t m = draw(&counter, trial % 7 ? 14 : 30), n = draw(&counter, 14);
        int64_t k = draw(&counter, 20), batch = draw(&counter, 8);
        mk_dtype dtype = (mk_dtype)(MK_F32 + trial % 4);
        mki_cpu_facts facts = facts_of(trial % COUNT(machines), dtype, (int)draw(&counter, 8));
        test_case("trial %zu: %" PRId64 "x%" PRId64 "x%" PRId64 "x%" PRId64, trial, m, n, k, batch);
        mki_gemm product = product_of(m, n, k, batch);
        product.c.dtype = dtype;
        if (trial % 3 == 0) product.a = mk_col_major(NULL, dtype, MK_CPU, m, k);
        if (trial % 11 < 5) product.b = mk_col_major(NULL, dtype, MK_CPU, k, n);
        if (trial % 13 == 0) product.c.col_stride = -2;
        mki_cpu_plan plan = plan_of(&product, &facts);
        check_tasks(&plan, &product, &facts);
        check_workspace(&plan, &product, &facts);
        facts.threads = 1;
        mki_cpu_plan alone = plan_of(&product, &facts);
        check_sums_alike(&plan, &alone);
    }
}

TEST(an_operand_that_is_used_once_is_read_in_place) {
    mki_cpu_facts facts = facts_of(0, MK_F32, 8);
    for (int orders = 0; orders < 4; orders++) {
        test_case("orders %d", orders);
        mki_gemm product = orders & 1 ? product_of(1, 5000, 5000, 1) : product_of(5000, 1, 5000, 1);
        if (orders & 2) mki_swap_axes(orders & 1 ? &product.b : &product.a);
        mki_cpu_method method = plan_of(&product, &facts).method;
        CHECK(!method.pack_a && !method.pack_b && (!method.staged || !method.dots));
    }
}

TEST(short_steps_keep_threads_out_of_each_others_rows) {
    mki_cpu_facts facts = facts_of(0, MK_F32, 2);
    mki_gemm shallow = product_of(300, 3000, 3, 1), streamed = product_of(8, 5000, 300, 1);
    mki_cpu_plan plan = plan_of(&shallow, &facts);
    CHECK(plan.threads == 2 && plan.col_tasks == 1);
    plan = plan_of(&streamed, &facts);
    CHECK(plan.threads == 2 && plan.method.staged);
}

TEST(threads_share_k_or_the_batch_where_c_is_small) {
    mki_cpu_facts facts = facts_of(0, MK_F32, 16);
    mki_gemm deep = product_of(5, 9, 1000000, 1), many = product_of(3, 3, 3, 1000000);
    CHECK_EQUAL(plan_of(&deep, &facts).threads, 16);
    CHECK_EQUAL(plan_of(&many, &facts).threads, 16);
    CHECK(plan_of(&many, &facts).task_batch > 16);
}

TEST(large_products_keep_every_thread_busy) {
    const int64_t shapes[][4] = {{4000, 4000, 4000, 1},   {8192, 8192, 512, 1},  {100000, 64, 256, 1},
                                 {48, 100000, 256, 1},    {2048, 2048, 2048, 3}, {128, 128, 128, 1000},
                                 {20000, 20000, 20000, 1}};
    for (size_t i = 0; i < COUNT(shapes); i++) {
        for (int threads = 1; threads <= 128; threads++) {
            test_case("shape %zu on %d threads", i, threads);
            mki_gemm product = product_of(shapes[i][0], shapes[i][1], shapes[i][2], shapes[i][3]);
            mki_cpu_facts facts = facts_of(1, MK_F32, threads);
            mki_cpu_plan plan = plan_of(&product, &facts);
            int64_t busiest = mki_ceil_div(plan.tasks, plan.threads) * plan.task_rows * plan.task_cols;
            double busy = (double)(product.c.batch * product.c.rows * product.c.cols) / (double)(busiest * threads);
            CHECK_THAT(busy >= 0.85, "the threads are busy for %.2f of the time", busy);
        }
    }
}

TEST(many_threads_cut_both_ways) {
    mki_gemm product = product_of(4096, 4096, 4096, 1);
    mki_cpu_facts facts = facts_of(0, MK_F32, 64);
    mki_cpu_plan plan = plan_of(&product, &facts);
    CHECK(plan.task_rows >= 256 && plan.task_cols >= 256);
}

TEST(a_small_product_wakes_no_thread) {
    mki_gemm product = product_of(32, 32, 32, 1);
    mki_cpu_facts facts = facts_of(0, MK_F32, 64);
    CHECK_EQUAL(plan_of(&product, &facts).threads, 1);
}

static void destroy(void *context) {
    mk_destroy(context);
}

TEST(the_description_names_the_kernels) {
    mk_context *context = NULL;
    mk_device_info cpu;
    REQUIRE_OK(mk_describe_device(MK_CPU, &cpu));
    REQUIRE_OK(mk_create(MK_CPU, &context));
    test_defer(destroy, context);
    float in = 1, out = 0;
    mk_matrix a = mk_row_major(&in, MK_F32, MK_CPU, 1, 1), c = mk_row_major(&out, MK_F32, MK_CPU, 1, 1);
    const char *cases[][2] = {{NULL, cpu.kernels}, {"generic", "generic"}, {"hopper", cpu.kernels}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        mk_plan_info plan;
        context->forced.kernels = cases[i][0];
        REQUIRE_OK(mk_plan_gemm(context, 1, a, a, 0, c, &plan));
        CHECK_TEXT(plan.route, "cpu");
        CHECK_THAT(strstr(plan.description, cases[i][1]), "'%s' lacks %s", plan.description, cases[i][1]);
    }
}
