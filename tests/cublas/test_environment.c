/* Run on the mocks with each variable that must keep the drop-in out. */
#include "cublas/mock/mock.h"
#include "cublas/problem.h"

#include <stdlib.h>

TEST(a_large_product_is_forwarded) {
    problem task = problem_of_size(1000, 1000, 1000);
    if (getenv("CUBLAS_EMULATE_DOUBLE_PRECISION")) task.type = CUDA_R_64F;
    problem_prepare(&task);
    CHECK_EQUAL(call_gemm(new_handle(), &task, TYPED), MOCK_STATUS);
    CHECK_EQUAL(call_matmul(new_handle(), &task, NULL), MOCK_STATUS);
    CHECK_EQUAL(mock.driver_calls, 0);
}
