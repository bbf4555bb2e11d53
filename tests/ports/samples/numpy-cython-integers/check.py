import sample

assert sample.sizes == (8, 8, 8)
assert sample.minus_one == (-1, 2**64 - 1)
