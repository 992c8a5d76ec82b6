# README.md makes the two files that this needs: particle_layout.hpp and baseline.json.
cmake_minimum_required(VERSION 3.25)
project(particles LANGUAGES CUDA)

find_package(layoutbench 0.1 REQUIRED)

add_executable(particles main.cu)
target_link_libraries(particles PRIVATE layoutbench::layoutbench)

enable_testing()
layoutbench_add_gate(NAME layouts BASELINE baseline.json MAX_SLOWDOWN 5%)
