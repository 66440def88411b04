/* Target environments. */
#ifndef SPRY_GRAMMAR_TARGET_H
#define SPRY_GRAMMAR_TARGET_H

#include "base/job.h"

/* Versions are one byte, 0x13 for 1.3, here and in the grammar. */
static inline uint8_t version_from_word(uint32_t word) { return (uint8_t)((word >> 12 & 0xF0) | (word >> 8 & 0xF)); }
static inline uint32_t version_to_word(uint8_t version) { return (version & 0xF0u) << 12 | (version & 0xFu) << 8; }

enum { TARGET_COUNT = SPRY_TARGET_OPENGL_4_5 + 1 };

typedef enum Client { CLIENT_NONE, CLIENT_VULKAN, CLIENT_OPENCL, CLIENT_OPENGL } Client;

typedef struct Target {
  char name[20];
  uint8_t client; /* a Client */
  uint8_t client_version;
  uint8_t spirv_version; /* the newest that it takes */
  bool embedded;
} Target;

extern const Target targets[TARGET_COUNT];

static inline const Target *job_target(const Job *job) { return &targets[job_option(job, SPRY_OPTION_TARGET)]; }
bool target_from_name(const char *name, SpryTarget *target);

#endif
