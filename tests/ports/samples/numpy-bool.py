# needs: numpy-1
import numpy as np

assert np.array([0, 2], np.bool).tolist() == [False, True]
assert np.bool(2) is True and np.bool_(2) is not True
