# needs: cmake-4
CMAKE_MINIMUM_REQUIRED(VERSION 2.8.12 FATAL_ERROR)
cmake_policy(VERSION 3.1)
project(sample C)
add_library(sample SHARED sample.c)
