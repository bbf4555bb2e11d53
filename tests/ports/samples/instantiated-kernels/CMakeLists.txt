cmake_minimum_required(VERSION 3.18)
project(sample CUDA)
add_library(sample SHARED kernel.cu launch.cu)
