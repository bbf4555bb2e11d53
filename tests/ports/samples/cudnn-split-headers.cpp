#include <cudnn_ops_infer.h>
#include <cudnn_ops_train.h>

cudnnStatus_t describe(cudnnTensorDescriptor_t* tensor) {
  return cudnnCreateTensorDescriptor(tensor);
}
