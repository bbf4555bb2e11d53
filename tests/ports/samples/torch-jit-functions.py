import io

import torch


@torch.jit.script
def twice(x):
    return 2 * x


assert isinstance(twice, torch.jit.ScriptFunction)
saved = io.BytesIO()
torch.jit.save(torch.jit.trace(torch.nn.ReLU(), torch.ones(2)), saved)
saved.seek(0)
assert torch.jit.load(saved)(twice(torch.tensor([-1.0, 3.0]))).tolist() == [0, 6]
