#pragma once

#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>

inline void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(status));
  std::exit(EXIT_FAILURE);
}

// For `main` to return.
inline int verdict(bool is_right) {
  std::puts(is_right ? "PASSED" : "FAILED");
  return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
