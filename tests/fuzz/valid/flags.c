/* Random flags for the optimizer. They come from its own table, so a new one is fuzzed from its first day. */
#include "pipeline/flags.h"
#include "case.h"

typedef struct Chooser {
  Case *subject;
  Random *random;
  const Index *index;
  Text text;
} Chooser;

void add_flag(Case *subject, const char *flag) {
  if (subject->flag_count < MOST_FLAGS && strlen(flag) < FLAG_SIZE)
    memcpy(subject->flags[subject->flag_count++], flag, strlen(flag) + 1);
}

/* ---- Values ---- */

static bool decorates(const Inst *inst, uint32_t decoration) {
  return inst->opcode == OpDecorate && inst->words[2] == decoration;
}

static const Inst *find_decoration(const Index *index, uint32_t target, uint32_t decoration) {
  for (const Inst *inst = index->insts; inst < index->insts + index->inst_count; inst++)
    if (decorates(inst, decoration) && inst->words[1] == target) return inst;
  return index_def(index, 0);
}

static void add_one_of(Chooser *chooser, const char *words) {
  uint32_t count = 1;
  for (const char *at = words; *at; at++) count += *at == '|';
  for (uint32_t skipped = below(chooser->random, count); skipped; skipped--) words = strchr(words, '|') + 1;
  text_append(&chooser->text, words, strcspn(words, "|"));
}

/* Writes an item for about half of the decorations of a kind, and at most four. */
static void add_items(Chooser *chooser, uint32_t decoration, void (*add)(Chooser *chooser, const Inst *decoration)) {
  const Index *index = chooser->index;
  uint32_t room = 4;
  for (const Inst *inst = index->insts; room && inst < index->insts + index->inst_count; inst++) {
    if (!decorates(inst, decoration) || one_in(chooser->random, 2)) continue;
    add(chooser, inst);
    text_add_char(&chooser->text, ' ');
    room--;
  }
}

static void add_binding(Chooser *chooser, const Inst *binding) {
  const Inst *set = find_decoration(chooser->index, binding->words[1], DecorationDescriptorSet);
  text_printf(&chooser->text, "%u:%u", inst_word(set, 3), binding->words[3]);
}

static void add_move(Chooser *chooser, const Inst *binding) {
  add_binding(chooser, binding);
  add_one_of(chooser, "=0:0|=0:1|=0:40|=3:2");
}

static void add_location(Chooser *chooser, const Inst *location) {
  text_printf(&chooser->text, "L%u", location->words[3] + one_in(chooser->random, 4));
}

static void add_value_after(Chooser *chooser, const Inst *spec_id, char separator) {
  const Inst *type = index_type_of(chooser->index, spec_id->words[1]);
  text_printf(&chooser->text, "%u%c", spec_id->words[3], separator);
  add_one_of(chooser, type->opcode == OpTypeBool    ? "true|false"
                      : type->opcode == OpTypeFloat ? "0|-0.0|1|-1|0.5|2|1000"
                      : inst_word(type, 3)          ? "0|1|2|3|8|-1|-128|127"
                                                    : "0|1|2|3|4|8|32|255");
}

static void add_spec_value(Chooser *chooser, const Inst *spec_id) { add_value_after(chooser, spec_id, ':'); }
static void add_spec_setting(Chooser *chooser, const Inst *spec_id) { add_value_after(chooser, spec_id, '='); }

static void add_spec_bits(Chooser *chooser, const Inst *spec_id) {
  text_printf(&chooser->text, "%u:0x", spec_id->words[3]);
  add_one_of(chooser, "0|1|2|5|ff|7c00|7f800000|80000000|ffffffff");
}

static void add_spec_bytes(Chooser *chooser, const Inst *spec_id) {
  const Inst *type = index_type_of(chooser->index, spec_id->words[1]);
  text_printf(&chooser->text, "%u:0%u", spec_id->words[3], below(chooser->random, 4));
  for (uint32_t bit = 8; bit < (type->opcode == OpTypeBool ? 32 : MIN(inst_word(type, 2), 64)); bit += 8)
    add_one_of(chooser, "00|00|00|00|00|80|ff");
}

static void add_struct_name(Chooser *chooser) {
  const Index *index = chooser->index;
  const char *name = "none";
  for (uint32_t at = 0, seen = 0; at < index->inst_count; at++) {
    const Inst *inst = &index->insts[at];
    if (inst->opcode == OpName && index_def(index, inst->words[1])->opcode == OpTypeStruct &&
        !strchr(inst_string(inst, 2), '\'') && one_in(chooser->random, ++seen))
      name = inst_string(inst, 2);
  }
  text_add(&chooser->text, name);
}

static const struct {
  const char *flag, *choices;
  uint32_t decoration;
  void (*add_item)(Chooser *chooser, const Inst *decoration);
} values[] = {
    {"--convert-to-sampled-image", "", DecorationBinding, add_binding},
    {"--eliminate-dead-input-components", "all"},
    {"--eliminate-dead-output-stores", "|B1|B3 B4", DecorationLocation, add_location},
    {"--keep-entry-point", "main|main|main:Fragment|Aain"},
    {"--modify-maximal-reconvergence", "add|remove"},
    {"--move-binding", "", DecorationBinding, add_move},
    {"--reduce-load-size", "0.1|0.5|1|1.1"},
    {"--rename-entry-point", "other|main:other|main:Aain"},
    {"--set-spec-const", "", DecorationSpecId, add_spec_setting},
    {"--set-spec-const-default-bits", "", DecorationSpecId, add_spec_bits},
    {"--set-spec-const-default-bytes", "", DecorationSpecId, add_spec_bytes},
    {"--set-spec-const-default-value", "", DecorationSpecId, add_spec_value},
    {"--set-spec-const-default-words", "", DecorationSpecId, add_spec_bytes},
    {"--shift-bindings", "all=1|ubo=2 ssbo=1|texture@0=16 sampler=1|image=4294967295"},
    {"--strip-debug-except", "interface|names|lines|build-id|interface,lines"},
    {"--struct-packing", ":std140|:std430|:scalar|:hlslCbuffer"},
    {"--switch-descriptorset", "0:1|1:0|0:7"},
};

static bool has_values(const PassFlagRow *row) {
  for (size_t i = 0; i < COUNT_OF(values); i++)
    if (!strcmp(values[i].flag, row->name)) return true;
  return row->traits & FLAG_TAKES_NUMBER;
}

const char *flag_without_values(void) {
  const PassFlagRow *row;
  for (size_t number = 0; (row = pass_flag_row(number)); number++)
    if (row->traits & FLAG_NEEDS_VALUE && !has_values(row)) return row->name;
  return NULL;
}

static void add_row(Chooser *chooser, const PassFlagRow *row) {
  Text *text = &chooser->text;
  text->count = 0;
  text_add(text, row->name);
  bool has_value = row->traits & FLAG_NEEDS_VALUE || one_in(chooser->random, 2);
  if (has_value && row->traits & FLAG_TAKES_NUMBER) add_one_of(chooser, "=0|=1|=2|=2|=3|=4|=5|=8|=30|=1000");
  for (size_t i = 0; i < COUNT_OF(values) && has_value; i++) {
    if (strcmp(values[i].flag, row->name) != 0) continue;
    text_add_char(text, '=');
    if (values[i].add_item) add_items(chooser, values[i].decoration, values[i].add_item);
    if (!strcmp(row->name, "--struct-packing")) add_struct_name(chooser);
    add_one_of(chooser, values[i].choices);
  }
  add_flag(chooser->subject, text_string(text));
}

/* ---- Flags ---- */

static void add_one_starting(Chooser *chooser, const char *prefix) {
  const PassFlagRow *chosen = NULL, *row;
  for (uint32_t number = 0, seen = 0; (row = pass_flag_row(number)); number++)
    if (!strncmp(row->name, prefix, strlen(prefix)) && one_in(chooser->random, ++seen)) chosen = row;
  CHECK(chosen);
  add_row(chooser, chosen);
}

static void choose_specialization(Chooser *chooser) {
  add_one_starting(chooser, "--set-spec-const");
  if (!one_in(chooser->random, 4)) add_flag(chooser->subject, "--freeze-spec-const");
}

static void choose_variant_values(Chooser *chooser) {
  add_items(chooser, DecorationSpecId, add_spec_setting);
  snprintf(chooser->subject->variant, FLAG_SIZE, "%s", text_string(&chooser->text));
}

static void choose_flags(Chooser *chooser) {
  Random *random = chooser->random;
  for (uint32_t count = ONE_OF(random, 1, 1, 1, 2, 2, 3, 5); count; count--) {
    switch (below(random, 16)) {
      case 0:
      case 1:
      case 2: add_one_starting(chooser, "-O"); break;
      case 3: add_flag(chooser->subject, "--legalize-hlsl"); break;
      case 4:
      case 5:
        add_flag(chooser->subject, "--ssa-rewrite"); /* the loop passes work on values */
        add_one_starting(chooser, "--loop-");
        break;
      case 6:
        choose_specialization(chooser);
        add_one_starting(chooser, one_in(random, 4) ? "--fold-spec" : "-O");
        break;
      default: add_one_starting(chooser, "--");
    }
  }
}

typedef struct Choice {
  Chooser chooser;
  void (*choose)(Chooser *chooser);
} Choice;

static void make_choice(Job *job, const Index *index, void *argument) {
  Choice *choice = argument;
  choice->chooser.index = index;
  choice->chooser.text.arena = &job->arena;
  choice->choose(&choice->chooser);
}

void add_random_flags(Case *subject, Random *random) {
  CHECK(with_module(subject, &subject->modules[0], make_choice, &(Choice){{subject, random}, choose_flags}));
}

void add_specialization(Case *subject, Random *random) {
  CHECK(with_module(subject, &subject->modules[0], make_choice, &(Choice){{subject, random}, choose_specialization}));
}

void choose_variant(Case *subject, Random *random) {
  CHECK(with_module(subject, &subject->modules[0], make_choice, &(Choice){{subject, random}, choose_variant_values}));
}
