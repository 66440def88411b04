/* Finds the locations and built-ins that one stage reads, and drops the previous stage's stores to all others.
 *
 * Needs: entry points of one stage.
 * A pointer is followed down constant indexes, and any use of it but a store makes all that it then reaches live. So
 * does a reader that no instruction shows. A store goes only if nothing that it reaches is live. */
#include "transform/interface/stage_variables.h"

/* The built-ins that an earlier stage need not write if the next does not read them. */
static const uint32_t optional_built_ins[] = {BuiltInPointSize, BuiltInClipDistance, BuiltInCullDistance};

/* Slots number the locations, then those built-ins, then one that stands for all else and is always live. */
enum { FIRST_BUILT_IN = LOCATION_LIMIT, OTHER = FIRST_BUILT_IN + COUNT_OF(optional_built_ins), SLOT_COUNT };

typedef struct Slots {
  uint32_t first, count;
} Slots;

/* What a pointer reaches: the slots of one member, or those of all members. */
typedef struct Reach {
  Ref pointer;
  Ref type; /* 0 once further indexes tell no more */
  bool lacks_vertex, is_whole_block;
  Slots slots;
} Reach;

typedef struct Store {
  Ref inst;
  const Slots *ranges;
  uint32_t count;
} Store;

typedef struct Liveness {
  Ir *ir;
  int32_t stage;
  bool modes_read_all;
  bool *is_live;
  Uses uses;
  Map sizes;
  Vec(Store) stores;
} Liveness;

static Slots built_in_slot(uint32_t built_in) {
  uint32_t at = 0;
  while (at < COUNT_OF(optional_built_ins) && optional_built_ins[at] != built_in) at++;
  return (Slots){FIRST_BUILT_IN + at, 1};
}

static Slots location_slots(Liveness *liveness, Ref variable, uint64_t location, Ref type) {
  uint32_t count = locations_of(liveness->ir, &liveness->sizes, type);
  if (location + count >= LOCATION_LIMIT)
    refuse_to(liveness->ir, "find the locations of", variable, "they are not known, or pass the limit of 4,095");
  return (Slots){(uint32_t)location, count};
}

static Slots variable_slots(Liveness *liveness, Ref variable, Ref type) {
  Ir *ir = liveness->ir;
  uint32_t value;
  if (ir_decoration_value(ir, variable, DecorationBuiltIn, &value)) return built_in_slot(value);
  if (ir_decoration_value(ir, variable, DecorationLocation, &value))
    return location_slots(liveness, variable, value, type);
  Ref first = ir_find_decoration(ir, innermost_element(ir, type), 0, DecorationLocation);
  return first ? location_slots(liveness, variable, ir_attribute_value(ir, first), type) : (Slots){OTHER, 1};
}

/* A member without a decoration follows the one before it. */
static Slots *member_slots(Liveness *liveness, Ref variable, Ref block, uint32_t next) {
  Ir *ir = liveness->ir;
  uint32_t count = ir_arg_count(ir, block);
  Slots *members = arena_zeroed_array(ir->scratch, Slots, count);
  ir_each_attribute (ir, each, block) {
    uint32_t member = (uint32_t)ir_attribute_member(ir, each), value = ir_attribute_value(ir, each);
    if (member >= count) continue;
    if (ir_attribute_decoration(ir, each) == DecorationBuiltIn) members[member] = built_in_slot(value);
    if (ir_attribute_decoration(ir, each) == DecorationLocation)
      members[member] = location_slots(liveness, variable, value, ir_arg(ir, block, member));
  }
  for (uint32_t i = 0; i < count; i++) {
    if (!members[i].count)
      members[i] =
          next < LOCATION_LIMIT ? location_slots(liveness, variable, next, ir_arg(ir, block, i)) : (Slots){OTHER, 1};
    next = members[i].first + members[i].count;
  }
  return members;
}

static Reach narrow(Liveness *liveness, Reach reach, const Slots *members, Ref index) {
  Ir *ir = liveness->ir;
  uint64_t part;
  if (reach.lacks_vertex) {
    reach.lacks_vertex = false;
  } else if (!ir_constant_bits(ir, index, &part) || part >= ir_part_count(ir, reach.type) ||
             ir_op(ir, reach.type) == OpTypeVector || (!reach.is_whole_block && reach.slots.first >= LOCATION_LIMIT)) {
    reach.type = 0;
  } else {
    Ref type = ir_part_type(ir, reach.type, (uint32_t)part);
    reach.slots = reach.is_whole_block
                      ? members[part]
                      : (Slots){reach.slots.first + locations_before(ir, &liveness->sizes, reach.type, (uint32_t)part),
                                locations_of(ir, &liveness->sizes, type)};
    reach.type = type;
    reach.is_whole_block = false;
  }
  return reach;
}

/* Collects the stores to a variable. Any other use makes what it reaches live. */
static void survey_variable(Liveness *liveness, Ref variable) {
  Ir *ir = liveness->ir;
  bool is_all_read = liveness->modes_read_all || is_read_from_outside(ir, variable);
  if (!ir_users(&liveness->uses, variable).count && !is_all_read) return;
  Ref type = type_per_vertex(ir, variable, liveness->stage);
  Reach start = {variable, type, type != ir_pointee(ir, variable), ir_op(ir, type) == OpTypeStruct,
                 variable_slots(liveness, variable, type)};
  const Slots *members = start.is_whole_block ? member_slots(liveness, variable, type, start.slots.first) : NULL;
  Vec(Reach) pending = {0};
  vec_push(ir->scratch, pending, start);
  while (pending.count) {
    Reach reach = vec_pop(pending);
    const Slots *ranges = reach.is_whole_block ? members : arena_copy(ir->scratch, &reach.slots, sizeof reach.slots);
    uint32_t count = reach.is_whole_block ? ir_arg_count(ir, type) : 1;
    Span users = ir_users(&liveness->uses, reach.pointer);
    bool is_read = is_all_read;
    for (uint32_t i = 0; i < users.count; i++) {
      Ref user = users.items[i];
      if (extends_pointer(ir, user, reach.pointer)) {
        Reach inner = reach;
        for (uint32_t at = CHAIN_INDEXES; at < ir_arg_count(ir, user); at++)
          inner = narrow(liveness, inner, members, ir_arg(ir, user, at));
        inner.pointer = user;
        vec_push(ir->scratch, pending, inner);
      } else if (ir_op(ir, user) == OpStore && store_value(ir, user) != reach.pointer) {
        vec_push(ir->scratch, liveness->stores, (Store){user, ranges, count});
      } else {
        is_read |= !set_is_non_semantic(ir_set_of(ir, user));
      }
    }
    for (uint32_t i = 0; is_read && i < count; i++) memset(liveness->is_live + ranges[i].first, true, ranges[i].count);
  }
}

static Liveness survey(Ir *ir, uint32_t storage_class) {
  Liveness liveness = {ir, sole_stage(ir), ir_modes_use_interfaces(ir),
                       arena_zeroed_array(ir->scratch, bool, SLOT_COUNT), ir_find_uses(ir, ir->scratch)};
  liveness.is_live[OTHER] = true;
  ir_each (ir, global, ir->globals) {
    if (ir_op(ir, global) == OpUntypedVariableKHR && ir_storage_class(ir, global) == storage_class)
      refuse_to(ir, "find the locations of", global, "it is untyped");
    if (is_variable_of(ir, global, storage_class) && !is_captured(ir, global)) survey_variable(&liveness, global);
  }
  return liveness;
}

bool report_live_inputs(Ir *ir) {
  int32_t stage = sole_stage(ir);
  if (stage < ExecutionModelTessellationControl || stage > ExecutionModelFragment)
    job_fail(ir->job, SPRY_ERROR_REFUSED, "--analyze-live-input needs one tessellation, geometry or fragment stage");
  Liveness liveness = survey(ir, StorageClassInput);
  Text text = {.arena = ir->scratch};
  for (uint32_t location = 0; location < LOCATION_LIMIT; location++)
    if (liveness.is_live[location]) text_printf(&text, " L%u", location);
  /* Ahead of a fragment shader, the rasterizer reads them all. */
  for (uint32_t i = 0; i < COUNT_OF(optional_built_ins); i++)
    if (liveness.is_live[FIRST_BUILT_IN + i] || stage == ExecutionModelFragment)
      text_printf(&text, " B%u", optional_built_ins[i]);
  job_report(ir->job, SPRY_SEVERITY_NOTE, "live inputs:%s", text_string(&text));
  return false;
}

static void add_listed(const Liveness *liveness, const char *value) {
  for (const char *rest = value; take_blanks(&rest);) {
    char kind = *rest++;
    uint32_t number;
    if ((kind != 'L' && kind != 'B') || !take_decimal(&rest, &number))
      job_fail(liveness->ir->job, SPRY_ERROR_ARGUMENT,
               "--eliminate-dead-output-stores takes a list such as \"L0 L3 B1\", not '%s'", value);
    liveness->is_live[kind == 'B' ? built_in_slot(number).first : number < LOCATION_LIMIT ? number : OTHER] = true;
  }
}

void drop_dead_output_stores(Ir *ir, const char *value) {
  int32_t stage = sole_stage(ir);
  if (stage < ExecutionModelVertex || stage > ExecutionModelGeometry)
    job_fail(ir->job, SPRY_ERROR_REFUSED,
             "--eliminate-dead-output-stores needs one vertex, tessellation or geometry stage");
  Liveness liveness = survey(ir, StorageClassOutput);
  add_listed(&liveness, value);
  vec_each (Store, store, liveness.stores) {
    bool is_live = false;
    for (uint32_t i = 0; i < store->count && !is_live; i++)
      is_live = memchr(liveness.is_live + store->ranges[i].first, true, store->ranges[i].count);
    if (!is_live && !access_is_volatile(ir, store->inst)) ir_remove(ir, store->inst);
  }
}
