/* What the header-only C++ interface needs from the library, beyond libspirv.h. Not for direct use. */
#ifndef INCLUDE_SPIRV_TOOLS_SPRY_BRIDGE_H_
#define INCLUDE_SPIRV_TOOLS_SPRY_BRIDGE_H_

#include "libspirv.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef void spv_spry_consumer(void *user, spv_message_level_t level, const spv_position_t *position,
                               const char *message);

/* The consumer gets the messages of each call on this context that is given no diagnostic. */
SPIRV_TOOLS_EXPORT void spvSprySetConsumer(spv_context context, spv_spry_consumer *consumer, void *user);

/* Whether the optimizer takes this pass flag. The consumer is told if not. */
SPIRV_TOOLS_EXPORT bool spvSpryCheckPass(spv_const_context context, const char *flag);

enum {
  SPV_SPRY_PRESERVE_INTERFACE = 1,
  SPV_SPRY_VALIDATE_AFTER_ALL = 2,
  SPV_SPRY_PRINT_ALL = 4,
  SPV_SPRY_TIME_REPORT = 8
};

/* The options may be NULL. What passes have to tell reaches the consumer as SPV_MSG_INFO. */
SPIRV_TOOLS_EXPORT spv_result_t spvSpryOptimize(spv_const_context context, const char *const *flags, size_t flag_count,
                                                uint32_t switches, spv_const_optimizer_options options,
                                                const uint32_t *words, size_t word_count, spv_binary *optimized);

enum {
  SPV_SPRY_CREATE_LIBRARY = 1,
  SPV_SPRY_ALLOW_PARTIAL_LINKAGE = 2,
  SPV_SPRY_ALLOW_POINTER_MISMATCH = 4,
  SPV_SPRY_USE_HIGHEST_VERSION = 8,
  SPV_SPRY_VERIFY_IDS = 16,
  SPV_SPRY_FUNCTION_VARIANTS = 32 /* refused */
};

/* The names are for messages, and may be NULL. The second, in SPIRV-Tools-link, calls the first, in the core. */
SPIRV_TOOLS_EXPORT spv_result_t spvSpryRunLinker(spv_const_context context, const uint32_t *const *modules,
                                                 const size_t *word_counts, const char *const *names, size_t count,
                                                 uint32_t switches, spv_binary *linked);
SPIRV_TOOLS_EXPORT spv_result_t spvSpryLink(spv_const_context context, const uint32_t *const *modules,
                                            const size_t *word_counts, const char *const *names, size_t count,
                                            uint32_t switches, spv_binary *linked);

#ifdef __cplusplus
}
#endif

#endif
