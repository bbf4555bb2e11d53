import torch
from torch._six import container_abcs, int_classes, istuple

assert torch._six.PY3
assert isinstance([], container_abcs.Sequence)
assert isinstance(1, int_classes) and not isinstance(1.0, int_classes)
assert istuple(torch.ones(2).max(0)) and not istuple([1])
