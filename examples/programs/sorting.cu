// Thrust and CUB: sorts keys, gathers by their order, and takes a running sum.
//   layoutbench profile sorting.cu
#include <thrust/device_vector.h>
#include <thrust/gather.h>
#include <thrust/sort.h>

#include <algorithm>
#include <cub/device/device_scan.cuh>
#include <numeric>
#include <random>
#include <vector>

#include "check.cuh"

int main() {
  constexpr int kCount = 50'000;
  std::vector<int> shuffled(kCount);
  std::iota(shuffled.begin(), shuffled.end(), 0);
  std::shuffle(shuffled.begin(), shuffled.end(), std::mt19937(1));

  const thrust::device_vector<int> order(shuffled.begin(), shuffled.end());
  thrust::device_vector<int> keys = order, gathered(kCount);
  thrust::sort(keys.begin(), keys.end());
  thrust::gather(order.begin(), order.end(), keys.begin(), gathered.begin());

  int* const values = thrust::raw_pointer_cast(gathered.data());
  std::size_t bytes = 0;
  check(cub::DeviceScan::InclusiveSum(nullptr, bytes, values, values, kCount));
  void* workspace = nullptr;
  check(cudaMalloc(&workspace, bytes));
  check(cub::DeviceScan::InclusiveSum(workspace, bytes, values, values, kCount));
  check(cudaFree(workspace));

  std::vector<int> sums(kCount);
  thrust::copy(gathered.begin(), gathered.end(), sums.begin());
  std::partial_sum(shuffled.begin(), shuffled.end(), shuffled.begin());
  return verdict(sums == shuffled);
}
