from numpy.lib.arraysetops import isin

assert isin([1, 2], [2]).tolist() == [False, True]
