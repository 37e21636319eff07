/* Times one function for nests.py, which writes `call.h`. It prints the least time in seconds, a digest of all that
 * the function can have written, and how many of those numbers are not finite. */

#include <math.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MOST_RUNS = 20 };
static const double ENOUGH_SECONDS = 1;
/* An original may keep its temporaries on the stack. */
static const size_t STACK_BYTES = (size_t)1 << 30;

static uint64_t digest, state;
static long not_finite;

static uint64_t mixed(uint64_t value) {
  value = (value ^ value >> 31) * 0x9e3779b97f4a7c15u;
  return value ^ value >> 29;
}

static void *allocate(size_t bytes) {
  void *memory = aligned_alloc(64, bytes / 64 * 64 + 64);
  if (!memory) perror("aligned_alloc"), exit(1);
  return memory;
}

/* Integers are from 1 to 7. A row of floats sums to about a half, and a square has 1 more on its diagonal, so that
 * solvers meet no NaN, infinity or denormal. */
#define FILL(type, array, count, row, is_square)                                        \
  for (size_t at = 0; at < (count); at++) {                                             \
    uint64_t bits = mixed(mixed(++state)) >> 40;                                        \
    double real = (bits + 1) / (0x1p24 * (row)) + ((is_square) && at % ((row) + 1) == 0); \
    ((type *)(array))[at] = (type)0.5 == 0.5 ? (type)real : (type)(1 + bits % 7);       \
  }

#define DIGEST(type, array, count)                           \
  for (size_t at = 0; at < (count); at++) {                  \
    uint64_t bits = 0;                                       \
    memcpy(&bits, (type *)(array) + at, sizeof(type));       \
    digest = mixed(digest ^ bits) + at;                      \
    not_finite += !isfinite((double)((type *)(array))[at]);  \
  }

/* It defines `prepare`, `fill`, `call` and `summarise`. */
#include "call.h"

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + 1e-9 * time.tv_nsec;
}

static void *measure(void *is_once) {
  double least = INFINITY, start = now();
  prepare();
  for (int runs = 0; runs == 0 || (!is_once && runs < MOST_RUNS && now() - start < ENOUGH_SECONDS); runs++) {
    state = 0;
    fill();
    double before = now();
    call();
    least = fmin(least, now() - before);
  }
  summarise();
  printf("%.9f %016llx %ld\n", least, (unsigned long long)digest, not_finite);
  return NULL;
}

/* With any argument it runs the function once. */
int main(int count, char **words) {
  pthread_t thread;
  pthread_attr_t attributes;
  return pthread_attr_init(&attributes) || pthread_attr_setstacksize(&attributes, STACK_BYTES) ||
         pthread_create(&thread, &attributes, measure, count > 1 ? words : NULL) || pthread_join(thread, NULL);
}
