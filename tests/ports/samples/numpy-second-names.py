import math

import numpy as np

assert np.Inf == np.infty == np.PINF == math.inf and np.NINF**2 == math.inf > 0 > np.NINF
assert math.isnan(np.NaN)
types = [np.float_, np.complex_, np.string_, np.unicode_, np.bool8, np.int0]
assert "".join(np.dtype(each).char for each in types) == "dDSU?l"
assert np.product([2, 3]) == 6 and np.cumproduct([2, 3]).tolist() == [2, 6]
assert np.sometrue([0, 1]) and not np.alltrue([0, 1]) and np.round_(2.5) == 2
assert (np.mat([[1, 2]]) * np.mat([[3], [4]])).item() == 11
assert np.row_stack([[1], [2]]).shape == (2, 1) and np.trapz([1, 3]) == 2
