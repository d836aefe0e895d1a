/* Products, moves, the checker and contexts, while each allocation and each CUDA call fails in turn. */
#include "core/check.h"
#include "faults/sweep_trial.h"

/* ---- Products ---- */

static int sweep_product(const target *on, const char *name, product wanted, double share) {
    return sweep_trial(on, name, trial_prepare(on, with_scalars(wanted)), share);
}

TEST_ON(THE_CPU | GPU_ROUTES, products) {
    product wanted = with_bias(product_of(130, 70, 64), BIAS_OF_COLS);
    if (on->device == MK_CPU) wanted.b = SPREAD; /* so that it is packed */
    sweep_product(on, "a product", wanted, 1);
    sweep_product(on, "a complex product", as_complex(product_of(70, 90, 40)), 1);
    if (on->device == MK_CPU) return;
    sweep_product(on, "a deep product", product_of(30, 3, 5000), 1);
    product batched = product_of(3, 3, 3);
    batched.batch = 200;
    sweep_product(on, "a batch", batched, 1);
}

TEST_ON(SPLIT_ROUTE | RESIDUE_ROUTE, products_with_repairs_in_blocks) {
    CHECK(sweep_product(on, "a product", with_family(product_of(520, 130, 70), "scattered_distrust"), 0.75) > 0);
}

TEST_ON(THE_GPU, products_with_host_operands) {
    product wanted = product_of(20, 30, 10);
    wanted.host_a = wanted.host_b = wanted.host_c = true;
    sweep_product(on, "one step", wanted, 1);
    wanted = with_bias(product_of(130, 70, 60), BIAS_OF_ROWS);
    wanted.host_a = wanted.host_bias = true;
    sweep_product(on, "c on the device", wanted, 1);
    wanted.host_b = wanted.host_c = true;
    sweep_product(on, "all on the host", wanted, 1);
}

/* ---- Moves ---- */

typedef struct {
    operand from, to;
    mk_matrix view; /* of `to`, for a transpose in place */
    bool computes;
    int late_shortages;
} move_job;

static move_job move_between(const target *on, int from_device, int to_device, layout to_layout) {
    move_job job = {operand_create(from_device, MK_F32, ROW_MAJOR, 90, 130, 1),
                    operand_create(to_device, MK_F32, to_layout, 90, 130, 1), .computes = target_computes(on)};
    operand_scramble(&job.from, 1);
    operand_send(&job.from);
    return job;
}

static void prepare_move(void *argument, mk_context *context) {
    move_job *job = argument;
    context->forced.part_bytes = PART_BYTES;
    job->view = job->to.view;
    operand_send(&job->to);
}

static void judge_move(void *argument, mk_context *context, mk_status status) {
    const move_job *job = argument;
    REQUIRE_OK(mk_sync(context));
    operand_check_unwritten(&job->from, "from");
    operand_fetch(&job->to, "to");
    if (status == MK_OK && job->computes) CHECK_EQUAL(count_differences(job->to.after, job->from.before), 0);
}

static mk_status copy(void *argument, mk_context *context) {
    const move_job *job = argument;
    return mk_copy(context, job->from.view, job->to.view);
}

static mk_status join(void *argument, mk_context *context) {
    const move_job *job = argument;
    const mk_matrix parts[] = {mk_slice_cols(job->from.view, 0, 30), mk_slice_cols(job->from.view, 30, 100)};
    return mk_join_cols(context, parts, COUNT(parts), job->to.view);
}

static mk_status fill(void *argument, mk_context *context) {
    return mk_fill_random(context, MK_UNIFORM, 7, ((move_job *)argument)->to.view);
}

/* On the CPU these calls ask the system for nothing. */
TEST_ON(THE_GPU, copies_joins_and_fills) {
    mk_context *cpu = target_with_new_context(&(target){.device = MK_CPU})->context;
    for (int places = 0; places < 4; places++) {
        test_case("from the %s to the %s", places & 1 ? "host" : "device", places & 2 ? "host" : "device");
        move_job job = move_between(on, places & 1 ? MK_CPU : on->device, places & 2 ? MK_CPU : on->device, ODD_COLS);
        sweep_faults(on, (scenario){"a copy", &job, prepare_move, copy, judge_move});
        sweep_faults(on, (scenario){"a join", &job, prepare_move, join, judge_move});
        REQUIRE_OK(mk_fill_random(cpu, MK_UNIFORM, 7, job.from.before));
        operand_send(&job.from);
        sweep_faults(on, (scenario){"a fill", &job, prepare_move, fill, judge_move});
    }
}

static mk_status transpose_in_place(void *argument, mk_context *context) {
    mk_status status = mk_set_workspace_limit(context, 200000);
    return status == MK_OK ? mk_transpose_in_place(context, &((move_job *)argument)->view) : status;
}

static void judge_in_place(void *argument, mk_context *context, mk_status status) {
    move_job *job = argument;
    job->late_shortages += is_late_shortage(status);
    REQUIRE_OK(mk_sync(context));
    operand_fetch(&job->to, "the matrix");
    CHECK_EQUAL(job->view.rows, status == MK_OK ? job->to.view.cols : job->to.view.rows);
    if (status == MK_NO_MEMORY) operand_check_unwritten(&job->to, "the matrix");
    mk_matrix result = job->view;
    result.data = job->to.after.data;
    if (status == MK_OK && job->computes) CHECK_EQUAL(count_differences(result, mk_transposed(job->to.before)), 0);
}

/* Whole through the scratch memory, and by panels. */
TEST_ON(EVERY_DEVICE, transposes_in_place) {
    for (int large = 0; large < 2; large++) {
        int64_t rows = !large ? 130 : on->device == MK_CPU ? 6000 : 401;
        move_job job = {.to = operand_create(on->device, MK_F32, ROW_MAJOR, rows, 190, 1)};
        job.computes = target_computes(on);
        operand_scramble(&job.to, 1);
        sweep_faults(on,
                     (scenario){large ? "panels" : "whole", &job, prepare_move, transpose_in_place, judge_in_place});
        CHECK((job.late_shortages > 0) == (on->device != MK_CPU));
    }
}

/* ---- The checker ---- */

typedef struct {
    trial run;
    mk_check_report report;
} check_job;

/* A product with one wrong element. */
static check_job wrong_product(const target *on, product wanted) {
    check_job job = {trial_prepare(on, wanted)};
    mk_context *cpu = target_with_new_context(&(target){.device = MK_CPU})->context;
    REQUIRE_OK(mk_gemm(cpu, 1, job.run.a.before, job.run.b.before, 0, job.run.c.before));
    mk_matrix reals = part_of(job.run.c.before, 0);
    set_real(&reals, 0, 17, 5, 1000);
    operand_send(&job.run.c);
    return job;
}

static mk_status check(void *argument, mk_context *context) {
    check_job *job = argument;
    const trial *run = &job->run;
    return mk_check_gemm(context, 1, run->a.view, run->b.view, 0, run->c.view, run->c.view, &job->report);
}

/* mk_check_gemm screens only products that are too large to repeat a hundred times. */
static mk_status screen(void *argument, mk_context *context) {
    check_job *job = argument;
    job->report = (mk_check_report){.passed = true, .bound = 100};
    return mki_screen_claim(context, &(mki_claim){{1, 0, job->run.a.view, job->run.b.view, job->run.c.view}},
                            &job->report);
}

static void judge_report(void *argument, mk_context *context, mk_status status) {
    const mk_check_report *report = &((check_job *)argument)->report;
    CHECK(!report->passed && !context->plain);
    if (status == MK_OK) CHECK(report->failed == 1 && report->worst_row == 17 && report->worst_col == 5);
}

TEST_ON(EVERY_DEVICE, the_checker) {
    product wanted = as_complex(product_of(30, 20, 10));
    wanted.b = COL_MAJOR;
    check_job job = wrong_product(on, wanted);
    sweep_faults(on, (scenario){"a check", &job, NULL, check, judge_report});
    if (on->device == MK_CPU) sweep_faults(on, (scenario){"a screening", &job, NULL, screen, judge_report});
}

/* ---- Contexts and arrays ---- */

typedef struct {
    const target *on;
    char text[64];
} life_job;

static mk_status square_and_print(mk_context *context, mk_matrix a, mk_matrix c, life_job *job) {
    static const float one = 1;
    context->forced.part_bytes = PART_BYTES;
    mk_status status = mk_copy(context, mk_strided(&one, MK_F32, MK_CPU, a.rows, a.cols, 0, 0), a);
    if (status == MK_OK) status = mk_gemm(context, 1, a, a, 0, c);
    if (status == MK_OK) status = mk_sync(context);
    if (status == MK_OK) status = mk_release_workspace(context);
    mk_matrix corner = mk_slice_cols(mk_slice_rows(c, 0, 1), 0, 2);
    return status == MK_OK ? mk_format(context, corner, job->text, sizeof job->text, NULL) : status;
}

static mk_status create_use_and_destroy(void *argument, mk_context *unused) {
    (void)unused;
    life_job *job = argument;
    mk_context *context = NULL;
    mk_array *a = NULL, *c = NULL;
    mk_device_info device;
    job->text[0] = '\0';
    mk_status status = mk_describe_device(job->on->device, &device);
    if (status == MK_OK) status = target_create_context(job->on, &context);
    if (status == MK_OK) status = mk_alloc(job->on->device, MK_F32, 64, 64, &a);
    if (status == MK_OK) status = mk_alloc(job->on->device, MK_F32, 64, 64, &c);
    if (status == MK_OK) status = square_and_print(context, mk_view(a), mk_view(c), job);
    mk_free(a);
    mk_free(c);
    mk_destroy(context);
    return status;
}

static void judge_text(void *argument, mk_context *context, mk_status status) {
    (void)context;
    const life_job *job = argument;
    if (status != MK_OK || target_computes(job->on)) CHECK_TEXT(job->text, status == MK_OK ? "64  64\n" : "");
}

TEST_ON(THE_CPU | SPLIT_ROUTE, the_life_of_a_context) {
    sweep_faults(on, (scenario){"a life", &(life_job){on}, NULL, create_use_and_destroy, judge_text});
}
