/* What the files of a dispatch share. The dispatcher is the machine's host; --check, --trace and --show-inputs are
 * observers. */
#ifndef SPRY_RUN_DISPATCH_DISPATCHER_H
#define SPRY_RUN_DISPATCH_DISPATCHER_H

#include "run/dispatch/dispatch.h"
#include "run/seams.h"
#include "run/texture.h"
#include "text/places.h"

enum { MAX_GIVEN_BYTES = 1 << 30 };

/* Which invocation, pixel or vertex, along each axis. */
typedef struct Position {
  uint32_t at[3];
} Position;

/* The part of a variable that a setting names. */
typedef struct Target {
  const SprySetting *setting;
  const Variable *variable; /* NULL for an address, and for whether a fragment was discarded */
  const Type *type;         /* NULL where the module states none */
  Cell pointer;
  bool is_whole, is_discard;
  bool has_position, has_texel;
  Position position, texel;
} Target;

/* Values for the scalars of a target, in order. One that is undefined stands for "any". */
typedef struct GivenValues {
  Cell *cells;
  uint32_t count;
} GivenValues;

/* A setting with its target and values. Of the variables of a stage, each invocation, vertex or batch has a copy. */
typedef struct BoundSetting {
  Target target;
  GivenValues values; /* for one copy, or for each in turn */
  double tolerance;
  uint32_t met, mismatches; /* the copies that an expectation has been held against, and the scalars that differed */
  Vec(uint8_t) saved;
} BoundSetting;

typedef struct Dispatcher {
  Host host;
  Machine machine;
  Job *job;
  const DispatchRequest *request;
  Vec(const SprySetting) settings;
  uint32_t extent[3], batches; /* the extent counts workgroups, rays, pixels, vertices or primitives */
  uint64_t step_limit, past_steps, reported_steps;
  bool draws, shows_outputs, has_failed;
  uint32_t errors;
  uint32_t vertices; /* that a geometry shader has emitted */

  Map names; /* from an id and a member to the place of its OpName or OpMemberName */
  const Names *friendly_names;
  PlaceFinder places;
  Text name, type, text; /* of the event that is being made */

  uint64_t *used_settings; /* those that named a specialization constant */
  Vec(BoundSetting) inputs, outputs, memory_results;
  Vec(Written) written;
  struct Checker *checker;
  bool shows_inputs;
  uint32_t traced; /* 1 + the serial number of an invocation; the others then print nothing */
} Dispatcher;

static inline Dispatcher *dispatcher_of(const Machine *machine) { return (Dispatcher *)machine->host; }

/* ---- dispatch.c ---- */

/* Its NULL strings become "". */
void send_event(Dispatcher *dispatcher, SpryEvent event);
/* Loads without any observer's knowing, and free of charge. */
void peek_cells(Machine *machine, Cell pointer, Value to);
/* A global invocation, a pixel, or else just the serial number. */
Position position_of(const Dispatcher *dispatcher, uint32_t serial);
static inline bool same_position(Position a, Position b) { return !memcmp(&a, &b, sizeof a); }
/* The last setting of a kind, or NULL. */
const SprySetting *setting_of_kind(const Dispatcher *dispatcher, SprySettingKind kind);

/* ---- settings.c: each fails the job on what it cannot read ---- */

/* A word of a setting's text. Commas and white space lie between them. */
typedef struct SettingWord {
  const char *start;
  uint32_t length;
} SettingWord;

PRINTF_LIKE(3, 4)
_Noreturn void refuse_setting(Dispatcher *dispatcher, const SprySetting *setting, const char *format, ...);
/* Returns false at the end. */
bool next_setting_word(const char **text, SettingWord *word);
uint32_t count_setting_words(const SprySetting *setting);
/* Returns false, and stays where it is, unless a number of 64 bits starts there. */
bool take_natural(const char **text, uint64_t *number);
/* Up to three numbers with commas or an x between them; the others keep their values. Returns how many, or 0. */
uint32_t take_extent(const char **text, uint32_t extent[3]);
/* The whole text. */
uint64_t natural_setting(Dispatcher *dispatcher, const SprySetting *setting, uint64_t least, uint64_t most);
uint32_t extent_setting(Dispatcher *dispatcher, const SprySetting *setting, uint32_t extent[3]);
double real_in_setting(Dispatcher *dispatcher, const SprySetting *setting, SettingWord word);
Cell scalar_in_setting(Dispatcher *dispatcher, const SprySetting *setting, SettingWord word, const Type *scalar);
/* The image is an OpTypeImage. The texture gets no bytes yet. */
Texture *texture_setting(Dispatcher *dispatcher, const SprySetting *setting, const Inst *image);
Sampler *sampler_setting(Dispatcher *dispatcher, const SprySetting *setting);

/* ---- naming.c ---- */

void read_names(Dispatcher *dispatcher);
/* "" if the module gives none. The member is ABSENT for the id itself. */
const char *given_name_of(const Dispatcher *dispatcher, uint32_t id, uint32_t member);
/* A member's own name, or that of its built-in. */
const char *member_name_of(const Dispatcher *dispatcher, const Type *type, uint32_t member);
/* Such as 0:2, in:1 or push; or nothing, if it has no such name. */
void name_binding(Text *text, const Dispatcher *dispatcher, const Variable *variable);
/* Nothing for a block whose members go by their own names. */
void name_variable(Text *text, const Dispatcher *dispatcher, const Variable *variable);
void name_part(Text *text, const Dispatcher *dispatcher, const Type *type, uint32_t number);
void name_texel(Text *text, const Texture *texture, uint64_t number);

/* Such as "@10,4". */
typedef struct PositionSuffix {
  char text[64];
} PositionSuffix;

PositionSuffix position_suffix(const Dispatcher *dispatcher, Position position);
const Variable *variable_around(const Machine *machine, Cell pointer);

/* A scalar, vector or matrix, or whatever was asked for. */
typedef struct NamedPart {
  Cell pointer;
  const Type *type; /* NULL if the bytes are part of nothing that the module declares */
} NamedPart;

/* Names the part of that type that the pointer leads to; with no type, the scalar, vector or matrix around it. */
NamedPart name_pointee(Text *text, Dispatcher *dispatcher, Cell pointer, const Type *type);

/* The same, going on from a part that has been named. */
NamedPart name_part_within(Text *text, Dispatcher *dispatcher, NamedPart part, Cell pointer, const Type *type);

/* ---- targets.c ---- */

/* Of two stage variables with one name, the one of the preferred storage class is taken. */
Target find_target(Dispatcher *dispatcher, const SprySetting *setting, uint32_t preferred);
/* Whether each invocation, vertex or batch has its own. */
bool target_is_of_stage(const Dispatcher *dispatcher, const Target *target);
/* How many scalars it has without any runtime array, and how many each element of that adds. */
uint64_t fixed_scalars(const Type *type, uint64_t *per_element);
/* The runtime array that the target is or ends in; with a NULL type if there is none. */
NamedPart trailing_array(Machine *machine, const Target *target);

typedef void ScalarVisitor(Machine *machine, void *context, Cell pointer, const Type *scalar);

/* Visits the first `count` scalars. */
void visit_scalars(Machine *machine, Cell pointer, const Type *type, uint64_t count, ScalarVisitor *visit,
                   void *context);
/* The setting's words, checked against the target; a single one is repeated to fill it. */
GivenValues values_for_target(Dispatcher *dispatcher, const Target *target);
/* The texels that a target names: one, or the first level. */
uint64_t texels_of_target(Dispatcher *dispatcher, const Target *target, uint64_t *first);

void require_within_buffer(Dispatcher *dispatcher, const Target *target, uint64_t scalars);

/* One value for all channels, one for each channel, or one for each channel of each texel. */
typedef struct TexelValues {
  double *values;
  bool *is_any;
  uint32_t count;
} TexelValues;

TexelValues values_for_texels(Dispatcher *dispatcher, const Target *target, uint64_t texels);

/* ---- formatting.c, printf.c ---- */

void format_real(Text *text, double value, uint32_t width);
void format_scalar(Text *text, Cell cell, const Type *scalar);
/* As printf's %e, %f or %g would, without the sign. */
void format_magnitude(Text *text, double value, char conversion, uint32_t precision);
/* Sends an event for each scalar, vector and matrix in the value, under dispatcher->name and then the suffix. */
void show_value(Dispatcher *dispatcher, SpryEventKind kind, Value value, const char *suffix);
void show_texel(Dispatcher *dispatcher, SpryEventKind kind, uint32_t region, uint64_t number);
void print_formatted(Machine *machine, uint32_t format_at);

/* ---- inputs.c, results.c, expect.c, saving.c ---- */

void specialize_as_set(Machine *machine, const Inst *constant, uint32_t spec_id, Value value);
void bind_inputs(Dispatcher *dispatcher);
void supply_inputs(Machine *machine);
/* One copy of a stage target has its scalars packed, a bool in four bytes. */
uint32_t packed_bytes(Machine *machine, const Type *type);
void add_stage_output(Dispatcher *dispatcher, Target target, double tolerance);
void prepare_results(Dispatcher *dispatcher);
void collect_results(Machine *machine);
void show_act(Machine *machine, uint32_t part, Value value);
void finish_results(Dispatcher *dispatcher);
void expect_of_copy(Dispatcher *dispatcher, BoundSetting *expectation, uint32_t number, Position position, Value value);
void finish_expectation(Dispatcher *dispatcher, BoundSetting *expectation);
void expect_of_memory(Dispatcher *dispatcher, BoundSetting *expectation);
void prepare_saving(Dispatcher *dispatcher, BoundSetting *output);
void save_copy(Dispatcher *dispatcher, BoundSetting *output, uint32_t number, Value value);
void send_saved_copies(Dispatcher *dispatcher, BoundSetting *output);
void save_memory(Dispatcher *dispatcher, BoundSetting *result);

/* ---- reports.c ---- */

/* Returns whether there is room for another error, and counts it. */
bool begin_error(Dispatcher *dispatcher);
/* The message may be changed until the next one. The instruction may be NULL. */
PRINTF_LIKE(4, 5)
SpryMessage *report_at(Dispatcher *dispatcher, SprySeverity severity, const Inst *inst, const char *format, ...);
/* Such as "invocation 3,1"; in the job's arena. */
const char *invocation_name(Dispatcher *dispatcher, uint32_t serial);

/* ---- The observers ---- */

void watch_inputs(Dispatcher *dispatcher);
void start_trace(Dispatcher *dispatcher, const SprySetting *setting);
void start_check(Dispatcher *dispatcher);
/* When the output variables are ready. */
void check_outputs(struct Checker *checker, Machine *machine);

#endif
