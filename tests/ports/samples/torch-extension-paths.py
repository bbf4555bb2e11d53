from torch.utils.cpp_extension import include_paths, library_paths

wanted = True
assert len(include_paths(cuda=True)) > len(include_paths(cuda=False))
assert library_paths(cuda=wanted) == library_paths(True) != library_paths()
