// Several host threads, each moving its own bodies on its own stream.
//   layoutbench profile bodies.cu -- 16384
#include <thread>
#include <vector>

#include "check.cuh"

struct Body {
  float x, y, z, mass;
  float vx, vy, vz, charge;
};

struct Swarm {
  Body* bodies;
  int count;
};

__constant__ float dt;
__managed__ int escaped;

__global__ void drift(Swarm swarm) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < swarm.count) swarm.bodies[i].x += swarm.bodies[i].vx * dt;
}

__global__ void count_escaped(const Body* bodies, int count, float edge) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const int in_block = __syncthreads_count(i < count && bodies[i].x > edge);
  if (threadIdx.x == 0) atomicAdd(&escaped, in_block);
}

constexpr int kThreads = 3, kSteps = 4, kBlock = 256;

// Every other body is fast enough to get away.
void simulate(int count) {
  cudaStream_t stream;
  check(cudaStreamCreate(&stream));
  Body* staged = nullptr;
  check(cudaMallocHost(&staged, count * sizeof(Body)));
  for (int i = 0; i < count; ++i) staged[i] = {0, 0, 0, 1, i % 2 == 0 ? 1.0f : 3.0f, 0, 0, 0};

  Swarm swarm{nullptr, count};
  check(cudaMallocAsync(&swarm.bodies, count * sizeof(Body), stream));
  check(cudaMemcpyAsync(swarm.bodies, staged, count * sizeof(Body), cudaMemcpyHostToDevice, stream));
  const int blocks = (count + kBlock - 1) / kBlock;
  for (int step = 0; step < kSteps; ++step) drift<<<blocks, kBlock, 0, stream>>>(swarm);
  count_escaped<<<blocks, kBlock, 0, stream>>>(swarm.bodies, count, 5.0f);
  check(cudaFreeAsync(swarm.bodies, stream));
  check(cudaStreamSynchronize(stream));
  check(cudaFreeHost(staged));
  check(cudaStreamDestroy(stream));
}

int main(int argc, char** argv) {
  const int count = argc > 1 ? std::atoi(argv[1]) : 65536;
  const float step = 0.5f;
  check(cudaMemcpyToSymbol(dt, &step, sizeof step));
  std::vector<std::thread> threads;
  for (int t = 0; t < kThreads; ++t) threads.emplace_back(simulate, count);
  for (std::thread& thread : threads) thread.join();
  return verdict(escaped == kThreads * (count / 2));
}
