import inspect


def scale(x, factor=2):
    return x * factor


assert inspect.getargspec(scale).args == ["x", "factor"]
assert inspect.getargspec(scale)[3] == (2,)
