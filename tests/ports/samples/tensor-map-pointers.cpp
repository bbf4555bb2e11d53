#include <cudaTypedefs.h>

PFN_cuTensorMapEncodeTiled encode = cuTensorMapEncodeTiled;
