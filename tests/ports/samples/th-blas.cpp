#include <c10/macros/Macros.h>

#include <cmath>
#include <vector>

int main() {
  std::vector<double> a(64), b(64);
  for (int i = 0; i < 64; ++i) a[i] = i % 7 - 3, b[i] = i % 5 - 1;
  const int m = 2, n = 3, k = 4, lda = 5, ldb = 6, ldc = 7;
  for (char ta : {'n', 't'})
    for (char tb : {'n', 't'}) {
      std::vector<double> c(ldc * n, 8), expected = c;
      for (int i = 0; i < m; ++i)
        for (int j = 0; j < n; ++j) {
          expected[i + j * ldc] *= 0.5;
          for (int l = 0; l < k; ++l)
            expected[i + j * ldc] += 2 * a[ta == 'n' ? i + l * lda : l + i * lda] *
                                     b[tb == 'n' ? l + j * ldb : j + l * ldb];
        }
      THDoubleBlas_gemm(ta, tb, m, n, k, 2, a.data(), lda, b.data(), ldb, 0.5, c.data(), ldc);
      if (c != expected) return 1;
    }

  // Column by column, f is [1 3 5; 2 4 6]. With a beta of 0, the old result is not read.
  std::vector<float> f = {1, 2, 3, 4, 5, 6}, y(3, NAN);
  THFloatBlas_gemv('t', 2, 3, 1.0f, f.data(), 2, f.data(), 2, 0.0f, y.data(), 1);
  if (y != std::vector<float>{7, 15, 23}) return 2;
  THFloatBlas_gemv('n', 2, 3, 1.0f, f.data(), 2, f.data(), 1, 1.0f, y.data(), 2);
  if (y != std::vector<float>{29, 15, 51}) return 3;
  y.assign(3, NAN);
  THFloatBlas_gemm('t', 'n', 3, 1, 1, 1.0f, f.data(), 1, f.data() + 1, 1, 0.0f, y.data(), 1);
  return y != std::vector<float>{2, 4, 6} ? 4 : 0;
}
