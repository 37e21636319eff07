#include <cuda.h>
#include <nvrtc.h>

typedef CUdeviceptr buffer;
struct argument { void *value; size_t size; };

static CUmodule module;

#define CHECK(call) do { int status = (call); if (status) { printf("%s gave %d\n", #call, status); exit(2); } } while (0)

/* The command line may give the number of a device. */
static void start(int argc, char **argv)
{
  CUdevice device;
  CUcontext context;
  nvrtcProgram program;
  char text[256];
  int major, minor;
  size_t size;
  CHECK(cuInit(0));
  CHECK(cuDeviceGet(&device, argc > 1 ? atoi(argv[1]) : 0));
  CHECK(cuDeviceGetName(text, sizeof text, device));
  puts(text);
  CHECK(cuDevicePrimaryCtxRetain(&context, device));
  CHECK(cuCtxSetCurrent(context));
  CHECK(cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device));
  CHECK(cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device));
  snprintf(text, sizeof text, "--gpu-architecture=sm_%d%d%s", major, minor, major == 9 && strstr(source, "wgmma.") ? "a" : "");
  CHECK(nvrtcCreateProgram(&program, source, "kernel.cu", 0, NULL, NULL));
  nvrtcResult built = nvrtcCompileProgram(program, 1, (const char *[]){text});
  CHECK(nvrtcGetProgramLogSize(program, &size));
  char *log = malloc(size);
  CHECK(nvrtcGetProgramLog(program, log));
  fputs(log, stdout);
  CHECK(built);
  CHECK(nvrtcGetCUBINSize(program, &size));
  char *image = malloc(size);
  CHECK(nvrtcGetCUBIN(program, image));
  CHECK(cuModuleLoadData(&module, image));
}

static inline buffer upload(const void *data, size_t size)
{
  buffer made;
  CHECK(cuMemAlloc(&made, size));
  CHECK(cuMemcpyHtoD(made, data, size));
  return made;
}

static inline void launch(const char *name, const size_t groups[3], const size_t local[3], int shared,
                          const struct argument *arguments)
{
  CUfunction function;
  void *values[4096];
  for (int i = 0; arguments[i].value; i++)
    values[i] = arguments[i].value;
  CHECK(cuModuleGetFunction(&function, module, name));
  CHECK(cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, shared));
  CHECK(cuLaunchKernel(function, groups[0], groups[1], groups[2], local[0], local[1], local[2], shared, NULL, values, NULL));
  CHECK(cuCtxSynchronize());
}

static inline void download(void *data, buffer from, size_t size)
{
  CHECK(cuMemcpyDtoH(data, from, size));
}
