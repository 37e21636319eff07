/* What gcc defines on 64-bit Linux with -fopenmp, but no instruction set, so that portable code is chosen. */
#define __STDC__ 1
#define __STDC_HOSTED__ 1
#define __STDC_VERSION__ 201710L
#define __GNUC__ 12
#define __GNUC_MINOR__ 0
#define __linux__ 1
#define __unix__ 1
#define __LP64__ 1
#define __SIZEOF_POINTER__ 8
#define __ORDER_LITTLE_ENDIAN__ 1234
#define __BYTE_ORDER__ 1234
#define _OPENMP 201511
#define __FILE__ ""
#define __extension__
#define __builtin_expect(value, likely) ((long)(value))
#define __builtin_assume_aligned(pointer, ...) (pointer)

/* The macros of stdint.h that take arguments. */
#define INT32_C(digits) digits
#define UINT32_C(digits) digits##u
#define INT64_C(digits) digits##l
#define UINT64_C(digits) digits##ul

/* A PolyBench kernel without polybench.h. An array's macro lists the largest sizes first, then the actual ones. */
#define POLYBENCH_1D(a, A, n) a[n]
#define POLYBENCH_2D(a, A, B, n, m) a[n][m]
#define POLYBENCH_3D(a, A, B, C, n, m, p) a[n][m][p]
#define POLYBENCH_4D(a, A, B, C, D, n, m, p, q) a[n][m][p][q]
#define POLYBENCH_5D(a, A, B, C, D, E, n, m, p, q, r) a[n][m][p][q][r]
#define POLYBENCH_LOOP_BOUND(largest, actual) actual
#define POLYBENCH_1D_ARRAY_DECL(...)
#define POLYBENCH_2D_ARRAY_DECL(...)
#define POLYBENCH_3D_ARRAY_DECL(...)
