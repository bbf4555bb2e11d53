import torch._six
from torch._six import inf, nan, string_classes

assert inf == torch._six.inf > 1e308
assert nan != nan
assert isinstance("", string_classes) and isinstance(b"", torch._six.string_classes)
