/* Assembly text to words. docs/assembly.md describes the syntax. */
#ifndef SPRY_TEXT_ASSEMBLE_H
#define SPRY_TEXT_ASSEMBLE_H

#include "base/job.h"

/* Returns a whole module, in job->arena, for the job's target; or fails the job with SPRY_ERROR_TEXT. */
Words assemble_module(Job *job, const char *text, size_t length, bool preserve_numeric_ids);

/* An instruction of the text: its first word in the module, and where it starts, counted as in a message. */
typedef struct Statement {
  uint32_t word, byte, line, column;
} Statement;

typedef struct WrittenName {
  uint32_t id;
  const char *name; /* without its % */
} WrittenName;

typedef struct Origin {
  Vec(Statement) statements;
  Vec(WrittenName) names; /* none for an id that keeps its number */
} Origin;

/* The same under the job's options, and says where each instruction and id came from. */
Words assemble_with_origin(Job *job, const char *text, size_t length, Origin *origin);

#endif
