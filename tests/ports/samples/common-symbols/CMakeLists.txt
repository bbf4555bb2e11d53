cmake_minimum_required(VERSION 3.18)
project(sample C)
add_library(sample SHARED read.c write.c)
