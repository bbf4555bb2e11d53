import collections

assert isinstance(collections.OrderedDict(), collections.MutableMapping)
assert not isinstance({1}, collections.Sequence)
