// The device code of the CUDA example. nvcc compiles it once for each target.
extern "C" __global__ void saxpy(int count, float a, const float *x, float *y)
{
	const int i = blockIdx.x * blockDim.x + threadIdx.x;
	if (i < count)
		y[i] += a * x[i];
}
