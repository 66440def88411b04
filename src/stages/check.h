/* Checks that the stages of a pipeline fit, from their reflections. */
#ifndef SPRY_STAGES_CHECK_H
#define SPRY_STAGES_CHECK_H

#include "reflect/reflect.h"

typedef struct PipelineStage {
  const char *name;
  size_t position; /* among the caller's inputs */
  const Index *index;
  const SpryReflection *reflection;
  const SpryEntryPoint *entry;
  const Inst *entry_inst;
} PipelineStage;

/* A variable, or a member of one, on one side of a mismatch. */
typedef struct Party {
  const PipelineStage *stage;
  const Inst *variable;
  const char *name;
} Party;

typedef struct StageCheck {
  Job *job;
  uint32_t counts[SPRY_SEVERITY_NOTE]; /* of errors and of warnings */
} StageCheck;

/* As in "'uv' of sky.frag.spv (sky.frag:4)". */
const char *describe_party(StageCheck *check, Party party);
/* As in "vec3[2]", without the first `skipped` dimensions. */
const char *describe_field_type(StageCheck *check, const SpryField *field, uint32_t skipped);
/* Whether another message of this severity would be shown. */
bool wants_mismatch(const StageCheck *check, SprySeverity severity);
/* Adds a message that stands at the party's variable. */
PRINTF_LIKE(5, 6)
void report_mismatch(StageCheck *check, SprySeverity severity, Party party, const char *rule, const char *format, ...);

/* The inputs of one stage against the outputs of the stage before it. */
void check_stage_interface(StageCheck *check, const PipelineStage *earlier, const PipelineStage *later);
/* The descriptors and push constants of any two stages. It leaves things in job->scratch. */
void check_shared_resources(StageCheck *check, const PipelineStage *earlier, const PipelineStage *later);

#endif
