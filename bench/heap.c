/* Preloaded, counts the bytes that each thread holds from glibc's malloc. It is never loaded while
 * something is timed. With HEAP_REPORT set, it prints the program's peak to standard error at exit. */
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>

#define EXPORT __attribute__((visibility("default")))

void *glibc_realloc(void *block, size_t size) __asm__("__libc_realloc");
void *glibc_calloc(size_t count, size_t size) __asm__("__libc_calloc");
void glibc_free(void *block) __asm__("__libc_free");
EXPORT size_t heap_take_peak(void);

static _Thread_local long long held, peak;

static void *count(void *block) {
  held += (long long)malloc_usable_size(block);
  if (held > peak) peak = held;
  return block;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved ones. */
EXPORT void *malloc(size_t size) { return count(glibc_realloc(NULL, size)); }
EXPORT void *calloc(size_t number, size_t size) { return count(glibc_calloc(number, size)); }

EXPORT void *realloc(void *block, size_t size) {
  held -= (long long)malloc_usable_size(block);
  return count(glibc_realloc(block, size));
}

EXPORT void free(void *block) {
  held -= (long long)malloc_usable_size(block);
  glibc_free(block);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

/* The most that was held beyond what was held at the previous call. */
size_t heap_take_peak(void) {
  size_t most = (size_t)peak;
  held = peak = 0;
  return most;
}

__attribute__((destructor)) static void report(void) {
  if (getenv("HEAP_REPORT")) fprintf(stderr, "\n%zu\n", heap_take_peak());
}
