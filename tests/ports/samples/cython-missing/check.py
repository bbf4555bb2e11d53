import sample

assert sample.twice(4) == 8
