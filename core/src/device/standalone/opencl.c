#define CL_TARGET_OPENCL_VERSION 120
#ifdef __APPLE__
#include <OpenCL/opencl.h>
#else
#include <CL/cl.h>
#endif

typedef cl_mem buffer;
struct argument { const void *value; size_t size; };

static cl_context context;
static cl_command_queue queue;
static cl_program program;
static cl_int status;

#define CHECK(call) do { status = (call); if (status) { printf("%s gave %d\n", #call, status); exit(2); } } while (0)
#define MAKE(object, call) do { object = (call); if (status) { printf("%s gave %d\n", #call, status); exit(2); } } while (0)

/* The command line may give the numbers of a platform and of a device. */
static void start(int argc, char **argv)
{
  cl_platform_id platforms[16];
  cl_device_id devices[16];
  cl_uint count, platform = argc > 1 ? atoi(argv[1]) : 0, device = argc > 2 ? atoi(argv[2]) : 0;
  static char text[1 << 16];
  CHECK(clGetPlatformIDs(16, platforms, &count));
  CHECK(platform < count && platform < 16 ? CL_SUCCESS : CL_INVALID_PLATFORM);
  CHECK(clGetDeviceIDs(platforms[platform], CL_DEVICE_TYPE_ALL, 16, devices, &count));
  CHECK(device < count && device < 16 ? CL_SUCCESS : CL_INVALID_DEVICE);
  CHECK(clGetDeviceInfo(devices[device], CL_DEVICE_NAME, sizeof text, text, NULL));
  puts(text);
  MAKE(context, clCreateContext(NULL, 1, &devices[device], NULL, NULL, &status));
  MAKE(queue, clCreateCommandQueue(context, devices[device], 0, &status));
  MAKE(program, clCreateProgramWithSource(context, 1, &source, NULL, &status));
  cl_int built = clBuildProgram(program, 1, &devices[device], "", NULL, NULL);
  CHECK(clGetProgramBuildInfo(program, devices[device], CL_PROGRAM_BUILD_LOG, sizeof text, text, NULL));
  fputs(text, stdout);
  CHECK(built);
}

static inline buffer upload(void *data, size_t size)
{
  buffer made;
  MAKE(made, clCreateBuffer(context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, size, data, &status));
  return made;
}

static inline void launch(const char *name, const size_t groups[3], const size_t local[3], const struct argument *arguments)
{
  size_t global[3] = {groups[0] * local[0], groups[1] * local[1], groups[2] * local[2]};
  cl_kernel kernel;
  MAKE(kernel, clCreateKernel(program, name, &status));
  for (cl_uint i = 0; arguments[i].value; i++)
    CHECK(clSetKernelArg(kernel, i, arguments[i].size, arguments[i].value));
  CHECK(clEnqueueNDRangeKernel(queue, kernel, 3, NULL, global, local, 0, NULL, NULL));
  CHECK(clFinish(queue));
  CHECK(clReleaseKernel(kernel));
}

static inline void download(void *data, buffer from, size_t size)
{
  CHECK(clEnqueueReadBuffer(queue, from, CL_TRUE, 0, size, data, 0, NULL, NULL));
}
