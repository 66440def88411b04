/* What variables and their parts are called. targets.c reads the same names back. */
#include "run/dispatch/dispatcher.h"
#include "text/number.h"

void read_names(Dispatcher *dispatcher) {
  const Index *index = dispatcher->machine.index;
  for (const Inst *inst = index->insts; inst < index->insts + index->inst_count; inst++) {
    if (inst->opcode != OpName && inst->opcode != OpMemberName) continue;
    map_put(dispatcher->machine.arena, &dispatcher->names,
            map_key(inst->words[1], inst->opcode == OpName ? ABSENT : inst->words[2]), index_number(index, inst) + 1);
  }
  /* A variable's name in the debug information is the one in the source. */
  for (const Inst *inst = index->insts; inst < index->insts + index->inst_count; inst++) {
    if (!inst_is_debug(inst, ShaderDebugDeclare) || inst->word_count > 8) continue;
    uint32_t string = inst_word(index_def(index, inst_word(inst, 5)), 5);
    if (index_def(index, string)->opcode == OpString)
      map_put(dispatcher->machine.arena, &dispatcher->names, map_key(inst_word(inst, 6), ABSENT),
              index_place(index, string));
  }
}

const char *given_name_of(const Dispatcher *dispatcher, uint32_t id, uint32_t member) {
  uint32_t place = map_get(&dispatcher->names, map_key(id, member));
  return place ? inst_string(&dispatcher->machine.index->insts[place - 1], member == ABSENT ? 2 : 3) : "";
}

static const char *name_or_built_in(const Dispatcher *dispatcher, uint32_t id, uint32_t member) {
  const char *name = given_name_of(dispatcher, id, member);
  uint32_t built_in = decoration_of(&dispatcher->machine, id, member, DecorationBuiltIn);
  return *name || built_in == ABSENT ? name : grammar_name(KindBuiltIn, built_in);
}

const char *member_name_of(const Dispatcher *dispatcher, const Type *type, uint32_t member) {
  return name_or_built_in(dispatcher, type->inst->id, member);
}

void name_binding(Text *text, const Dispatcher *dispatcher, const Variable *variable) {
  const Machine *machine = &dispatcher->machine;
  HostPlace place = region_of(machine, variable->pointer)->place;
  uint32_t location = decoration_of(machine, variable->inst->id, ABSENT, DecorationLocation);
  if (variable->storage == StorageClassInput || variable->storage == StorageClassOutput) {
    if (location != ABSENT) text_printf(text, "%s:%u", variable->storage == StorageClassInput ? "in" : "out", location);
  } else if (place.space == SPACE_PUSH_CONSTANT) {
    text_add(text, "push");
  } else if ((place.space == SPACE_BUFFER || place.space == SPACE_IMAGE) && place.number != ABSENT) {
    text_printf(text, "%u:%u", place.group, place.number);
  }
}

void name_variable(Text *text, const Dispatcher *dispatcher, const Variable *variable) {
  const Type *type = variable->type;
  uint32_t start = text->count;
  text_add(text, name_or_built_in(dispatcher, variable->inst->id, ABSENT));
  if (text->count > start ||
      (type && type->members && type->is_resource && type->length && *member_name_of(dispatcher, type, 0)))
    return;
  name_binding(text, dispatcher, variable);
  if (text->count == start) text_printf(text, "%%%u", variable->inst->id);
}

/* A struct of one member without a name is just a wrapper, as HLSL puts around a structured buffer. */
void name_part(Text *text, const Dispatcher *dispatcher, const Type *type, uint32_t number) {
  if (type->opcode == OpTypeVector && type->length <= 4 && number < 4) {
    text_printf(text, ".%c", "xyzw"[number]);
  } else if (!type->members) {
    text_printf(text, "[%u]", number);
  } else if (*member_name_of(dispatcher, type, number)) {
    text_printf(text, "%s%s", text->count ? "." : "", member_name_of(dispatcher, type, number));
  } else if (type->length > 1) {
    text_printf(text, ".%u", number);
  }
}

PositionSuffix position_suffix(const Dispatcher *dispatcher, Position position) {
  const Machine *machine = &dispatcher->machine;
  uint32_t axes = 1;
  for (uint32_t axis = 1; axis < 3; axis++)
    if (position.at[axis] ||
        (!stage_is_mesh(stage_of(machine)) && (dispatcher->extent[axis] > 1 || machine->launch.local_size[axis] > 1)))
      axes = axis + 1;
  PositionSuffix suffix = {"@"};
  char *end = suffix.text + 1;
  for (uint32_t axis = 0; axis < axes; axis++) {
    if (axis) *end++ = ',';
    end = number_print_unsigned(end, position.at[axis]);
  }
  *end = '\0';
  return suffix;
}

/* A layer counts as z. */
void name_texel(Text *text, const Texture *texture, uint64_t number) {
  TexelPlace place = texel_place(texture, number);
  text_printf(text, "[%u,%u", (uint32_t)place.at[0], (uint32_t)place.at[1]);
  if (texture->size[2] > 1 || texture->layers > 1) text_printf(text, ",%u", (uint32_t)(place.at[2] + place.layer));
  text_add_char(text, ']');
  if (place.level) text_printf(text, " level %u", (uint32_t)place.level);
  if (texture->samples > 1) text_printf(text, " sample %u", (uint32_t)place.sample);
}

const Variable *variable_around(const Machine *machine, Cell pointer) {
  if (is_in_bytes(pointer)) {
    uint32_t position = region_of(machine, pointer)->variable;
    return position ? &machine->variables.items[position - 1] : NULL;
  }
  vec_each (Variable, variable, machine->variables)
    if (variable->pointer.region == pointer.region && pointer.bits - variable->pointer.bits < variable->type->cells)
      return variable;
  return NULL;
}

/* The element of an array of descriptors is part of the region, and counts through all its dimensions. */
static const Type *name_descriptor(Text *text, const Type *type, uint32_t element) {
  for (; type->is_resource && type->element; type = type->element) {
    uint32_t inner = 1;
    for (const Type *below = type->element; below->is_resource && below->element; below = below->element)
      inner *= below->length;
    text_printf(text, "[%u]", element / MAX(inner, 1));
    element %= MAX(inner, 1);
  }
  return type;
}

static void name_seeded_texel(Text *text, uint64_t offset) {
  uint32_t at[3];
  for (uint32_t axis = 0; axis < 3; axis++)
    at[axis] = (uint32_t)(offset >> (TEXEL_X_SHIFT + axis * TEXEL_AXIS_BITS) & low_bits(TEXEL_AXIS_BITS));
  text_printf(text, "[%u,%u", at[0], at[1]);
  if (at[2]) text_printf(text, ",%u", at[2]);
  text_printf(text, "].%c", "rgba"[offset / TEXEL_COMPONENT_BYTES % 4]);
}

/* ABSENT if the offset lies past every part. */
static uint32_t part_around(const Type *type, Cell start, uint64_t offset) {
  if (!type->members) {
    uint64_t number = offset / MAX(stride_of_parts(type, start), 1);
    return number < type->length ? (uint32_t)number : ABSENT;
  }
  uint32_t found = ABSENT, best = 0;
  for (uint32_t i = 0; i < type->length; i++) {
    uint32_t at = is_in_bytes(start) ? type->members[i].offset : type->members[i].cell;
    if (at > offset || at < best) continue;
    best = at;
    found = i;
  }
  return found;
}

NamedPart name_part_within(Text *text, Dispatcher *dispatcher, NamedPart part, Cell pointer, const Type *type) {
  while (part.type->length && (part.type != type || part.pointer.bits != pointer.bits)) {
    /* The columns of a row-major matrix are not each in one piece. */
    if (part.type->numeric.rows && (!type || part.pointer.marks & MARK_ROW_MAJOR)) break;
    uint32_t number = part_around(part.type, part.pointer, pointer.bits - part.pointer.bits);
    if (number == ABSENT) break;
    name_part(text, dispatcher, part.type, number);
    part = (NamedPart){pointer_to_part(&dispatcher->machine, part.pointer, part.type, number),
                       part_type(part.type, number)};
  }
  return part;
}

NamedPart name_pointee(Text *text, Dispatcher *dispatcher, Cell pointer, const Type *type) {
  Machine *machine = &dispatcher->machine;
  const Variable *variable = variable_around(machine, pointer);
  const Region *region = region_of(machine, pointer);
  if (!variable || !variable->type) {
    if (variable) name_variable(text, dispatcher, variable);
    if (!variable && region->place.space != SPACE_PHYSICAL)
      text_printf(text, "descriptor at %u", region->place.element);
    text_printf(text, variable || region->place.space != SPACE_PHYSICAL ? "+%llu" : "address:0x%llx",
                (unsigned long long)pointer.bits);
    return (NamedPart){pointer};
  }
  NamedPart part = {variable->pointer, variable->type};
  uint32_t start = text->count;
  name_variable(text, dispatcher, variable);
  if (is_in_bytes(pointer) &&
      (pointer.region != part.pointer.region || !type || !is_array_of_parts(type) || !type->is_resource))
    part.type = name_descriptor(text, part.type, region->place.element);
  part.pointer.region = pointer.region;
  if (region->place.space == SPACE_IMAGE) {
    if (type && type->holds_handles) return (NamedPart){pointer};
    if (region->texture)
      name_texel(text, region->texture, pointer.bits / TEXEL_PITCH);
    else
      name_seeded_texel(text, pointer.bits);
    return (NamedPart){pointer};
  }
  part = name_part_within(text, dispatcher, part, pointer, type);
  if (text->count == start) text_add(text, given_name_of(dispatcher, part.type->inst->id, ABSENT));
  if (type || part.type->numeric.rows) return part;
  text_printf(text, "+%llu", (unsigned long long)(pointer.bits - part.pointer.bits));
  return (NamedPart){pointer};
}
