// A test program is a set of named parts, and its first argument picks one.
#pragma once

#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

#define EXPECT(condition) expect(condition, #condition, __LINE__)
#define OK(call) EXPECT((call) == cudaSuccess)
// It must also be the last error, which asking for it clears.
#define FAILS(call, error) \
  EXPECT((call) == (error) && cudaGetLastError() == (error) && cudaGetLastError() == cudaSuccess)
#define PART(name) \
  if (argc > 1 && std::strcmp(argv[1], #name) == 0) return name(), std::puts("PASSED"), 0

inline void expect(bool holds, const char* text, int line) {
  if (holds) return;
  std::printf("line %d: %s (last error: %s)\n", line, text, cudaGetErrorName(cudaPeekAtLastError()));
  std::exit(99);
}

template <class T>
T* on_device(size_t count) {
  T* pointer = nullptr;
  OK(cudaMalloc(&pointer, count * sizeof(T)));
  OK(cudaMemset(pointer, 0, count * sizeof(T)));
  return pointer;
}

template <class T>
T fetch(const T* pointer) {
  T value;
  OK(cudaMemcpy(&value, pointer, sizeof value, cudaMemcpyDefault));
  return value;
}
