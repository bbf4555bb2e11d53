#include <torch/linalg.h>

int main() {
  const torch::Tensor matrix = 4 * torch::eye(2);
  if (!torch::linalg::cholesky(matrix).equal(2 * torch::eye(2))) return 1;
  // The default tolerance of linalg_pinv would take the small value for zero.
  const torch::Tensor uneven = torch::eye(2);
  uneven[1][1] = 1.0 / (1 << 30);
  return torch::linalg::pinv(uneven)[1][1].item<float>() != 1 << 30;
}
