/* The state of one public call: its memory, its messages, its output, and the way out on failure. */
#ifndef SPRY_BASE_JOB_H
#define SPRY_BASE_JOB_H

#include <setjmp.h>

#include "base/options.h"
#include "base/text.h"

typedef enum OutputKind { OUTPUT_NONE, OUTPUT_WORDS, OUTPUT_TEXT } OutputKind;

struct Job {
  SpryAllocator allocator;
  const SpryOptions *options;
  Arena arena;   /* lasts until the call ends, and is never rewound */
  Arena scratch; /* whoever uses it marks it first, and rewinds it before returning */
  struct ExtraArena *extra_arenas;
  ArenaChunk *spare_chunks;
  jmp_buf *escape;
  SpryStatus status;
  uint32_t restarts;      /* how often the call has started over */
  uint32_t outgrown_room; /* the most that was not enough before a restart */
  bool wants_restart;
  Vec(SpryMessage) messages;
  OutputKind output_kind;
  const void *output;
  size_t output_bytes;
};

typedef void JobBody(Job *job, void *argument);

/* A job must not move once begun. NULL options mean the defaults. */
void job_begin(Job *job, const SpryAllocator *allocator, const SpryOptions *options);
void job_end(Job *job);

/* Runs the body, and returns the status that it failed with, or SPRY_OK. Attempts nest; running out of memory passes
 * through all but the outermost. After a failure the scratch arena is as it was. */
SpryStatus job_attempt(Job *job, JobBody *body, void *argument);

/* The one attempt of a job that has just begun. Each time that the body asks to start over, all that it made is freed
 * and it runs again. */
SpryStatus job_run(Job *job, JobBody *body, void *argument);
/* For a table that cannot move, and has turned out too small. The body must have done nothing that its caller sees. */
_Noreturn void job_start_over(Job *job);

/* Leaves the innermost attempt. */
_Noreturn void job_abandon(Job *job, SpryStatus status);
/* Adds an error without a position, and leaves the innermost attempt. */
PRINTF_LIKE(3, 4) _Noreturn void job_fail(Job *job, SpryStatus status, const char *format, ...);

/* Adds a message, for the caller to fill in before the next. Its strings must be literals or in job->arena. */
PRINTF_LIKE(3, 4) SpryMessage *job_report(Job *job, SprySeverity severity, const char *format, ...);
PRINTF_LIKE(3, 0) SpryMessage *job_vreport(Job *job, SprySeverity severity, const char *format, va_list arguments);
/* Removes the messages from `first` up to `end`, and keeps those after. */
void job_drop_messages(Job *job, uint32_t first, uint32_t end);

/* An arena with a life of its own: clear it when done with it. The job frees what is left. */
Arena *job_new_arena(Job *job);

static inline uint32_t job_option(const Job *job, SpryOption option) { return job->options->values[option]; }

/* The output must stay alive until the body returns; it then goes into the result. Text must be terminated. */
void job_output_words(Job *job, const uint32_t *words, size_t count);
void job_output_text(Job *job, const char *text, size_t length);

#endif
