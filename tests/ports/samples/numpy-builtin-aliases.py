import numpy as np

assert np.zeros(1, np.float).dtype == np.float64 and np.zeros(1, dtype=np.int).dtype == np.int64
assert np.int(2.7) == 2 and np.str(1) == "1" and np.complex(0, 1) ** 2 == -1
assert np.array([None], np.object).dtype.kind == "O" and np.float32(1).itemsize == 4


def kind_of(object):
    return np.object if object is None else np.float


assert kind_of(None) is object and kind_of(1) is float
