from collections import Callable
from collections import Iterable, Mapping, MutableSet
from collections import OrderedDict, Sized as Measured
from collections import Sequence, deque, Hashable, namedtuple


def is_set(value):
    from collections import Counter, Set

    return isinstance(value, Set) and not isinstance(value, Counter)


assert isinstance(deque(), Sequence) and isinstance(namedtuple("Pair", "a b")(1, 2), Hashable)
assert isinstance(OrderedDict(), Mapping) and isinstance(set(), MutableSet)
assert isinstance(len, Callable) and isinstance("", Iterable) and isinstance("", Measured)
assert is_set(frozenset())
