#include <ATen/SparseTensorUtils.h>

int64_t entries(const at::Tensor& tensor) { return at::sparse::get_sparse_impl(tensor)->nnz(); }
