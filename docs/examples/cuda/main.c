/*
 * Asks the GPU for its version, selects the best registered image of a kernel, and launches it.
 * The driver is loaded at run time, so this builds without CUDA and starts without a GPU.
 */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include <offpack.h>

enum { COUNT = 1024, BLOCK = 256, EXIT_NO_GPU = 77 };
enum { ATTRIBUTE_MAJOR = 75, ATTRIBUTE_MINOR = 76 };

/* The few driver calls that are needed. Each returns 0 on success. */
static struct {
	int (*init)(unsigned flags);
	int (*device_get)(int *device, int ordinal);
	int (*device_attribute)(int *value, int attribute, int device);
	int (*context_retain)(void **context, int device);
	int (*context_set)(void *context);
	int (*module_load)(void **module, const void *image);
	int (*module_function)(void **function, void *module, const char *name);
	int (*allocate)(uint64_t *address, size_t size);
	int (*copy_to_device)(uint64_t to, const void *from, size_t size);
	int (*copy_to_host)(void *to, uint64_t from, size_t size);
	int (*launch)(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
		      unsigned block_y, unsigned block_z, unsigned shared_size, void *stream,
		      void **arguments, void **extra);
} cuda;

#define BIND(field, name) ((*(void **)&cuda.field = dlsym(driver, name)) != NULL)
#define CHECK(call) check(call, #call)

static void check(int result, const char *call)
{
	if (result == 0)
		return;
	fprintf(stderr, "%s failed with CUDA error %d\n", call, result);
	exit(EXIT_FAILURE);
}

static int load_driver(void)
{
	void *driver = dlopen("libcuda.so.1", RTLD_NOW);
	return driver && BIND(init, "cuInit") && BIND(device_get, "cuDeviceGet") &&
	       BIND(device_attribute, "cuDeviceGetAttribute") &&
	       BIND(context_retain, "cuDevicePrimaryCtxRetain") && BIND(context_set, "cuCtxSetCurrent") &&
	       BIND(module_load, "cuModuleLoadData") && BIND(module_function, "cuModuleGetFunction") &&
	       BIND(allocate, "cuMemAlloc_v2") && BIND(copy_to_device, "cuMemcpyHtoD_v2") &&
	       BIND(copy_to_host, "cuMemcpyDtoH_v2") && BIND(launch, "cuLaunchKernel");
}

/* Offers the driver one image after another, best first, until it takes one. */
static void *load_kernel(const char *target, const char *kernel)
{
	struct offpack_query query = {.struct_size = sizeof query, .target = target, .kernel = kernel};
	struct offpack_image image = {.struct_size = sizeof image};
	struct offpack_error error;
	struct offpack_bytes code;

	while (!offpack_select_registered(&query, &image, &error) && !offpack_load(&image, &code, &error)) {
		void *module = NULL;
		void *function = NULL;
		const int refusal = cuda.module_load(&module, code.data);
		offpack_unload(&code);
		if (!refusal) {
			printf("device %s gets the %s %s\n", target, image.target, image.type);
			CHECK(cuda.module_function(&function, module, kernel));
			return function;
		}
		fprintf(stderr, "the driver refused the %s image with error %d\n", image.target, refusal);
		query.after = &image;
	}
	fprintf(stderr, "%s\n", error.text);
	exit(EXIT_FAILURE);
}

static uint64_t to_device(const float *values)
{
	uint64_t address = 0;
	CHECK(cuda.allocate(&address, COUNT * sizeof *values));
	CHECK(cuda.copy_to_device(address, values, COUNT * sizeof *values));
	return address;
}

static int run_saxpy(void *function)
{
	int count = COUNT;
	float a = 2;
	float x[COUNT];
	float y[COUNT];
	for (int i = 0; i < COUNT; i++) {
		x[i] = (float)i;
		y[i] = 1;
	}
	uint64_t device_x = to_device(x);
	uint64_t device_y = to_device(y);
	void *arguments[] = {&count, &a, &device_x, &device_y};
	CHECK(cuda.launch(function, COUNT / BLOCK, 1, 1, BLOCK, 1, 1, 0, NULL, arguments, NULL));
	CHECK(cuda.copy_to_host(y, device_y, sizeof y));

	int right = 0;
	for (int i = 0; i < COUNT; i++)
		right += y[i] == a * x[i] + 1;
	printf("saxpy: %d of %d results are right\n", right, COUNT);
	return right == COUNT ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(void)
{
	int device = 0;
	if (!load_driver() || cuda.init(0) || cuda.device_get(&device, 0)) {
		fprintf(stderr, "no NVIDIA GPU or driver was found, so nothing was launched\n");
		return EXIT_NO_GPU;
	}
	int major = 0;
	int minor = 0;
	void *context = NULL;
	CHECK(cuda.device_attribute(&major, ATTRIBUTE_MAJOR, device));
	CHECK(cuda.device_attribute(&minor, ATTRIBUTE_MINOR, device));
	CHECK(cuda.context_retain(&context, device));
	CHECK(cuda.context_set(context));

	char target[32];
	snprintf(target, sizeof target, "sm_%d%d", major, minor);
	return run_saxpy(load_kernel(target, "saxpy"));
}
