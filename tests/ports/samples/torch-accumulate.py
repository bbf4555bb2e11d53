from torch._utils import _accumulate

assert list(_accumulate([1, 2, 3])) == [1, 3, 6]
