// Cooperative groups: one launch sums an array, waits for the whole grid, and divides by the sum.
//   layoutbench profile normalise.cu
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

#include "check.cuh"

namespace cg = cooperative_groups;

__global__ void normalise(float* values, int count, float* total) {
  const cg::grid_group grid = cg::this_grid();
  const auto warp = cg::tiled_partition<32>(cg::this_thread_block());
  float sum = 0;
  for (auto i = grid.thread_rank(); i < count; i += grid.size()) sum += values[i];
  sum = cg::reduce(warp, sum, cg::plus<float>());
  if (warp.thread_rank() == 0) atomicAdd(total, sum);
  grid.sync();
  for (auto i = grid.thread_rank(); i < count; i += grid.size()) values[i] /= *total;
}

int main() {
  constexpr int kBlock = 256;
  int count = 1 << 19, blocks_per_multiprocessor = 0;
  float *values = nullptr, *total = nullptr;
  check(cudaMallocManaged(&values, count * sizeof(float)));
  check(cudaMallocManaged(&total, sizeof(float)));
  for (int i = 0; i < count; ++i) values[i] = 2;
  *total = 0;

  cudaDeviceProp gpu;
  check(cudaGetDeviceProperties(&gpu, 0));
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks_per_multiprocessor, normalise, kBlock, 0));
  void* arguments[] = {&values, &count, &total};
  check(cudaLaunchCooperativeKernel((void*)normalise, gpu.multiProcessorCount * blocks_per_multiprocessor,
                                    kBlock, arguments));
  check(cudaDeviceSynchronize());

  bool is_right = true;
  for (int i = 0; i < count; ++i) is_right &= values[i] == 1.0f / count;
  return verdict(is_right);
}
