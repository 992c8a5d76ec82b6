# An ordinary project, with its kernels in a shared library whose two files call each other.
#   cmake -S . -B build -DCMAKE_CUDA_RUNTIME_LIBRARY=Shared -DCMAKE_CUDA_FLAGS=-lineinfo
#   cmake --build build
#   layoutbench profile -- build/heat
cmake_minimum_required(VERSION 3.18)
project(heat LANGUAGES CUDA)

add_library(diffusion SHARED diffusion.cu material.cu)
set_target_properties(diffusion PROPERTIES CUDA_SEPARABLE_COMPILATION ON)

add_executable(heat main.cu)
target_link_libraries(heat PRIVATE diffusion)
