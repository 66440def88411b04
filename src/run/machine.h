/* The inside of the interpreter. seams.h has the two ways to drive it: a host, and observers. */
#ifndef SPRY_RUN_MACHINE_H
#define SPRY_RUN_MACHINE_H

#include "base/bits.h"
#include "binary/type_layout.h"
#include "run/run.h"

#define GLSL(name) (OP_GLSL + Glsl##name)
#define ABSENT UINT32_MAX

enum {
  DEFAULT_SUBGROUP_SIZE = 32,
  MAX_SUBGROUP_SIZE = 64,
  MAX_INVOCATIONS = 1024,
  MAX_TYPE_DEPTH = 64,
  MAX_VALUE_CELLS = 1 << 20,
  MAX_RUN_CELLS = 1 << 23
};

/* Every value is a flat run of cells: one for each scalar, pointer, image or sampler in it. */
typedef struct Cell {
  uint64_t bits;   /* a pointer's offset; the region of a sampler, or of a sampled image's */
  uint32_t region; /* of a pointer or an image */
  /* A pointer's matrix stride, which comes from the member that it went through and not from its type. In an undefined
   * cell it is an observer's to use, and travels with the cell. */
  uint16_t note;
  uint8_t marks;
  bool undefined;
} Cell;

/* More marks, of pointers and handles. A pointer that is MARK_RELAXED points to memory that is. */
enum {
  MARK_ROW_MAJOR = 8,
  MARK_INDEXED = 16, /* picked at run time from an array of descriptors or push constants */
  MARK_VOUCHED = 32, /* it was NonUniform when it went into a local variable */
  MARK_READ_ONLY = 64,
  MARK_UNIFORM_BLOCK = 128
};

/* The first two are addressed in cells, and the others in bytes. */
enum { REGION_NULL, REGION_OWN, REGION_WORKGROUP, REGION_PHYSICAL, REGION_FIRST_RESOURCE };

static inline bool is_in_bytes(Cell pointer) { return pointer.region >= REGION_PHYSICAL; }

/* ---- Types and values ---- */

typedef struct Type Type;

typedef struct Member {
  const Type *type;
  uint32_t cell, offset, matrix_stride;
  bool row_major, is_relaxed, is_read_only;
} Member;

struct Type {
  const Inst *inst;
  const TypeLayout *layout;
  uint32_t opcode;
  EvalType numeric; /* no rows unless it is a scalar, vector, matrix or PhysicalStorageBuffer pointer */
  uint32_t cells;   /* ABSENT if values of it cannot be held: it is unsized, too large or not modelled */
  uint32_t length;  /* its number of parts; of a cooperative matrix, those that one invocation holds */
  uint32_t stride, depth;
  uint32_t size, alignment; /* in bytes, as OpenCL C lays it out */
  const Type *element;
  const Member *members;
  bool is_resource; /* a block, a handle, or an array of descriptors */
  bool holds_handles, has_relaxed_members;
  bool states_layout, lacks_layout; /* somewhere inside; with both, its parts may overlap in bytes */
};

static inline bool is_pointer_type(const Type *type) {
  return type->opcode == OpTypePointer || type->opcode == OpTypeUntypedPointerKHR;
}
static inline bool is_array_of_parts(const Type *type) {
  return type->opcode == OpTypeArray || type->opcode == OpTypeRuntimeArray;
}
static inline const Type *part_type(const Type *type, uint32_t number) {
  return type->members ? type->members[number].type : type->element;
}

typedef struct Value {
  Cell *cells;
  const Type *type;
} Value;

/* What is known of one instruction. */
typedef struct Slot {
  const Type *type; /* the type that it declares, or that of its value */
  uint32_t at;
  uint8_t kind, traits;
  /* The rest belongs to quick.c; but the first operand of a variable is 1 + its position. */
  uint8_t form, count;
  uint32_t operands[3];
  uint16_t operation;
  uint8_t widths[3], steps[3];
} Slot;

enum { SLOT_NONE, SLOT_TYPE, SLOT_CONSTANT, SLOT_OWN };
enum {
  TRAIT_RELAXED = 1,
  TRAIT_NON_UNIFORM = 2,
  TRAIT_NO_SIGNED_WRAP = 4,
  TRAIT_NO_UNSIGNED_WRAP = 8,
  TRAIT_DIRECTS_CONVERSION = 16 /* by a rounding mode, or saturation */
};

/* A variable that is modelled, or an argument of a kernel. */
typedef struct Variable {
  const Inst *inst;
  const Type *type;
  Cell pointer;
  uint32_t storage;
} Variable;

/* ---- Invocations ---- */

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

typedef enum State { STATE_NEW, STATE_RUNNING, STATE_YIELDED, STATE_GATHERING, STATE_AT_BARRIER, STATE_DONE } State;

typedef struct Invocation {
  uint32_t number, block; /* the number is within its batch */
  State state;
  bool discarded;
  uint32_t acts, atomics, vertices; /* how many it has done, or emitted */
  const Inst *next;
  Cell *cells; /* shaders do not recurse, so each result and variable has one fixed place */
  Vec(Frame) frames;
  Vec(Level) levels;
} Invocation;

/* The invocations of a subgroup that reached an instruction together. */
typedef struct Tangle {
  Invocation *subgroup;
  uint64_t lanes;
} Tangle;

/* What is run. A batch is the invocations that are alive at once: a workgroup, a patch, a quad or a few vertices. */
typedef struct Launch {
  uint32_t subgroup_size, local_size[3];
  uint32_t groups[3], group[3];      /* for rays and fragments, all there are and the first of the batch */
  uint32_t batch, batch_size, count; /* the last batch may have fewer than its size */
  uint32_t total;                    /* the invocations of a whole dispatch */
  bool has_square_quads;
} Launch;

/* ---- Memory that is addressed in bytes ---- */

/* Bytes that the host holds in one piece. */
typedef struct Window {
  uint8_t *bytes;
  uint64_t start, size;
  uint64_t *written, *undefined; /* a bit for each byte, once there is one */
  struct Window *next;
} Window;

enum {
  HELD_BY_INVOCATION = 1,
  HELD_BY_BATCH = 2,
  HELD_UNSEEN = 4 /* the host neither fills nor reads it */
};

/* A buffer, an image, a sampler, or a variable that may be seen as bytes. Outside any window it holds what was written,
 * and otherwise a function of the seed. */
typedef struct Region {
  HostPlace place;
  uint64_t size;     /* UINT64_MAX until it is known */
  uint32_t variable; /* 1 + the position of the first that is bound to it */
  uint32_t holding;
  bool was_written, was_read_as_uniform;
  Window *windows;
  struct Texture *texture;
  const struct Sampler *sampler;
} Region;

/* Eight bytes of a region that were written. */
typedef struct Granule {
  uint64_t offset;
  uint32_t region, owner, batch;
  uint8_t bytes[8];
  uint16_t tags[8]; /* what kind of scalar each byte was last written as part of; 0 if never */
} Granule;

/* ---- The machine ---- */

typedef struct Machine {
  Job *job;
  Arena *arena;
  const Index *index;
  const Inst *entry;
  Trial trial;
  struct Host *host;
  struct Observer *observers;
  Launch launch;
  Outcome outcome;
  const Inst *current;
  Invocation *invocations, *self;

  Slot *slots; /* by instruction number */
  Decorations decorations;
  TypeLayouts *layouts;
  Vec(Cell) constants;
  Vec(Variable) variables;
  Words own_globals, batch_globals; /* positions in the variables */
  uint32_t own_cells, workgroup_cells;
  uint32_t address_width;      /* of a kernel's pointers; 0 in a shader */
  uint32_t float_liberties[4]; /* FPFastMathMode flags for halves, singles, doubles and all others */
  uint32_t keeps_denormals;    /* the sum of the widths at which it must */
  bool gathers;                /* whether it matters which invocations run together */
  bool has_fast_math_default, poisons_arithmetic, has_descriptor_heaps;
  bool relaxes, watches_indexes; /* whether there is any precision, or any index, to follow */

  Vec(Region) regions;
  Vec(Granule) granules;
  Map region_numbers, granule_numbers, indexed_accesses;
  Cell *workgroup;
  Vec(Cell) spare;
  Vec(Cell *) free_cells;
  uint64_t cells_made;
} Machine;

static inline uint32_t stage_of(const Machine *machine) { return machine->entry->words[1]; }
static inline bool stage_is_mesh(uint32_t model) {
  return model == ExecutionModelMeshEXT || model == ExecutionModelMeshNV;
}
static inline bool stage_traces_rays(uint32_t model) {
  return model >= ExecutionModelRayGenerationKHR && model <= ExecutionModelCallableKHR;
}
static inline bool stage_has_workgroups(uint32_t model) {
  return model == ExecutionModelGLCompute || model == ExecutionModelKernel || model == ExecutionModelTaskEXT ||
         model == ExecutionModelTaskNV || stage_is_mesh(model);
}
/* Whether the invocations of a batch write one set of outputs. */
static inline bool stage_shares_outputs(uint32_t model) {
  return model == ExecutionModelTessellationControl || stage_has_workgroups(model);
}

/* Among all the invocations of a dispatch, in the order in which they are launched. */
static inline uint32_t serial_of(const Machine *machine, const Invocation *invocation) {
  return machine->launch.batch * machine->launch.batch_size + invocation->number;
}
static inline uint32_t lane_of(const Machine *machine) {
  return machine->self->number & (machine->launch.subgroup_size - 1);
}
static inline Region *region_of(const Machine *machine, Cell pointer) {
  return &machine->regions.items[pointer.region];
}

/* ---- schedule.c ---- */

/* Ends the run. The reason is a phrase that follows "it". */
PRINTF_LIKE(3, 4) _Noreturn void stop_run(Machine *machine, Ending ending, const char *format, ...);
_Noreturn void stop_unmodelled(Machine *machine);
_Noreturn void stop_malformed(Machine *machine);
/* Ends the run, unless the host raises its budget. */
COLD void run_out_of_steps(Machine *machine);
/* The invocations in a workgroup or patch, or of one primitive in a geometry shader. */
uint32_t local_invocations(Machine *machine);
void run_batch(Machine *machine);
/* Negative if the first is behind the second, so that it may yet catch up with it. */
int compare_progress(const Invocation *a, const Invocation *b);

static inline void require(Machine *machine, bool well_formed) {
  if (UNLIKELY(!well_formed)) stop_malformed(machine);
}

static inline void spend(Machine *machine, uint64_t steps) {
  machine->outcome.steps += steps;
  if (UNLIKELY(machine->outcome.steps > machine->trial.step_budget)) run_out_of_steps(machine);
}

static inline Lapse lapse_here(const Machine *machine, const char *phrase) {
  return (Lapse){phrase, index_number(machine->index, machine->current) + 1};
}

/* ---- program.c, types.c, variables.c ---- */

/* The host, the trial and the subgroup size must be set. */
void load_program(Machine *machine);
/* The first operand of a decoration, 0 if it has none, or ABSENT. The member is ABSENT for the id itself. */
uint32_t decoration_of(const Machine *machine, uint32_t id, uint32_t member, uint32_t decoration);
static inline bool is_decorated(const Machine *machine, uint32_t id, uint32_t decoration) {
  return decoration_of(machine, id, ABSENT, decoration) != ABSENT;
}
uint32_t claim_cells(Machine *machine, uint32_t *used, uint32_t count);
Value new_constant(Machine *machine, const Inst *inst, const Type *type);

void declare_type(Machine *machine, const Inst *inst);
const Type *type_named(Machine *machine, uint32_t id);
const Type *pointee_of(Machine *machine, const Type *pointer);

void declare_variable(Machine *machine, const Inst *inst, const Type *pointer_type);
void declare_arguments(Machine *machine);
/* The pointer or value that a parameter of a kernel gets. */
void pass_argument(Machine *machine, const Inst *parameter);
void initialize_variable(Machine *machine, const Inst *variable);
Value variable_contents(Machine *machine, const Inst *variable);
/* NULL if the id is no variable, or one that is not modelled. */
const Variable *variable_named(const Machine *machine, uint32_t id);

/* ---- values.c, conversions.c ---- */

_Noreturn void stop_at_operand(Machine *machine, uint32_t id);

static inline Slot *slot_of(const Machine *machine, uint32_t id) {
  return machine->slots + index_place(machine->index, id) - 1;
}
static inline Slot *slot_for(const Machine *machine, const Inst *inst) {
  return machine->slots + (inst - machine->index->insts);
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

/* An operand that says what the instruction does, so that the run cannot go on without it. */
uint64_t deciding_operand(Machine *machine, const Inst *inst, uint32_t at);

static inline void copy_cells(Machine *machine, Value to, Value from) {
  require(machine, to.type->cells == from.type->cells);
  if (to.type->cells == 1) {
    *to.cells = *from.cells;
    return;
  }
  spend(machine, to.type->cells / 16);
  memmove(to.cells, from.cells, to.type->cells * sizeof(Cell));
}

Value part_of(Machine *machine, Value whole, uint32_t number);
void fill_cells(Machine *machine, Value value, bool undefined);
/* Sets a result of one cell. */
void set_result(Machine *machine, const Inst *inst, Cell cell);
/* Room for a value until the next call of this. */
Cell *spare_cells(Machine *machine, uint32_t count);
void read_numbers(Machine *machine, Value value, EvalValue *numbers);
void write_numbers(Machine *machine, Value value, const EvalValue *numbers);
/* One operation on operands of the result's type. */
EvalValue combine_numbers(Machine *machine, uint32_t operation, const EvalValue *a, const EvalValue *b);

typedef struct Computation {
  uint32_t operation, count;
  const Cell *cells[4];
  EvalValue operands[4], result;
} Computation;

/* Evaluates the operation into the result, with all that the trial asks for. */
void compute_into(Machine *machine, uint32_t operation, const Value *operands, uint32_t count, Value result);
/* Runs an instruction that only computes a value, and returns whether it was one. */
bool run_computation(Machine *machine, const Inst *inst);
/* Corrects a conversion that has a rounding mode, or saturates. */
void direct_conversion(Machine *machine, Computation *computation);

/* ---- hazards.c, precision.c, divergence.c, loose.c: what a strict or a loose run follows ---- */

/* Gives the result, which has just been written, the marks that it has earned. */
void mark_computed(Machine *machine, const Computation *computation, Value result);
/* What is wrong when the operation gives an undefined result on defined operands, as a phrase; or NULL. */
const char *hazard_phrase(uint32_t operation);
void misbehave(Machine *machine, const char *phrase);
void freeze_value(Machine *machine, Value value);
/* Marks all of the value, or else just the members that are relaxed. */
void relax_value(Machine *machine, Value value, bool is_relaxed);
void relax_result(Machine *machine, const Inst *inst);
/* Before the instruction runs. */
void watch_indexes(Machine *machine, const Inst *inst);
void vouch_for_stored(Machine *machine, uint32_t id, Value stored);
void loosen_result(Machine *machine, uint32_t operation, const EvalValue *operands, uint32_t count, EvalOutcome outcome,
                   EvalValue *result);

/* ---- pointers.c, memory.c, atomics.c ---- */

Cell pointer_to_part(Machine *machine, Cell pointer, const Type *type, uint32_t number);
/* In the units of the pointer's region. */
uint64_t stride_of_parts(const Type *type, Cell pointer);
uint64_t pointer_stride(Machine *machine, const Type *pointer_type, const Type *pointee, Cell pointer);
/* Between a pointer and the integer that stands for it in memory. */
uint64_t address_of(const Machine *machine, Cell pointer);
Cell pointer_at(const Machine *machine, uint64_t address);
/* The bits that a scalar or pointer takes in bytes. */
uint32_t stored_width(const Machine *machine, const Type *scalar);
Value pointed_at(Machine *machine, Cell pointer, const Type *type);
void load_cells(Machine *machine, Cell pointer, Value to);
/* With no invocation running, it is the host that stores. */
void store_cells(Machine *machine, Cell pointer, Value from);
/* For accesses to bytes that no type of the module describes. It has no instruction. */
Type integer_type_of_width(uint32_t width);
/* The buffer or image whose descriptor lies at a place in a heap. */
uint32_t heap_region(Machine *machine, Cell slot, uint32_t space);
bool is_atomic_opcode(uint32_t opcode);
/* These run an instruction of their kind, and return whether it was one. */
bool access_memory(Machine *machine, const Inst *inst);
bool compute_pointer(Machine *machine, const Inst *inst);
bool access_atomically(Machine *machine, const Inst *inst);

/* ---- storage.c ---- */

uint32_t region_at(Machine *machine, HostPlace place);
/* Each takes bytes that lie within the region. */
Scalar read_bytes(Machine *machine, Cell pointer, uint32_t kind, uint32_t width);
void write_bytes(Machine *machine, Cell pointer, Scalar value);
/* NULL unless one holds all of those bytes. */
Window *window_at(const Region *region, uint64_t offset, uint32_t size);
void note_window_write(Machine *machine, Window *window, uint64_t at, uint32_t size, bool undefined);

typedef struct Written {
  uint32_t region, owner;
  uint64_t offset;
  Scalar value;
} Written;

/* Visits each scalar that a shader left for the host outside any window. */
void visit_written(Machine *machine, void (*visit)(Machine *machine, const Written *written));

/* ---- interface.c, built_ins.c ---- */

void seed_inputs(Machine *machine);
/* Adds the outputs of machine->self, of its batch, or of the vertex that it emits, to the outcome. */
void observe_outputs(Machine *machine);
/* The variable at a word of the entry point if it is of that storage class, else NULL. */
const Variable *interface_variable(const Machine *machine, uint32_t at, uint32_t storage);
static inline uint32_t first_interface_at(const Machine *machine) {
  return 3 + string_word_count(inst_string(machine->entry, 3));
}
void interpolate_input(Machine *machine, const Inst *inst);
/* Whether it speaks of workgroups in a stage that has none, which only a client's rules forbid. */
bool lacks_built_in(const Machine *machine, uint32_t built_in);
/* Gives a component of a built-in that the launch decides, and returns whether it is one. */
bool launched_built_in(const Machine *machine, uint32_t built_in, uint32_t element, uint64_t *bits);
/* An invocation's LocalInvocationId. */
uint32_t local_position(const Machine *machine, uint32_t number, uint32_t axis);

/* ---- step.c, quick.c ---- */

void enter_function(Machine *machine, uint32_t function, const Inst *call);
/* Runs machine->self until it ends or has to wait for others. */
void run_alone(Machine *machine);
/* Marks the instruction's result, and shows it to the observers. */
void complete_step(Machine *machine, const Inst *inst);
bool has_no_effect(const Inst *inst);
/* Gives an instruction that has just run a quick form, if it has one. */
void quicken(Machine *machine, const Inst *inst);
/* Runs machine->self up to an instruction that has no quick form, or that needs the general one this time. */
void run_quickly(Machine *machine);

/* ---- group.c, cooperative.c, image.c, stages.c, opencl.c ---- */

bool needs_gathering(const Inst *inst);
void run_together(Machine *machine, Tangle tangle, const Inst *inst);
Value lane_value(Machine *machine, Tangle tangle, uint32_t lane, uint32_t id);
/* Along x or y, for machine->self; undefined unless its whole quad is there. The value is first divided by its
 * component `divisor`, unless that is ABSENT. */
EvalValue quad_derivative(Machine *machine, Tangle tangle, uint32_t id, uint32_t divisor, bool along_y, bool fine);
bool is_cooperative(uint32_t opcode);
void cooperate(Machine *machine, Tangle tangle, const Inst *inst);
/* Any instruction that samples, fetches, gathers or asks for a level of detail. */
void sample_image(Machine *machine, Tangle tangle, const Inst *inst);
bool samples_with_derivatives(uint32_t opcode);
/* The same for the same binding in any module. */
uint64_t handle_identity(const Machine *machine, Cell handle);
bool access_image(Machine *machine, const Inst *inst);
enum { RAY_QUERY_CELLS = 12 };
bool run_stage_instruction(Machine *machine, const Inst *inst);
bool run_opencl_instruction(Machine *machine, const Inst *inst);

#endif
