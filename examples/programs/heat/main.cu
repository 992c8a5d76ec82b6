#include "../check.cuh"
#include "diffusion.cuh"

int main() {
  static float plate[kSide][kSide];
  plate[9][9] = 64;
  float *even = nullptr, *odd = nullptr;
  size_t pitch = 0;
  check(cudaMallocPitch(&even, &pitch, sizeof plate[0], kSide));
  check(cudaMallocPitch(&odd, &pitch, sizeof plate[0], kSide));
  check(cudaMemcpy2D(even, pitch, plate, sizeof plate[0], sizeof plate[0], kSide, cudaMemcpyHostToDevice));
  check(set_conductivity(0.125f));
  diffuse(even, odd, pitch);
  diffuse(odd, even, pitch);
  check(cudaMemcpy2D(plate, sizeof plate[0], even, pitch, sizeof plate[0], kSide, cudaMemcpyDeviceToHost));
  return verdict(plate[9][9] == 20 && plate[9][10] == 8 && plate[10][10] == 2 && plate[9][11] == 1);
}
