#include <stdlib.h>

#include "api/call.h"

const char *spry_version(void) { return SPRY_VERSION; }

const char *spry_status_name(SpryStatus status) {
  static const char *const names[] = {
      "SPRY_OK",          "SPRY_ERROR_MEMORY",  "SPRY_ERROR_ARGUMENT",
      "SPRY_ERROR_TEXT",  "SPRY_ERROR_BINARY",  "SPRY_ERROR_INVALID",
      "SPRY_ERROR_LIMIT", "SPRY_ERROR_REFUSED", "SPRY_ERROR_INTERNAL",
  };
  return (uint32_t)status < COUNT_OF(names) ? names[status] : "unknown";
}

static void *allocate_from_libc(void *user, size_t size) {
  (void)user;
  return malloc(size);
}

static void release_to_libc(void *user, void *block, size_t size) {
  (void)user;
  (void)size;
  free(block);
}

SpryContext *spry_context_create(const SpryAllocator *allocator) {
  SpryAllocator chosen = allocator ? *allocator : (SpryAllocator){allocate_from_libc, release_to_libc, NULL};
  if (!chosen.allocate || !chosen.release) return NULL;
  SpryContext *context = chosen.allocate(chosen.user, sizeof *context);
  if (context) context->allocator = chosen;
  return context;
}

void spry_context_destroy(SpryContext *context) {
  if (context) context->allocator.release(context->allocator.user, context, sizeof *context);
}
