/* The inside of the interpreter. */
#ifndef SPRY_RUN_MACHINE_H
#define SPRY_RUN_MACHINE_H

#include "base/bits.h"
#include "run/run.h"

#define GLSL(name) (OP_GLSL + Glsl##name)
#define ABSENT UINT32_MAX

enum {
  SUBGROUP_SIZE = 32,
  MAX_INVOCATIONS = 1024,
  MAX_TYPE_DEPTH = 64,
  MAX_VALUE_CELLS = 1 << 20,
  MAX_RUN_CELLS = 1 << 23
};

/* Every value is a flat run of cells: one for each scalar, pointer, image or sampler in it. */
typedef struct Cell {
  uint64_t bits;          /* a pointer's offset; the identity of a sampled image's sampler */
  uint32_t region;        /* of a pointer, image or sampler */
  uint16_t matrix_stride; /* a pointer's matrix layout comes from the member that it went through, not its type */
  uint8_t marks;
  bool undefined;
} Cell;

/* More marks, of pointers and handles. A pointer that is MARK_RELAXED points to memory that is. */
enum {
  MARK_ROW_MAJOR = 8,
  MARK_INDEXED = 16, /* picked at run time from an array of descriptors or push constants */
  MARK_VOUCHED = 32  /* it was NonUniform when it went into a local variable */
};

/* The first two are addressed in cells. The others are the host's, and addressed in bytes. */
enum { REGION_NULL, REGION_OWN, REGION_WORKGROUP, REGION_PHYSICAL, REGION_FIRST_RESOURCE };

typedef struct Type Type;

typedef struct Member {
  const Type *type;
  uint32_t cell, offset, matrix_stride;
  bool row_major, is_relaxed;
} Member;

struct Type {
  const Inst *inst;
  uint32_t opcode;
  EvalType numeric; /* no rows unless it is a scalar, vector, matrix or physical pointer */
  uint32_t cells;   /* ABSENT if values of it cannot be held: it is unsized, too large or not modelled */
  uint32_t length;  /* its number of parts */
  uint32_t stride, depth;
  const Type *element;
  const Member *members;
  bool is_resource; /* a block, an image, a sampler or an array of them */
  bool holds_handles, has_relaxed_members;
};

typedef struct Value {
  Cell *cells;
  const Type *type;
} Value;

/* What is known of one instruction. */
typedef struct Slot {
  const Type *type; /* the type that it declares, or that of its value */
  uint32_t at;
  uint8_t kind, traits;
} Slot;

enum { SLOT_NONE, SLOT_TYPE, SLOT_CONSTANT, SLOT_OWN };
/* The decorations that only a strict run heeds. */
enum { TRAIT_RELAXED = 1, TRAIT_NON_UNIFORM = 2, TRAIT_NO_SIGNED_WRAP = 4, TRAIT_NO_UNSIGNED_WRAP = 8 };

/* A construct or call that an invocation is in. Invocations with equal stacks of these run together. */
typedef struct Level {
  uint32_t exit;  /* the label that leaves it; 0 for a call */
  uint32_t arm;   /* the label that it was entered by */
  uint32_t ticks; /* how often a level above it was entered or left */
} Level;

typedef struct Frame {
  const Inst *call;
  uint32_t function, block; /* the callee, and the block of the call */
} Frame;

typedef enum State { STATE_NEW, STATE_RUNNING, STATE_GATHERING, STATE_AT_BARRIER, STATE_DONE } State;

typedef struct Invocation {
  uint32_t number, block;
  State state;
  bool discarded;
  const Inst *next;
  Cell *cells; /* shaders do not recurse, so each result and variable has one fixed place */
  Vec(Frame) frames;
  Vec(Level) levels;
} Invocation;

/* Eight bytes of host memory that the shader wrote to. */
typedef struct Granule {
  uint64_t offset;
  uint32_t region;
  uint8_t bytes[8];
  uint16_t tags[8]; /* what kind of scalar each byte was last written as part of; 0 if never */
} Granule;

typedef struct Machine {
  Job *job;
  Arena *arena;
  const Index *index;
  const Inst *entry;
  Trial trial;
  Outcome outcome;
  const Inst *current;

  Slot *slots; /* by instruction number */
  Map decorations;
  Vec(Cell) constants;
  Vec(const Inst *) own_globals;
  uint32_t own_cells, workgroup_cells, local_size[3];
  uint32_t float_liberties[3]; /* FPFastMathMode flags for halves, singles and doubles */
  bool gathers;                /* whether any instruction works across invocations */
  uint32_t keeps_denormals;    /* the sum of the widths at which it must */
  bool has_fast_math_default, poisons_arithmetic, has_descriptor_heaps;
  bool relaxes, watches_indexes; /* whether a strict run has any precision, or any index, to follow */
  Map indexed_accesses, users;
  uint32_t barriers; /* that the workgroup has passed */

  Vec(HostPlace) regions;
  Map region_numbers;
  Vec(Granule) granules;
  Map granule_numbers;
  Cell *workgroup;
  Vec(Cell) spare;
  Vec(Cell *) free_cells;
  uint64_t cells_made;
  Invocation *self;
} Machine;

/* ---- run.c ---- */

/* Ends the run. The reason is a phrase that follows "it". */
PRINTF_LIKE(3, 4) _Noreturn void stop_run(Machine *machine, Ending ending, const char *format, ...);
_Noreturn void stop_unmodelled(Machine *machine);
_Noreturn void stop_malformed(Machine *machine);

static inline void require(Machine *machine, bool well_formed) {
  if (UNLIKELY(!well_formed)) stop_malformed(machine);
}

static inline void spend(Machine *machine, uint64_t steps) {
  machine->outcome.steps += steps;
  if (UNLIKELY(machine->outcome.steps > machine->trial.step_budget))
    stop_run(machine, RUN_OUT_OF_STEPS, "does not end within its budget of steps");
}

static inline Lapse lapse_here(const Machine *machine, const char *phrase) {
  return (Lapse){phrase, index_number(machine->index, machine->current) + 1};
}

static inline uint32_t traits_of_current(const Machine *machine) {
  return machine->slots[index_number(machine->index, machine->current)].traits;
}

/* ---- program.c ---- */

void load_program(Machine *machine);
const Type *type_named(Machine *machine, uint32_t id);
const Type *pointee_of(Machine *machine, const Type *pointer);
/* The first operand of a decoration, 0 if it has none, or ABSENT. The member is ABSENT for the id itself. */
uint32_t decoration_of(const Machine *machine, uint32_t id, uint32_t member, uint32_t decoration);

/* ---- values.c ---- */

_Noreturn void stop_at_operand(Machine *machine, uint32_t id);

static inline Slot *slot_of(const Machine *machine, uint32_t id) {
  return machine->slots + (index_def(machine->index, id) - machine->index->insts);
}

static inline Value value_of(Machine *machine, uint32_t id) {
  const Slot *slot = slot_of(machine, id);
  if (slot->kind == SLOT_OWN && machine->self) return (Value){machine->self->cells + slot->at, slot->type};
  if (slot->kind != SLOT_CONSTANT) stop_at_operand(machine, id);
  return (Value){machine->constants.items + slot->at, slot->type};
}

static inline Value operand(Machine *machine, const Inst *inst, uint32_t at) {
  return value_of(machine, inst_word(inst, at));
}

/* An operand of one cell. */
static inline Cell scalar_operand(Machine *machine, const Inst *inst, uint32_t at) {
  Value value = operand(machine, inst, at);
  require(machine, value.type->cells == 1);
  return *value.cells;
}

static inline const Type *part_type(const Type *type, uint32_t number) {
  return type->members ? type->members[number].type : type->element;
}
Value part_of(Machine *machine, Value whole, uint32_t number);
void copy_cells(Machine *machine, Value to, Value from);
void fill_cells(Machine *machine, Value value, bool undefined);
/* Room for a value until the next call of this. */
Cell *spare_cells(Machine *machine, uint32_t count);
void read_numbers(Machine *machine, Value value, EvalValue *numbers);
void write_numbers(Machine *machine, Value value, const EvalValue *numbers);
/* One operation on operands of the result's type. */
EvalValue combine_numbers(Machine *machine, uint32_t operation, const EvalValue *a, const EvalValue *b);
/* Runs an instruction that only computes a value, and returns whether it was one. */
bool run_computation(Machine *machine, const Inst *inst);

/* ---- hazards.c, precision.c, divergence.c: what a strict run follows ---- */

typedef struct Computation {
  uint32_t operation, count;
  const Cell *cells[4];
  EvalValue operands[4], result;
} Computation;

/* Gives the result, which has just been written, the marks that it has earned. */
void mark_computed(Machine *machine, const Computation *computation, Value result);
void mark_lanes(Value value, uint32_t lanes, uint32_t mark);
void misbehave(Machine *machine, const char *phrase);
void freeze_value(Machine *machine, Value value);
/* Marks all of the value, or else just the members that are relaxed. */
void relax_value(Machine *machine, Value value, bool is_relaxed);
void relax_result(Machine *machine, const Inst *inst);
/* Before the instruction runs. */
void watch_indexes(Machine *machine, const Inst *inst);
void vouch_for_stored(Machine *machine, uint32_t id, Value stored);

/* ---- order.c ---- */

/* The size is in the units of the pointer's region. */
void watch_order(Machine *machine, Cell pointer, uint32_t size, bool writes);

/* ---- loose.c ---- */

void loosen_result(Machine *machine, uint32_t operation, const EvalValue *operands, uint32_t count, EvalOutcome outcome,
                   EvalValue *result);

/* ---- memory.c ---- */

uint32_t region_at(Machine *machine, HostPlace place);
void load_cells(Machine *machine, Cell pointer, Value to);
void store_cells(Machine *machine, Cell pointer, Value from);
Value variable_contents(Machine *machine, const Inst *variable);
void initialize_variable(Machine *machine, const Inst *variable);
bool is_atomic_opcode(uint32_t opcode);
/* These run an instruction of their kind, and return whether it was one. */
bool access_memory(Machine *machine, const Inst *inst);
bool access_image(Machine *machine, const Inst *inst);

/* ---- host.c ---- */

Scalar host_read(Machine *machine, uint32_t region, uint64_t offset, uint32_t kind, uint32_t width);
void host_write(Machine *machine, uint32_t region, uint64_t offset, Scalar value);
void observe_host_memory(Machine *machine);

/* ---- interface.c ---- */

void seed_inputs(Machine *machine);
void observe_outputs(Machine *machine);
void interpolate_input(Machine *machine, const Inst *inst);

/* ---- step.c ---- */

void enter_function(Machine *machine, uint32_t function, const Inst *call);
/* Runs machine->self until it ends or has to wait for others. */
void run_alone(Machine *machine);

/* ---- group.c, image.c ---- */

/* The invocations of a subgroup that reached an instruction together. */
typedef struct Tangle {
  Invocation *subgroup;
  uint32_t lanes;
} Tangle;

bool needs_gathering(const Inst *inst);
void run_together(Machine *machine, Tangle tangle, const Inst *inst);
Value lane_value(Machine *machine, Tangle tangle, uint32_t lane, uint32_t id);
/* Along x or y, for machine->self; undefined unless its whole quad is there. The value is first divided by its
 * component `divisor`, unless that is ABSENT. */
EvalValue quad_derivative(Machine *machine, Tangle tangle, uint32_t id, uint32_t divisor, bool along_y, bool fine);
bool samples_with_derivatives(uint32_t opcode);
bool reads_sampled_image(uint32_t opcode);
/* Any instruction that samples, fetches, gathers or asks for a level of detail. */
void sample_image(Machine *machine, Tangle tangle, const Inst *inst);

#endif
