/* The interpreter: runs one entry point of a module on seeded inputs. docs/interpreter.md describes its model.
 *
 * It works on the index, so that it also judges the IR's reader and writer. Inputs and outputs are named as the host
 * sees them, never by id or member number, which an optimizer changes. */
#ifndef SPRY_RUN_RUN_H
#define SPRY_RUN_RUN_H

#include "binary/index.h"
#include "eval/eval.h"

/* Seeded values depend on these numbers. */
typedef enum Space {
  SPACE_DISCARD,
  SPACE_BUILT_IN,
  SPACE_LOCATION,
  SPACE_BUFFER,
  SPACE_IMAGE,
  SPACE_PHYSICAL,
  SPACE_PUSH_CONSTANT,
  SPACE_UNIFORM_LOCATION,
  SPACE_STAGE_DATA,
  SPACE_HEAP,
  SPACE_UNSEEN,
  SPACE_ACT
} Space;

/*           group       number    element          offset
 * discard   invocation
 * built-in  invocation  BuiltIn                    component
 * location  invocation  Location  Index            component
 * act       invocation  which     opcode           operand word and cell, or 0 for the act itself
 * buffer    set         binding   in its array     byte
 * image     set         binding   in its array     z, y, x, sample and component, by the constants below
 * physical                                         address
 * stage     invocation  StorageClass               byte: a ray's or a task's payload, hit attributes, a shader record
 * heap                  BuiltIn                    byte
 * unseen                variable                   byte */
typedef struct HostPlace {
  uint32_t space, group, number, element;
  uint64_t offset;
} HostPlace;

/* With these in its element, an input or output belongs to the vertex or primitive of that group, or to the patch.
 * Above them is the invocation that emitted the vertex. */
enum { PLACE_OF_VERTEX = 1 << 8, PLACE_OF_PATCH = 1 << 9, PLACE_INVOCATION_SHIFT = 10 };

enum { TEXEL_COMPONENT_BYTES = 8, TEXEL_SAMPLE_SHIFT = 5, TEXEL_X_SHIFT = 11, TEXEL_AXIS_BITS = 16 };

/* What a strict run knows of a value besides its bits. */
enum {
  MARK_POISON = 1,  /* it is undefined too */
  MARK_RELAXED = 2, /* it depends on something that is RelaxedPrecision */
  MARK_COARSE = 4,  /* and which would not fit in 16 bits */
  MARKS_OF_NUMBERS = 7
};

typedef struct Scalar {
  uint64_t bits;
  uint8_t kind, width; /* an EvalKind */
  bool undefined;
  uint8_t marks;
} Scalar;

typedef struct Output {
  HostPlace place;
  Scalar value;
} Output;

typedef struct Trial {
  uint32_t seed;
  /* Nonzero to take every liberty with floats that the module allows; each value takes them differently. */
  uint32_t looseness;
  uint64_t step_budget;
  bool varies_spec_constants;
  bool is_strict;    /* follows poison and precision, on inputs that bring them out */
  bool is_reference; /* where any value would do, it gives an undefined one */
  bool watches_indexes;
  bool is_dispatch;
  bool survives_faults; /* a store out of bounds is dropped, and a branch on an undefined value ends one invocation */
  struct Observer *observer; /* optional */
} Trial;

enum { SEED_STYLES = 8, DEFAULT_STEP_BUDGET = 1 << 22, MAX_ENTRY_POINTS = 256 };

typedef enum Ending { RUN_FINISHED, RUN_UNDEFINED_BEHAVIOUR, RUN_OUT_OF_STEPS, RUN_UNSUPPORTED } Ending;

/* The first time that a run broke a rule, and went on. */
typedef struct Lapse {
  const char *phrase; /* follows "it"; NULL if there was none */
  uint32_t instruction;
} Lapse;

typedef struct Outcome {
  Ending ending;
  const char *reason; /* unless finished: a phrase that follows "it", in job->arena */
  uint64_t steps;
  Lapse misbehaviour; /* undefined behaviour, which is mildly taken to give an undefined value */
  Lapse divergence;
  bool interleaved;    /* invocations waited for each other, other than at workgroup barriers */
  bool is_swayed;      /* a coarse value decided a branch or an address, so any output may depend on precision */
  bool left_range;     /* in a loose run: a float overflowed or underflowed, where the order of operations is free */
  Vec(Output) outputs; /* sorted by place */
} Outcome;

/* The entry is an OpEntryPoint. The outputs go in the arena. An invalid module may give any outcome, but is safe. */
Outcome run_entry_point(Job *job, Arena *arena, const Index *index, const Inst *entry, Trial trial);

/* Like job_attempt(), with the default floating-point environment, and the caller's restored however it ends. */
SpryStatus attempt_with_default_floats(Job *job, JobBody *body, void *argument);

/* What a place holds before the shader runs, when read as an EvalKind or as an address. */
enum { SEEDED_ADDRESS = EVAL_FLOAT + 1 };
Scalar seeded_scalar(const Trial *trial, HostPlace place, uint32_t kind, uint32_t width);
uint64_t hash_place(uint32_t seed, HostPlace place);
int compare_places(const HostPlace *a, const HostPlace *b);

void describe_entry_point(Text *text, const Inst *entry);
void describe_place(Text *text, HostPlace place);
void describe_scalar(Text *text, Scalar value);

#endif
