// The least that shows an installed layoutbench finding its stand-in for the CUDA runtime.
__global__ void stride(float* values) { values[8 * threadIdx.x] = 1; }

int main() {
  float* values = nullptr;
  cudaMallocManaged(&values, 8 * 256 * sizeof(float));
  stride<<<1, 256>>>(values);
  return cudaDeviceSynchronize() != cudaSuccess || values[8] != 1;
}
