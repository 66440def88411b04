/* The optimizer's flags, and the passes that they stand for. */
#ifndef SPRY_PIPELINE_FLAGS_H
#define SPRY_PIPELINE_FLAGS_H

#include "opt/passes.h"

/* Gets what follows the flag's "=", or NULL. A value that does not suit fails the job with SPRY_ERROR_ARGUMENT. */
typedef void ValuePass(Ir *ir, const char *value);

enum {
  FLAG_NEEDS_VALUE = 1,
  FLAG_TAKES_NUMBER = 2,     /* any value is a decimal integer */
  FLAG_LEGALIZES = 4,        /* the input is validated as with SPRY_OPTION_BEFORE_HLSL_LEGALIZATION */
  FLAG_SPECIALIZES = 8,      /* the caller's values can make the output invalid */
  FLAG_NEVER_GROWS = 16,     /* the input is returned if the output is larger, when all the flags say so */
  FLAG_CHANGES_RESULTS = 32, /* on purpose, so SPRY_OPTION_VERIFY passes over it */
  FLAG_SETS_LAYOUT = 64,     /* by a rule that the caller names, so the output's block layouts are not validated */
  /* An unvalidated list with both of these is a compiler's way to legalize, and ends with finish_legalizing. */
  FLAG_INLINES = 128,
  FLAG_PROMOTES = 256,
  /* It may part the load of an image or a sampler from its users, as any pass on functions may. */
  FLAG_MOVES_CODE = 512,
};

/* Exactly one of the three passes is set. A function is tidied before `on_function` sees it. */
typedef struct PassFlagRow {
  const char *name, *summary;
  ModulePass *on_module;
  FunctionPass *on_function;
  ValuePass *with_value;
  uint32_t traits;
} PassFlagRow;

/* NULL past the end. */
const PassFlagRow *pass_flag_row(size_t number);

static inline size_t pass_flag_size(const char *text) { return sizeof(PassFlag) + strlen(text) + 1; }
/* Returns false if the flag is unknown, or its value is missing, unwanted or no number. */
bool pass_flag_init(PassFlag *flag, const char *text, PassFlag *next);
/* For a flag that is known to be right. */
PassFlag *pass_flag_prepend(Arena *arena, const char *text, PassFlag *next);

#endif
