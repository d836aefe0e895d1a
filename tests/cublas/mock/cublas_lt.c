/* cublasLtMatmul. Descriptors need no GPU, so they are the real library's, but for attributes that it has dropped. */
#include "cublas/mock/mock.h"

#include <dlfcn.h>

cublasStatus_t cublasLtMatmulDescGetAttribute(cublasLtMatmulDesc_t matmulDesc, cublasLtMatmulDescAttributes_t attr,
                                              void *buf, size_t sizeInBytes, size_t *sizeWritten) {
    if (mock.set.counters_attribute && (int)attr == mock.set.counters_attribute) {
        *(void **)buf = &mock;
        return CUBLAS_STATUS_SUCCESS;
    }
    __typeof__(cublasLtMatmulDescGetAttribute) *real = dlsym(RTLD_NEXT, __func__);
    return real(matmulDesc, attr, buf, sizeInBytes, sizeWritten);
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t lightHandle, cublasLtMatmulDesc_t computeDesc, const void *alpha,
                              const void *A, cublasLtMatrixLayout_t Adesc, const void *B, cublasLtMatrixLayout_t Bdesc,
                              const void *beta, const void *C, cublasLtMatrixLayout_t Cdesc, void *D,
                              cublasLtMatrixLayout_t Ddesc, const cublasLtMatmulAlgo_t *algo, void *workspace,
                              size_t workspaceSizeInBytes, cudaStream_t stream) {
    (void)lightHandle, (void)computeDesc, (void)Adesc, (void)Bdesc, (void)C, (void)Cdesc, (void)Ddesc, (void)algo;
    (void)workspace, (void)workspaceSizeInBytes, (void)stream;
    mock.forwarded++;
    mock.last_forwarded = (mock_call){.alpha = alpha, .beta = beta, .a = {A}, .b = {B}, .c = {D}};
    return MOCK_STATUS;
}
