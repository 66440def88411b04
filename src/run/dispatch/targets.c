/* Finds the part of a variable that a setting names, such as light.color, 0:2[7] or uv@3. */
#include "run/dispatch/dispatcher.h"

/* Names may hold dots themselves, so the longest that the text starts with wins. */
typedef struct RootSearch {
  const char *text;
  size_t length;
  uint32_t rank, member;
  const Variable *variable;
  bool is_ambiguous;
} RootSearch;

static size_t matched_length(const char *text, const char *name) {
  size_t length = strlen(name);
  return length && !strncmp(text, name, length) && (!text[length] || strchr(".[@", text[length])) ? length : 0;
}

static void consider_root(RootSearch *search, const char *name, const Variable *variable, uint32_t member,
                          uint32_t rank) {
  size_t length = matched_length(search->text, name);
  if (!length || length < search->length || (length == search->length && rank < search->rank)) return;
  if (length == search->length && rank == search->rank) {
    search->is_ambiguous |= variable->pointer.region != search->variable->pointer.region ||
                            variable->pointer.bits != search->variable->pointer.bits;
    return;
  }
  *search = (RootSearch){search->text, length, rank, member, variable};
}

static bool is_seen_by_host(const Machine *machine, const Variable *variable) {
  if (is_in_bytes(variable->pointer)) return !(region_of(machine, variable->pointer)->holding & HELD_UNSEEN);
  for (uint32_t at = first_interface_at(machine); at < machine->entry->word_count; at++)
    if (machine->entry->words[at] == variable->inst->id)
      return variable->storage == StorageClassInput || variable->storage == StorageClassOutput;
  return false;
}

static void consider_variable(Dispatcher *dispatcher, RootSearch *search, const Variable *variable, bool is_preferred) {
  const Type *type = variable->type;
  uint32_t built_in = decoration_of(&dispatcher->machine, variable->inst->id, ABSENT, DecorationBuiltIn);
  Text *name = &dispatcher->name;
  name->count = 0;
  name_variable(name, dispatcher, variable);
  bool is_nameless = !name->count;
  consider_root(search, text_string(name), variable, ABSENT, 4 + is_preferred);
  name->count = 0;
  name_binding(name, dispatcher, variable);
  consider_root(search, text_string(name), variable, ABSENT, 4 + is_preferred);
  if (built_in != ABSENT) consider_root(search, grammar_name(KindBuiltIn, built_in), variable, ABSENT, is_preferred);
  if (!type || !type->members || !type->is_resource) return;
  consider_root(search, given_name_of(dispatcher, type->inst->id, ABSENT), variable, ABSENT, 2 + is_preferred);
  for (uint32_t i = 0; i < type->length; i++)
    consider_root(search, member_name_of(dispatcher, type, i), variable, i, (is_nameless ? 4 : 0) + is_preferred);
}

static _Noreturn void refuse_unknown_name(Dispatcher *dispatcher, const SprySetting *setting) {
  Text all = {.arena = &dispatcher->job->arena};
  vec_each (Variable, variable, dispatcher->machine.variables) {
    if (all.count > 400 || !is_seen_by_host(&dispatcher->machine, variable)) continue;
    uint32_t start = all.count;
    name_variable(&all, dispatcher, variable);
    for (uint32_t i = 0, count = all.count == start ? MIN(variable->type->length, 12) : 0; i < count; i++)
      text_printf(&all, "%s%s", i ? ", " : "", member_name_of(dispatcher, variable->type, i));
    text_add(&all, ", ");
  }
  refuse_setting(dispatcher, setting, "the entry point has nothing of that name%s%.*s", all.count ? "; it has " : "",
                 (int)(MAX(all.count, 2) - 2), text_string(&all));
}

static void enter_part(Machine *machine, Target *target, uint32_t number) {
  bool picks_descriptor = target->type->is_resource && !target->type->members && is_in_bytes(target->pointer);
  target->is_whole &=
      picks_descriptor || (target->type->members && target->type->length == 1 && !target->type->members[0].offset);
  target->pointer = pointer_to_part(machine, target->pointer, target->type, number);
  target->type = part_type(target->type, number);
}

/* Returns the rest of the text. */
static const char *find_root(Dispatcher *dispatcher, Target *target, uint32_t preferred) {
  Machine *machine = &dispatcher->machine;
  const char *text = target->setting->target, *rest = text + strlen("address:");
  if (!strncmp(text, "address:", strlen("address:")) && take_natural(&rest, &target->pointer.bits)) {
    target->pointer.region = REGION_PHYSICAL;
    return rest;
  }
  RootSearch search = {text};
  vec_each (Variable, variable, machine->variables)
    if (is_seen_by_host(machine, variable))
      consider_variable(dispatcher, &search, variable, variable->storage == preferred);
  if (!search.variable && stage_of(machine) == ExecutionModelFragment && matched_length(text, "discarded")) {
    target->is_discard = true;
    return text + strlen("discarded");
  }
  if (!search.variable) refuse_unknown_name(dispatcher, target->setting);
  if (search.is_ambiguous)
    refuse_setting(dispatcher, target->setting,
                   "several variables have that name; start with the block's name, or with SET:BINDING");
  target->variable = search.variable;
  target->type = search.variable->type;
  target->pointer = search.variable->pointer;
  if (search.member != ABSENT) enter_part(machine, target, search.member);
  return text + search.length;
}

/* A path goes on through a physical pointer, to whatever address that holds now. */
static void follow_pointer(Dispatcher *dispatcher, Target *target) {
  if (target->type->opcode != OpTypePointer || !is_in_bytes(target->pointer)) return;
  Cell address;
  peek_cells(&dispatcher->machine, target->pointer, (Value){&address, target->type});
  target->type = pointee_of(&dispatcher->machine, target->type);
  target->pointer = address;
  target->is_whole = false;
}

static const char *take_member(Dispatcher *dispatcher, Target *target, const char *text) {
  const Type *type = target->type;
  uint64_t number = ABSENT;
  size_t longest = 0;
  for (uint32_t i = 0; i < type->length && (type->members || type->opcode == OpTypeVector); i++) {
    size_t length = type->members ? matched_length(text, member_name_of(dispatcher, type, i))
                    : i < 4
                        ? matched_length(text, (char[]){"xyzw"[i], 0}) + matched_length(text, (char[]){"rgba"[i], 0})
                        : 0;
    if (length > longest) number = i;
    longest = MAX(longest, length);
  }
  const char *rest = text + longest;
  if ((!longest && !(type->members && take_natural(&rest, &number))) || number >= type->length)
    refuse_setting(dispatcher, target->setting, "there is no member '%.*s'", (int)strcspn(text, ".[@"), text);
  enter_part(&dispatcher->machine, target, (uint32_t)number);
  return rest;
}

static const char *take_index(Dispatcher *dispatcher, Target *target, const char *text) {
  Position index = {{0}};
  uint32_t count = take_extent(&text, index.at);
  while (target->type->members && target->type->length == 1) enter_part(&dispatcher->machine, target, 0);
  bool is_image = target->type->opcode == OpTypeImage || target->type->opcode == OpTypeSampledImage;
  if (!count || *text != ']' || (count > 1 && !is_image) || target->has_texel)
    refuse_setting(dispatcher, target->setting, "an index is a number in brackets");
  if (is_image) {
    target->has_texel = true;
    target->texel = index;
    return text + 1;
  }
  if (!target->type->element) refuse_setting(dispatcher, target->setting, "it indexes something that is no array");
  if (index.at[0] >= target->type->length)
    refuse_setting(dispatcher, target->setting, "index %u is outside the %u elements", index.at[0],
                   target->type->length);
  enter_part(&dispatcher->machine, target, index.at[0]);
  return text + 1;
}

bool target_is_of_stage(const Dispatcher *dispatcher, const Target *target) {
  return target->is_discard || !is_in_bytes(target->pointer) ||
         region_of(&dispatcher->machine, target->pointer)->holding;
}

Target find_target(Dispatcher *dispatcher, const SprySetting *setting, uint32_t preferred) {
  Target target = {setting, .is_whole = true};
  const char *text = find_root(dispatcher, &target, preferred);
  while (target.type && (*text == '.' || *text == '[')) {
    follow_pointer(dispatcher, &target);
    text = (*text == '.' ? take_member : take_index)(dispatcher, &target, text + 1);
  }
  if (*text == '@' && target_is_of_stage(dispatcher, &target)) {
    text++;
    target.has_position = take_extent(&text, target.position.at);
    if (!target.has_position) refuse_setting(dispatcher, setting, "@ is followed by an invocation, as in @3 or @10,4");
  }
  if (*text) refuse_setting(dispatcher, setting, "it cannot go on with '%.100s'", text);
  if (target.type && target.type->is_resource && target.type->element && is_in_bytes(target.pointer))
    refuse_setting(dispatcher, setting, "it is an array of descriptors; name one, as in %.100s[0]", setting->target);
  return target;
}

/* ---- The scalars of a target ---- */

uint64_t fixed_scalars(const Type *type, uint64_t *per_element) {
  if (type->cells != ABSENT) return type->cells;
  if (type->opcode == OpTypeRuntimeArray) {
    *per_element = fixed_scalars(type->element, &(uint64_t){0});
    return 0;
  }
  if (type->element) return MIN(fixed_scalars(type->element, per_element), UINT32_MAX) * type->length;
  uint64_t count = 0;
  for (uint32_t i = 0; i < type->length; i++)
    count += MIN(fixed_scalars(type->members[i].type, per_element), UINT32_MAX);
  return count;
}

NamedPart trailing_array(Machine *machine, const Target *target) {
  NamedPart part = {target->pointer, target->type};
  while (part.type && part.type->members && part.type->length)
    part = (NamedPart){pointer_to_part(machine, part.pointer, part.type, part.type->length - 1),
                       part_type(part.type, part.type->length - 1)};
  return part.type && part.type->opcode == OpTypeRuntimeArray ? part : (NamedPart){{0}};
}

/* Returns how many are left. MAX_TYPE_DEPTH bounds the recursion. */
static uint64_t visit_within(Machine *machine, NamedPart part, uint64_t left, ScalarVisitor *visit, void *context) {
  if (!part.type->members && !part.type->element) {
    visit(machine, context, part.pointer, part.type);
    return left - 1;
  }
  for (uint32_t i = 0; i < part.type->length && left; i++) {
    uint64_t before = left;
    left = visit_within(machine,
                        (NamedPart){pointer_to_part(machine, part.pointer, part.type, i), part_type(part.type, i)},
                        left, visit, context);
    if (left == before && part.type->element) break;
  }
  return left;
}

void visit_scalars(Machine *machine, Cell pointer, const Type *type, uint64_t count, ScalarVisitor *visit,
                   void *context) {
  if (count) visit_within(machine, (NamedPart){pointer, type}, count, visit, context);
}

typedef struct ValueReader {
  const SprySetting *setting;
  const char *text;
  Cell *next;
} ValueReader;

static void read_next_value(Machine *machine, void *context, Cell pointer, const Type *scalar) {
  (void)pointer;
  ValueReader *reader = context;
  SettingWord word;
  if (!next_setting_word(&reader->text, &word)) {
    reader->text = reader->setting->text;
    next_setting_word(&reader->text, &word);
  }
  *reader->next++ = scalar_in_setting(dispatcher_of(machine), reader->setting, word, scalar);
}

/* How many scalars the words stand for. An array may be given in part, by whole elements. */
static uint64_t count_for_memory(Dispatcher *dispatcher, const Target *target, uint32_t words) {
  uint64_t step = 0, fixed = fixed_scalars(target->type, &step), most = step ? UINT32_MAX : fixed;
  NamedPart array = trailing_array(&dispatcher->machine, target);
  uint64_t size = region_of(&dispatcher->machine, target->pointer)->size;
  if (array.type && size != UINT64_MAX)
    most = fixed + (MAX(size, array.pointer.bits) - array.pointer.bits) / MAX(array.type->stride, 1) * step;
  if (words == 1 && most && most != UINT32_MAX) return most;
  const Type *type = target->type;
  while (type->members && type->length == 1) type = type->members[0].type;
  if (type->opcode == OpTypeArray) {
    step = fixed / type->length;
    fixed = 0;
  }
  if (words >= fixed && words <= most && (words - fixed) % MAX(step, 1) == 0) return words;
  if (step && words <= most)
    refuse_setting(dispatcher, target->setting, "it takes %llu values and then %llu for each element, not %u",
                   (unsigned long long)fixed, (unsigned long long)step, words);
  refuse_setting(dispatcher, target->setting, "it has room for %llu values, not %u", (unsigned long long)most, words);
}

GivenValues values_for_target(Dispatcher *dispatcher, const Target *target) {
  Machine *machine = &dispatcher->machine;
  uint32_t words = count_setting_words(target->setting);
  if (!words) refuse_setting(dispatcher, target->setting, "no value is given");
  if (!target->type)
    refuse_setting(dispatcher, target->setting, "the module states no type for it, so give it as raw bytes");
  uint64_t each = target->type->cells, count = words == 1 ? each : words;
  if (!target_is_of_stage(dispatcher, target)) {
    each = count = count_for_memory(dispatcher, target, words);
  } else if (!each || each == ABSENT || count % each || (target->has_position && count != each)) {
    refuse_setting(dispatcher, target->setting, "it takes %llu values%s, not %u", (unsigned long long)each,
                   target->has_position ? "" : ", or as many for each invocation", words);
  }
  if (count > MAX_GIVEN_BYTES / sizeof(Cell) / 4)
    refuse_setting(dispatcher, target->setting, "it is too large for typed values; give it as raw bytes");
  GivenValues values = {arena_array(machine->arena, Cell, count), (uint32_t)count};
  ValueReader reader = {target->setting, target->setting->text, values.cells};
  for (uint64_t done = 0; done < count; done += each)
    visit_scalars(machine, target->pointer, target->type, each, read_next_value, &reader);
  return values;
}

uint64_t texels_of_target(Dispatcher *dispatcher, const Target *target, uint64_t *first) {
  const Texture *texture = region_of(&dispatcher->machine, target->pointer)->texture;
  if (!texture) refuse_setting(dispatcher, target->setting, "the image has been given no format and size");
  *first = 0;
  if (!target->has_texel) return level_start(texture, 1);
  const uint32_t *at = target->texel.at;
  bool is_deep = texture->size[2] > 1;
  *first = texel_number(texture, (TexelPlace){{at[0], at[1], is_deep ? at[2] : 0}, is_deep ? 0 : at[2]});
  if (*first == NO_TEXEL) refuse_setting(dispatcher, target->setting, "that texel is outside the image");
  return texture->samples;
}

TexelValues values_for_texels(Dispatcher *dispatcher, const Target *target, uint64_t texels) {
  uint32_t channels = texel_format_channels(region_of(&dispatcher->machine, target->pointer)->texture->format);
  uint32_t count = count_setting_words(target->setting);
  if (count != 1 && count != channels && count != texels * channels)
    refuse_setting(dispatcher, target->setting, "it takes %u values for one texel, or %llu for all; not %u", channels,
                   (unsigned long long)texels * channels, count);
  TexelValues given = {arena_zeroed_array(dispatcher->machine.arena, double, count),
                       arena_array(dispatcher->machine.arena, bool, count), count};
  const char *text = target->setting->text;
  SettingWord word;
  for (uint32_t i = 0; next_setting_word(&text, &word); i++) {
    given.is_any[i] = word.length == 1 && *word.start == '_';
    if (!given.is_any[i]) given.values[i] = real_in_setting(dispatcher, target->setting, word);
  }
  return given;
}

static void require_scalar_within(Machine *machine, void *context, Cell pointer, const Type *scalar) {
  uint64_t size = region_of(machine, pointer)->size;
  if (size != UINT64_MAX && pointer.bits + stored_width(machine, scalar) / 8 > size)
    refuse_setting(dispatcher_of(machine), ((const Target *)context)->setting,
                   "it lies past the end of its buffer, which has %llu bytes", (unsigned long long)size);
}

void require_within_buffer(Dispatcher *dispatcher, const Target *target, uint64_t scalars) {
  Target copy = *target;
  visit_scalars(&dispatcher->machine, target->pointer, target->type, scalars, require_scalar_within, &copy);
}
