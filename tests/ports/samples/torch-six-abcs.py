import torch

assert isinstance({}, torch._six.container_abcs.Mapping)
assert not isinstance([], torch._six.container_abcs.Mapping)
