// Runs CUDA kernels for c = a b^T on a CPU, with blocks of 8 x 8 threads that take turns at each barrier. A copy
// spoils its target when it starts, and ends as late as its thread's waits allow.
#include <stdio.h>
#include <string.h>
#include <ucontext.h>

#define __device__
#define __global__
#define __shared__ static
#define __align__(bytes)
#define __launch_bounds__(threads)

struct float4 { float x, y, z, w; };
static int min(int a, int b) { return a < b ? a : b; }
static int max(int a, int b) { return a > b ? a : b; }
static struct { int x, y; } blockIdx, threadIdx;

enum { SIDE = 8, THREADS = SIDE * SIDE, N = 11, MOST = 256 };
struct Copy { void *to; const void *from; int bytes, batch; };
static struct Thread { ucontext_t context; char stack[1 << 15]; Copy copies[MOST]; int started, ended, batch; } threads[THREADS], *self;
static ucontext_t scheduler;
static bool is_waiting;
// The batches that each wait leaves pending beyond those that it should.
static int extra;

static void __syncthreads() { is_waiting = true; swapcontext(&self->context, &scheduler); }

template <typename T> void start_copy(T &to, const T &from) {
  memset(&to, 0x7f, sizeof to);
  self->copies[self->started++ % MOST] = {&to, &from, sizeof to, self->batch};
}

template <int pending> void await_copies() {
  self->batch++;
  for (; self->ended < self->started; self->ended++) {
    Copy copy = self->copies[self->ended % MOST];
    if (copy.batch >= self->batch - pending - extra) break;
    memcpy(copy.to, copy.from, copy.bytes);
  }
}

static float a[N * 200], b[N * 200], c[N * N];
static int depth;

static void run_block(void (*thread)()) {
  for (Thread &it : threads) {
    it.started = it.ended = it.batch = 0;
    getcontext(&it.context);
    it.context.uc_stack = {it.stack, 0, sizeof it.stack};
    it.context.uc_link = &scheduler;
    makecontext(&it.context, thread, 0);
  }
  do {
    is_waiting = false;
    for (int at = 0; at < THREADS; at++) {
      self = &threads[at], threadIdx = {at % SIDE, at / SIDE};
      swapcontext(&scheduler, &self->context);
    }
  } while (is_waiting);
}

template <typename A, typename B> void call(void (*kernel)(A, B, float *, int, int)) { kernel((A)a, (B)b, c, N, depth); }

// The depths give fewer tiles than buffers, and more.
static bool is_right(void (*thread)()) {
  static const int depths[] = {4, 32, 36, 100, 196};
  for (int p : depths) {
    depth = p;
    for (int at = 0; at < N * p; at++) a[at] = at * 7 % 11, b[at] = at * 5 % 13;
    memset(c, 0, sizeof c);
    for (int at = 0; at < 4; at++) blockIdx = {at % 2, at / 2}, run_block(thread);
    for (int at = 0; at < N * N; at++) {
      for (int k = 0; k < p; k++) c[at] -= a[at / N * p + k] * b[at % N * p + k];
      if (c[at] != 0) return false;
    }
  }
  return true;
}

static void report(void (*thread)()) {
  for (extra = 0; extra < 2; extra++) printf("%s ", is_right(thread) ? "right" : "wrong");
  puts("");
}
