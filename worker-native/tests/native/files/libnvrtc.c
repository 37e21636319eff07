/* NVRTC VERSION.7, which knows the one architecture KNOWN. */
#include <stdio.h>
#include <string.h>

int nvrtcVersion(int *major, int *minor) { *major = VERSION; *minor = 7; return 0; }
int nvrtcCreateProgram(void **program) { *program = (void *)1; return 0; }
int nvrtcDestroyProgram(void **program) { return 0; }
int nvrtcCompileProgram(void *program, int count, const char **options)
{
    int architecture = 0;
    sscanf(options[0], "--gpu-architecture=sm_%d", &architecture);
    return architecture == KNOWN ? 0 : 5;
}
const char *nvrtcGetErrorString(int status) { return "NVRTC_ERROR"; }
int nvrtcGetProgramLogSize(void *program, size_t *size) { *size = 1; return 0; }
int nvrtcGetProgramLog(void *program, char *log) { *log = 0; return 0; }
int nvrtcGetCUBINSize(void *program, size_t *size) { *size = 1; return 0; }
int nvrtcGetCUBIN(void *program, char *image) { *image = 0; return 0; }
