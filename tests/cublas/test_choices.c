/* Which calls the drop-in takes by default, and what it asks of the driver. These run on the mocks. */
#include "cublas/mock/mock.h"
#include "cublas/problem.h"

#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

enum { SIDE = 900, WORKSPACE = 1 << 20 }; /* about the smallest product worth taking */

static void restore_settings(void *unused) {
    (void)unused;
    mock.set = (mock_settings){.cuda_context = 1};
    CHECK(!mock.context_shared && !mock.unsafe_for_captures && mock_capture_mode == CU_STREAM_CAPTURE_MODE_GLOBAL);
}

/* A product that is taken until the test changes something. */
static problem winner(void) {
    test_defer(restore_settings, NULL);
    mock.set.seconds = 10e-6;
    problem task = problem_of_size(SIDE, SIDE, SIDE);
    problem_prepare(&task);
    return task;
}

#define CHECK_TAKEN(call) CHECK_EQUAL(call, CUBLAS_STATUS_SUCCESS)
#define CHECK_FORWARDED(call)                                                                                          \
    do {                                                                                                               \
        int forwarded = mock.forwarded, taken = mock.taken;                                                            \
        CHECK_EQUAL(call, MOCK_STATUS);                                                                                \
        CHECK(mock.forwarded == forwarded + 1 && mock.taken == taken);                                                 \
    } while (0)

static mock_operand as_passed(const stored *operand, bool batched) {
    return (mock_operand){operand->device, operand->leading, batched ? operand->batch_stride : 0};
}

static void check_arguments(const problem *task) {
    bool batched = task->batch != 1;
    const mock_call *found = &mock.last_forwarded;
    mock_operand expected[] = {as_passed(&task->a, batched), as_passed(&task->b, batched),
                               as_passed(&task->c, batched)};
    CHECK(memcmp((mock_operand[]){found->a, found->b, found->c}, expected, sizeof expected) == 0);
    CHECK(found->alpha == task->typed_alpha && found->beta == task->typed_beta);
    CHECK(found->op_a == task->op_a && found->op_b == task->op_b);
    CHECK(found->m == task->m && found->n == task->n && found->k == task->k && found->batch == task->batch);
}

/* First, while nothing is loaded. */
TEST(small_calls_pass_unchanged_and_load_nothing) {
    static const cudaDataType types[] = {CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F};
    cublasHandle_t handle = new_handle();
    dice source = {4};
    for (int turn = 0; turn < 8 * FORMS; turn++) {
        form entry = turn / 8;
        problem task = problem_at_random(&source, types[turn % 4], 40, (turn & 4) && entry < SGEMM_EX);
        problem_prepare(&task);
        CHECK_FORWARDED(call_gemm(handle, &task, entry));
        check_arguments(&task);
        CHECK_FORWARDED(call_matmul(handle, &task, NULL));
        CHECK(mock.last_forwarded.a.data == task.a.device && mock.last_forwarded.c.data == task.d.device);
    }
    problem bound_by_memory = problem_of_size(4, 4, 4);
    problem_prepare(&bound_by_memory);
    bound_by_memory.n = bound_by_memory.k = 100000;
    bound_by_memory.m = 1;
    bound_by_memory.b.leading = bound_by_memory.k;
    CHECK_FORWARDED(call_gemm(handle, &bound_by_memory, TYPED));
    CHECK_EQUAL(mock.driver_calls, 0);
    CHECK(!dlopen(MOCK_FOLDER "/libmock_matkiln.so", RTLD_LAZY | RTLD_NOLOAD));
}

TEST(the_estimate_decides) {
    cublasHandle_t handle = new_handle();
    problem task = winner();
    CHECK_TAKEN(call_gemm(handle, &task, TYPED));
    CHECK_TAKEN(call_matmul(handle, &task, NULL));
    mock.set.seconds = 2.0 * SIDE * SIDE * SIDE / 40e12;
    CHECK_FORWARDED(call_gemm(handle, &task, TYPED));
    CHECK_FORWARDED(call_matmul(handle, &task, NULL));
}

TEST(an_addend_counts_against_a_shallow_product) {
    cublasHandle_t handle = new_handle();
    test_defer(restore_settings, NULL);
    mock.set.seconds = 15e-6;
    problem task = problem_of_size(3000, 3000, 100);
    problem_prepare(&task);
    CHECK_TAKEN(call_gemm(handle, &task, TYPED));
    task.typed_beta = task.typed_alpha;
    CHECK_FORWARDED(call_gemm(handle, &task, TYPED));
}

TEST(batches_that_cublas_does_badly_are_taken) {
    cublasHandle_t handle = new_handle();
    problem many = problem_of_size(3, 3, 3), deep = problem_of_size(3, 3, 10000);
    many.batch = 100000;
    deep.batch = 2;
    problem_prepare(&many);
    problem_prepare(&deep);
    CHECK_TAKEN(call_gemm(handle, &many, TYPED));
    CHECK_TAKEN(call_gemm(handle, &deep, TYPED));
    CHECK(problem_is_solved(&many) && problem_is_solved(&deep));
}

TEST(the_handles_settings_are_respected) {
    static const int modes[] = {CUBLAS_TF32_TENSOR_OP_MATH, CUBLAS_PEDANTIC_MATH, CUBLAS_TENSOR_OP_MATH,
                                CUBLAS_TF32_TENSOR_OP_MATH | CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION};
    problem task = winner();
    cublasHandle_t handle = new_handle();
    for (size_t i = 0; i < COUNT(modes); i++) {
        (void)cublasSetMathMode(handle, modes[i]);
        CHECK_FORWARDED(call_gemm(handle, &task, TYPED));
    }
    (void)cublasSetSmCountTarget(handle = new_handle(), 100);
    CHECK_FORWARDED(call_gemm(handle, &task, TYPED));
    (void)cublasSetPointerMode_v2(handle = new_handle(), CUBLAS_POINTER_MODE_DEVICE);
    task.typed_alpha = task.typed_beta = (void *)16; /* reading them would fault */
    CHECK_FORWARDED(call_gemm(handle, &task, TYPED));
}

#define CHECK_FORWARDED_WITH(change, entry)                                                                            \
    do {                                                                                                               \
        problem changed = task;                                                                                        \
        changed.change;                                                                                                \
        CHECK_FORWARDED(call_gemm(handle, &changed, entry));                                                           \
        check_arguments(&changed);                                                                                     \
    } while (0) /* NOLINT(bugprone-macro-parentheses) */

TEST(other_types_and_methods_are_forwarded) {
    cublasHandle_t handle = new_handle();
    problem task = winner();
    CHECK_FORWARDED_WITH(type = CUDA_R_16F, EX);
    CHECK_FORWARDED_WITH(type = CUDA_R_64F, SGEMM_EX);
    CHECK_FORWARDED_WITH(compute_type = CUBLAS_COMPUTE_32F_FAST_TF32, EX);
    CHECK_FORWARDED_WITH(compute_type = CUBLAS_COMPUTE_32F_PEDANTIC, EX_64);
    CHECK_FORWARDED_WITH(compute_type = CUBLAS_COMPUTE_64F, EX);
    CHECK_FORWARDED_WITH(algorithm = CUBLAS_GEMM_ALGO3, EX);
}

TEST(cublas_judges_invalid_arguments) {
    cublasHandle_t handle = new_handle();
    problem task = winner();
    CHECK_FORWARDED(call_gemm(NULL, &task, TYPED));
    CHECK_FORWARDED_WITH(op_a = CUBLAS_OP_CONJG, TYPED);
    CHECK_FORWARDED_WITH(m = -SIDE, TYPED);
    CHECK_FORWARDED_WITH(batch = -1, TYPED);
    CHECK_FORWARDED_WITH(batch = 0, TYPED);
    CHECK_FORWARDED_WITH(b.leading = SIDE - 1, TYPED);
    CHECK_FORWARDED_WITH(typed_beta = NULL, TYPED);
    CHECK_FORWARDED_WITH(a.device = NULL, TYPED);
    CHECK_FORWARDED_WITH(a = task.c, TYPED);
}

/* Descriptors are as the test made them again afterwards. */
#define CHECK_MATMUL_FORWARDED_WITH(SET, descriptor, name, type, value, usual)                                         \
    do {                                                                                                               \
        SET(descriptor, name, type, value);                                                                            \
        CHECK_FORWARDED(call_matmul(handle, &task, NULL));                                                             \
        SET(descriptor, name, type, usual);                                                                            \
    } while (0)

TEST(matmul_forwards_what_it_does_not_compute) {
    cublasHandle_t handle = new_handle();
    problem task = winner();
    CHECK_MATMUL_FORWARDED_WITH(SET_OPERATION, &task, COMPUTE_TYPE, int32_t, CUBLAS_COMPUTE_32F_FAST_TF32,
                                CUBLAS_COMPUTE_32F);
    CHECK_MATMUL_FORWARDED_WITH(SET_OPERATION, &task, SCALE_TYPE, int32_t, CUDA_R_64F, CUDA_R_32F);
    CHECK_MATMUL_FORWARDED_WITH(SET_OPERATION, &task, POINTER_MODE, int32_t, CUBLASLT_POINTER_MODE_DEVICE, 0);
    CHECK_MATMUL_FORWARDED_WITH(SET_OPERATION, &task, TRANSC, int32_t, CUBLAS_OP_T, CUBLAS_OP_N);
    CHECK_MATMUL_FORWARDED_WITH(SET_OPERATION, &task, FILL_MODE, int32_t, CUBLAS_FILL_MODE_LOWER,
                                CUBLAS_FILL_MODE_FULL);
    CHECK_MATMUL_FORWARDED_WITH(SET_OPERATION, &task, SM_COUNT_TARGET, int32_t, 100, 0);
    CHECK_MATMUL_FORWARDED_WITH(SET_OPERATION, &task, A_SCALE_POINTER, void *, &task, NULL);
    CHECK_MATMUL_FORWARDED_WITH(SET_OPERATION, &task, AMAX_D_POINTER, void *, &task, NULL);
    for (size_t i = 0; i < OPERANDS; i++) {
        cublasLtMatrixLayout_t layout = task.layouts[i];
        const stored *operand = (const stored *[]){&task.a, &task.b, &task.c, &task.d}[i];
        CHECK_MATMUL_FORWARDED_WITH(SET_LAYOUT, layout, TYPE, uint32_t, CUDA_R_16BF, CUDA_R_32F);
        CHECK_MATMUL_FORWARDED_WITH(SET_LAYOUT, layout, ORDER, int32_t, CUBLASLT_ORDER_COL32, CUBLASLT_ORDER_COL);
        CHECK_MATMUL_FORWARDED_WITH(SET_LAYOUT, layout, ROWS, uint64_t, SIDE - 1, SIDE);
        CHECK_MATMUL_FORWARDED_WITH(SET_LAYOUT, layout, COLS, uint64_t, SIDE - 1, SIDE);
        CHECK_MATMUL_FORWARDED_WITH(SET_LAYOUT, layout, LD, int64_t, SIDE - 1, operand->leading);
        CHECK_MATMUL_FORWARDED_WITH(SET_LAYOUT, layout, BATCH_COUNT, int32_t, 2, 1);
        CHECK_MATMUL_FORWARDED_WITH(SET_LAYOUT, layout, PLANE_OFFSET, int64_t, 64, 0);
#if CUBLAS_VERSION >= 120900
        CHECK_MATMUL_FORWARDED_WITH(SET_LAYOUT, layout, BATCH_MODE, uint32_t, CUBLASLT_BATCH_MODE_POINTER_ARRAY, 0);
#endif
    }
    SET_OPERATION(&task, EPILOGUE, uint32_t, CUBLASLT_EPILOGUE_BIAS);
    CHECK_MATMUL_FORWARDED_WITH(SET_OPERATION, &task, BIAS_POINTER, void *, NULL, task.a.device);
    CHECK_MATMUL_FORWARDED_WITH(SET_OPERATION, &task, BIAS_DATA_TYPE, int32_t, CUDA_R_16F, CUDA_R_32F);
    CHECK_MATMUL_FORWARDED_WITH(SET_OPERATION, &task, EPILOGUE, uint32_t, CUBLASLT_EPILOGUE_RELU_BIAS,
                                CUBLASLT_EPILOGUE_BIAS);
    CHECK_TAKEN(call_matmul(handle, &task, NULL));
    task.layouts[2] = NULL;
    CHECK_FORWARDED(call_matmul(handle, &task, NULL));
}

TEST(matmul_forwards_a_product_that_other_kernels_count_on) {
    enum { IN_COUNTERS_POINTER = 29, OUT_COUNTERS_POINTER = 30 };
    cublasHandle_t handle = new_handle();
    problem task = winner();
    mock.set.counters_attribute = IN_COUNTERS_POINTER;
    CHECK_FORWARDED(call_matmul(handle, &task, NULL));
    mock.set.counters_attribute = OUT_COUNTERS_POINTER;
    CHECK_FORWARDED(call_matmul(handle, &task, NULL));
}

TEST(cublas_keeps_its_own_calls) {
    cublasHandle_t handle = new_handle();
    problem task = winner();
    SET_LAYOUT(task.layouts[0], LD, int64_t, SIDE);
    CHECK_FORWARDED(mock_routine(handle, task.operation, task.typed_alpha,
                                 (void *[]){task.a.device, task.b.device, task.c.device}, task.layouts[0]));
}

TEST(each_caller_reaches_its_own_version) {
    void *module = dlopen(MOCK_FOLDER "/libmock_module.so", RTLD_NOW | RTLD_LOCAL);
    REQUIRE(module);
    CHECK(((bool (*)(void))dlsym(module, "module_multiplies"))());
    CHECK_EQUAL(mock.last_forwarded.version, 12);
    problem task = winner();
    CHECK_FORWARDED(call_gemm(NULL, &task, TYPED));
    CHECK_EQUAL(mock.last_forwarded.version, 13);
}

TEST(work_goes_to_the_callers_stream_and_device) {
    cublasHandle_t handle = new_handle();
    problem task = winner();
    cudaStream_t stream = (cudaStream_t)&task;
    mock.set = (mock_settings){.device = 3, .cuda_context = 30, .workspace_bytes = WORKSPACE};
    int held = mock.allocations - mock.frees;
    (void)cublasSetStream_v2(handle, stream);
    CHECK_TAKEN(call_gemm(handle, &task, TYPED));
    CHECK(mock.product_stream == stream && mock.allocation_stream == stream && mock.product_workspace == WORKSPACE);
    CHECK(mock.product_device == 3 && mock.allocation_device == 3);
    CHECK(mock.kept_by_pool < UINT64_C(1) << 30);

    mock.set = (mock_settings){.cuda_context = 1, .workspace_bytes = WORKSPACE, .foreign_stream = stream};
    CHECK_FORWARDED(call_gemm(handle, &task, TYPED));
    CHECK_TAKEN(call_matmul(handle, &task, cudaStreamPerThread));
    CHECK(mock.product_stream == cudaStreamPerThread && mock.product_device == 0 && mock.allocation_device == 0);
    CHECK_EQUAL(mock.allocations - mock.frees, held);

    int contexts = mock.contexts;
    mock.set.cuda_context = 40; /* the device was reset */
    CHECK_TAKEN(call_matmul(handle, &task, NULL));
    CHECK_EQUAL(mock.contexts, contexts + 1);
    mock.set.cuda_context = 0;
    CHECK_FORWARDED(call_matmul(handle, &task, NULL));
}

TEST(a_gpu_with_portable_kernels_is_left_to_cublas) {
    problem task = winner();
    mock.set = (mock_settings){.device = 1, .cuda_context = 10, .portable = true};
    CHECK_FORWARDED(call_gemm(new_handle(), &task, TYPED));
}

TEST(a_graph_gets_only_plans_without_workspace) {
    cublasHandle_t handle = new_handle();
    problem task = winner();
    int allocations = mock.allocations;
    mock.set.capture = CU_STREAM_CAPTURE_STATUS_ACTIVE;
    CHECK_TAKEN(call_gemm(handle, &task, TYPED));
    mock.set.workspace_bytes = WORKSPACE;
    CHECK_FORWARDED(call_gemm(handle, &task, TYPED));
    CHECK_EQUAL(mock.allocations, allocations);
    mock.set = (mock_settings){.cuda_context = 1, .capture = CU_STREAM_CAPTURE_STATUS_INVALIDATED};
    CHECK_FORWARDED(call_gemm(handle, &task, TYPED));
}

TEST(a_full_gpu_is_seldom_asked_for_workspace) {
    enum { CALLS = 100 };
    cublasHandle_t handle = new_handle();
    problem task = winner();
    mock.set = (mock_settings){.device = 2, .cuda_context = 20, .workspace_bytes = WORKSPACE, .out_of_memory = true};
    int allocations = mock.allocations;
    for (int i = 0; i < CALLS; i++) CHECK_FORWARDED(call_gemm(handle, &task, TYPED));
    CHECK(mock.allocations - allocations < CALLS);
    mock.set.out_of_memory = false;
    (void)usleep(1100000);
    CHECK_TAKEN(call_gemm(handle, &task, TYPED));
}

TEST(a_failure_is_forwarded_unless_c_may_be_lost) {
    cublasHandle_t handle = new_handle();
    problem task = winner();
    mock.set.failure = MK_DEVICE_ERROR;
    CHECK_FORWARDED(call_gemm(handle, &task, TYPED));
    task.typed_beta = task.typed_alpha;
    CHECK_EQUAL(call_gemm(handle, &task, TYPED), CUBLAS_STATUS_EXECUTION_FAILED);
    mock.set.failure = MK_UNSUPPORTED;
    CHECK_FORWARDED(call_gemm(handle, &task, TYPED));
}
