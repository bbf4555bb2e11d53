// cuBLAS is replaced here by loops on the CPU that check the leading dimensions as it does.
#include <c10/macros/Macros.h>
#include <cublas_v2.h>

#include <vector>

namespace at::cuda {
cublasHandle_t getCurrentCUDABlasHandle() { return nullptr; }
cublasHandle_t getCurrentCUDABlasHandle(bool) { return nullptr; }
const char* blas::_cublasGetErrorEnum(cublasStatus_t) { return "refused"; }
}  // namespace at::cuda

template <class T>
cublasStatus_t multiply(bool ta, bool tb, int m, int n, int k, T alpha, const T* a, int lda,
                        const T* b, int ldb, T beta, T* c, int ldc) {
  if (lda < (ta ? k : m) || ldb < (tb ? n : k) || ldc < m) return CUBLAS_STATUS_INVALID_VALUE;
  for (int i = 0; i < m; ++i)
    for (int j = 0; j < n; ++j) {
      T sum = 0;
      for (int l = 0; l < k; ++l)
        sum += a[ta ? l + i * lda : i + l * lda] * b[tb ? j + l * ldb : l + j * ldb];
      c[i + j * ldc] = alpha * sum + beta * c[i + j * ldc];
    }
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDgemm(cublasHandle_t, cublasOperation_t ta, cublasOperation_t tb, int m, int n,
                           int k, const double* alpha, const double* a, int lda, const double* b,
                           int ldb, const double* beta, double* c, int ldc) {
  return multiply(ta, tb, m, n, k, *alpha, a, lda, b, ldb, *beta, c, ldc);
}

cublasStatus_t cublasSgemmBatched(cublasHandle_t, cublasOperation_t ta, cublasOperation_t tb, int m,
                                  int n, int k, const float* alpha, const float* const a[], int lda,
                                  const float* const b[], int ldb, const float* beta,
                                  float* const c[], int ldc, int count) {
  cublasStatus_t status = CUBLAS_STATUS_SUCCESS;
  for (int i = 0; i < count; ++i)
    status = multiply(ta, tb, m, n, k, *alpha, a[i], lda, b[i], ldb, *beta, c[i], ldc);
  return status;
}

cublasStatus_t cublasSgemmStridedBatched(cublasHandle_t, cublasOperation_t ta, cublasOperation_t tb,
                                         int m, int n, int k, const float* alpha, const float* a,
                                         int lda, long long sa, const float* b, int ldb,
                                         long long sb, const float* beta, float* c, int ldc,
                                         long long sc, int count) {
  cublasStatus_t status = CUBLAS_STATUS_SUCCESS;
  for (int i = 0; i < count; ++i)
    status =
        multiply(ta, tb, m, n, k, *alpha, a + i * sa, lda, b + i * sb, ldb, *beta, c + i * sc, ldc);
  return status;
}

cublasStatus_t cublasSgemv(cublasHandle_t, cublasOperation_t trans, int m, int n,
                           const float* alpha, const float* a, int lda, const float* x, int incx,
                           const float* beta, float* y, int incy) {
  return multiply(true, !trans, 1, trans ? n : m, trans ? m : n, *alpha, x, incx == 1 ? m + n : 0,
                  a, lda, *beta, y, incy);
}

cublasStatus_t cublasSger(cublasHandle_t, int m, int n, const float* alpha, const float* x,
                          int incx, const float* y, int incy, float* a, int lda) {
  return multiply(false, false, m, n, 1, *alpha, x, incx == 1 ? m : 0, y, incy, 1.0f, a, lda);
}

int main() {
  using Floats = std::vector<float>;
  void* state = nullptr;

  // Column by column, a is [1 3 5; 2 4 6].
  std::vector<double> a = {1, 2, 3, 4, 5, 6}, c = {1, 1, 1, 1};
  THCudaBlas_Dgemm(state, 'n', 't', 2, 2, 3, 2.0, a.data(), 2, a.data(), 2, 0.5, c.data(), 2);
  if (c != std::vector<double>{70.5, 88.5, 88.5, 112.5}) return 1;
  // Leading dimensions that cuBLAS would refuse, of matrices with one column.
  THCudaBlas_Dgemm(state, 'n', 'n', 2, 1, 1, 1, a.data(), 1, a.data() + 2, 0, 0, c.data(), 1);
  if (c[0] != 3 || c[1] != 6) return 2;

  Floats f = {1, 2, 3, 4, 5, 6}, out(4);
  const float* inputs[] = {f.data(), f.data() + 2};
  float* outputs[] = {out.data(), out.data() + 1};
  THCudaBlas_SgemmBatched(state, 't', 'n', 1, 1, 2, 1.0f, inputs, 1, inputs, 1, 0.0f, outputs, 1,
                          2);
  if (out != Floats{5, 25, 0, 0}) return 3;
  THCudaBlas_SgemmStridedBatched(state, 't', 'n', 1, 1, 2, 1.0f, f.data(), 2, 2, f.data(), 2, 0,
                                 0.0f, out.data(), 1, 1, 3);
  if (out != Floats{5, 11, 17, 0}) return 4;
  THCudaBlas_Sgemv(state, 't', 2, 3, 2.0f, f.data(), 2, f.data(), 1, -1.0f, out.data(), 1);
  if (out != Floats{5, 11, 17, 0}) return 5;
  THCudaBlas_Sger(state, 2, 2, 2.0f, f.data(), 1, f.data() + 2, 2, out.data(), 2);
  return out != Floats{11, 23, 27, 20} ? 6 : 0;
}
