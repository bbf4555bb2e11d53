CUDA_HOME = /usr/local/cuda-9.0
NVCC := /usr/local/cuda-9.0/bin/nvcc

sample.o: sample.c
	$(NVCC) --version
	$(CUDA_HOME)/bin/nvcc --version
	/usr/local/cuda-9.0/bin/nvcc -I/usr/local/cuda-9.0/include -c sample.c
