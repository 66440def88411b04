/* Groups of the bits of memory semantics. */
#ifndef SPRY_GRAMMAR_SEMANTICS_H
#define SPRY_GRAMMAR_SEMANTICS_H

#include "grammar/grammar.h"

enum {
  SEMANTIC_ACQUIRES = MemorySemanticsAcquire | MemorySemanticsAcquireRelease,
  SEMANTIC_RELEASES = MemorySemanticsRelease | MemorySemanticsAcquireRelease,
  SEMANTIC_ORDERS = SEMANTIC_ACQUIRES | SEMANTIC_RELEASES | MemorySemanticsSequentiallyConsistent,
  /* The classes of memory that Vulkan knows. It ignores the others. */
  SEMANTIC_VULKAN_CLASSES = MemorySemanticsUniformMemory | MemorySemanticsWorkgroupMemory | MemorySemanticsImageMemory |
                            MemorySemanticsOutputMemory,
};

#endif
