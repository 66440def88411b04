/* What the files of SPIRV-Tools' interface share. They are built on spry.h alone. Their functions start with spvSpry,
 * because the static archives cannot hide them. */
#ifndef SPRY_COMPAT_COMPAT_H
#define SPRY_COMPAT_COMPAT_H

#include "spirv-tools/spry_bridge.h"
#include "spry.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

struct spv_context_t {
  SpryContext *spry;
  SpryTarget target;
  spv_spry_consumer *consumer;
  void *user;
};

/* The values that a caller has set, to be laid over Spry's defaults. */
typedef struct Settings {
  uint64_t chosen; /* a bit for each SpryOption */
  uint32_t values[64];
} Settings;

_Static_assert(SPRY_OPTION_TIME_REPORT < 64, "every option that this interface sets needs its bit");

static inline void choose(Settings *settings, SpryOption option, uint32_t value) {
  settings->chosen |= (uint64_t)1 << option;
  settings->values[option] = value;
}

struct spv_validator_options_t {
  Settings settings;
};

struct spv_optimizer_options_t {
  Settings settings, validator;
};

/* One call into Spry. Begin it, run the tool if the status is still SPRY_OK, take the output, and end it. */
typedef struct Call {
  spv_const_context context;
  spv_diagnostic *diagnostic; /* if not NULL, it gets the first error, and the consumer gets nothing */
  bool text_input, wants_notes;
  SpryOptions *options;
  SpryStatus status;
  SpryResult *result;
} Call;

/* The settings may be NULL. Returns whether the tool can run. */
bool spvSpryBegin(Call *call, const Settings *settings);
void spvSpryApply(Call *call, const Settings *settings);
/* Delivers the messages and frees the call. On success the output goes to whichever of binary and text is given. */
spv_result_t spvSpryEnd(Call *call, spv_binary *binary, spv_text *text);
spv_result_t spvSpryResultCode(const Call *call);
void spvSpryDeliver(const Call *call, const SpryMessage *message);

#endif
