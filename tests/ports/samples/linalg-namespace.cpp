#include <torch/linalg.h>

int main() {
  const torch::Tensor matrix = 4 * torch::eye(2);
  return !torch::linalg::cholesky(matrix).equal(2 * torch::eye(2)) ||
         torch::linalg::det(matrix).item<float>() != 16;
}
