/* The real OpenCL loader, but with a first platform that cannot list its devices. */
#include <dlfcn.h>
#include <stdint.h>
#include <string.h>

#define REAL(name) ((__typeof__(&name))dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), #name))

static char broken[] = "Broken";

int clGetPlatformIDs(unsigned room, void **platforms, unsigned *count)
{
    if (platforms) {
        platforms[0] = broken;
        return REAL(clGetPlatformIDs)(room - 1, platforms + 1, count);
    }
    int status = REAL(clGetPlatformIDs)(0, NULL, count);
    ++*count;
    return status;
}

int clGetPlatformInfo(void *platform, unsigned name, size_t room, void *value, size_t *size)
{
    if (platform != broken) return REAL(clGetPlatformInfo)(platform, name, room, value, size);
    if (value) strcpy(value, broken);
    if (size) *size = sizeof broken;
    return 0;
}

int clGetDeviceIDs(void *platform, uint64_t type, unsigned room, void **devices, unsigned *count)
{
    return platform == broken ? -6 : REAL(clGetDeviceIDs)(platform, type, room, devices, count);
}
