#include <c10/macros/Export.h>

CAFFE2_API int version();
