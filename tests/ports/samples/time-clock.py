import time

start = time.clock()
time.sleep(0.2)
assert 0 <= time.clock() - start < 0.1
