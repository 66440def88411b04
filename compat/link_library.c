/* The library SPIRV-Tools-link. Builds expect a file of that name, and it cannot be empty. */
#include "spirv-tools/spry_bridge.h"

spv_result_t spvSpryLink(spv_const_context context, const uint32_t *const *modules, const size_t *word_counts,
                         const char *const *names, size_t count, uint32_t switches, spv_binary *linked) {
  return spvSpryRunLinker(context, modules, word_counts, names, count, switches, linked);
}
