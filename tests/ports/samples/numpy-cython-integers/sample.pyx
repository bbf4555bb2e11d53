cimport numpy as np

sizes = sizeof(np.int_t), sizeof(np.uint_t), sizeof(np.long_t)
minus_one = <np.int_t>-1, <np.uint_t>-1
