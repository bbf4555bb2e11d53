#include <assert.h>
#include <cudnn.h>

// Stand-ins for cuDNN, which ranks the algorithms 3, 2, 1 and 0. The first does not work, and each
// needs a kilobyte more than the next.
cudnnStatus_t cudnnGetConvolutionForwardAlgorithm_v7(
    cudnnHandle_t handle, cudnnTensorDescriptor_t x, cudnnFilterDescriptor_t w,
    cudnnConvolutionDescriptor_t how, cudnnTensorDescriptor_t y, int room, int* count,
    cudnnConvolutionFwdAlgoPerf_t* ranking) {
  assert(room >= 4);
  for (*count = 0; *count < 4; ++*count) {
    ranking[*count].algo = 3 - *count;
    ranking[*count].status = *count == 0 ? CUDNN_STATUS_NOT_SUPPORTED : CUDNN_STATUS_SUCCESS;
  }
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnGetConvolutionForwardWorkspaceSize(
    cudnnHandle_t handle, cudnnTensorDescriptor_t x, cudnnFilterDescriptor_t w,
    cudnnConvolutionDescriptor_t how, cudnnTensorDescriptor_t y,
    cudnnConvolutionFwdAlgo_t algorithm, size_t* bytes) {
  *bytes = 1024 * algorithm;
  return CUDNN_STATUS_SUCCESS;
}

static int choice(int preference, size_t limit) {
  cudnnConvolutionFwdAlgo_t algorithm;
  assert(cudnnGetConvolutionForwardAlgorithm(0, 0, 0, 0, 0, preference, limit, &algorithm) == 0);
  return algorithm;
}

int main(void) {
  assert(choice(CUDNN_CONVOLUTION_FWD_PREFER_FASTEST, 0) == 2);
  assert(choice(CUDNN_CONVOLUTION_FWD_SPECIFY_WORKSPACE_LIMIT, 1024) == 1);
  assert(choice(CUDNN_CONVOLUTION_FWD_NO_WORKSPACE, 4096) == 0);
}
