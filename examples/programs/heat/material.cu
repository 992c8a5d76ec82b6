#include "diffusion.cuh"

__constant__ float conductivity;

cudaError_t set_conductivity(float value) { return cudaMemcpyToSymbol(conductivity, &value, sizeof value); }

__device__ float flow(float from, float to) { return conductivity * (from - to); }
