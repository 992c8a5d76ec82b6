// The sizes and inputs that before.cu and after.cu share. Their memory lasts until the program ends.
#pragma once

#include <algorithm>
#include <random>
#include <vector>

constexpr int kSide = 1024, kCount = kSide * kSide, kBlocks = kCount / 256;
constexpr int kRows = 65536, kColumns = 32, kAtoms = 262144;
const dim3 kTiles(kSide / 32, kSide / 32);

template <class T>
T* zeros(int count) {
  T* data = nullptr;
  cudaMalloc(&data, count * sizeof(T));
  cudaMemset(data, 0, count * sizeof(T));
  return data;
}

// `count` indices below `limit`, each as often as any other, in a random order.
inline int* shuffled(int count, int limit = kCount) {
  std::vector<int> indices(count);
  for (int i = 0; i < count; ++i) indices[i] = i % limit;
  std::shuffle(indices.begin(), indices.end(), std::mt19937(1));
  int* data = zeros<int>(count);
  cudaMemcpy(data, indices.data(), count * sizeof(int), cudaMemcpyHostToDevice);
  return data;
}
