/* Results must not depend on how the caller's thread rounds floats, or on whether it flushes small ones to zero. */
#ifndef SPRY_EVAL_ENVIRONMENT_H
#define SPRY_EVAL_ENVIRONMENT_H

#include <fenv.h>

/* Saves the caller's environment, which fesetenv puts back. */
static inline void enter_default_float_environment(fenv_t *callers) {
  fegetenv(callers);
  fesetenv(FE_DFL_ENV);
#if defined(__MINGW32__) && defined(__SSE__)
  __builtin_ia32_ldmxcsr(0x1F80); /* MinGW resets the x87 unit alone */
#endif
}

#endif
