import torch  # noqa: F401, I001
import sample

assert sample.answer == 6
