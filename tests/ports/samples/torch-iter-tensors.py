import torch
from torch.autograd.gradcheck import gradcheck, iter_tensors

tracked = torch.ones(1, dtype=torch.double, requires_grad=True)
assert [t is tracked for t in iter_tensors((torch.ones(1), [tracked]), True)] == [True]
assert gradcheck(torch.sin, tracked)
