/* Moves descriptors to other bindings. All the items of one flag apply at once, so two bindings can change places. */
#include "ir/operations.h"
#include "transform/edits/edits.h"
#include "transform/variables.h"

typedef struct Rebinding {
  Ref variable;
  DescriptorSlot from, to;
  const char *item; /* that moves it, or NULL */
} Rebinding;

typedef Vec(Rebinding) Rebindings;

/* OpenGL has only set 0, and need not name it. */
static Rebindings list_rebindings(Ir *ir) {
  Rebindings all = {0};
  ir_each (ir, global, ir->globals) {
    DescriptorSlot slot = {0};
    if (!ir_is(ir, global, OP_DECLARES) || !ir_decoration_value(ir, global, DecorationBinding, &slot.binding)) continue;
    ir_decoration_value(ir, global, DecorationDescriptorSet, &slot.set);
    vec_push(ir->scratch, all, (Rebinding){global, slot, slot});
  }
  return all;
}

static void rebind(Ir *ir, Rebinding *rebinding, const char *item, DescriptorSlot to) {
  if (rebinding->item)
    job_fail(ir->job, SPRY_ERROR_ARGUMENT, "both '%s' and '%s' move the descriptor at %u:%u", rebinding->item, item,
             rebinding->from.set, rebinding->from.binding);
  rebinding->item = item;
  rebinding->to = to;
}

static void replace_decoration(Ir *ir, Ref target, uint32_t decoration, uint32_t value) {
  ir_undecorate(ir, target, decoration);
  ir_decorate(ir, target, decoration, LIST(value));
}

static void apply_rebindings(Ir *ir, Rebindings all) {
  Map first_at = {0};
  bool moved = false;
  vec_each (Rebinding, each, all) {
    uint64_t key = map_key(each->to.set, each->to.binding);
    if (!map_get(&first_at, key)) map_put(ir->scratch, &first_at, key, (uint32_t)(each - all.items) + 1);
    DescriptorSlot other = all.items[map_get(&first_at, key) - 1].from;
    if (other.set != each->from.set || other.binding != each->from.binding)
      job_report(ir->job, SPRY_SEVERITY_WARNING, "the descriptors from %u:%u and %u:%u now share %u:%u", other.set,
                 other.binding, each->from.set, each->from.binding, each->to.set, each->to.binding);
    if (!each->item) continue;
    if (each->to.set || ir_has_decoration(ir, each->variable, DecorationDescriptorSet))
      replace_decoration(ir, each->variable, DecorationDescriptorSet, each->to.set);
    replace_decoration(ir, each->variable, DecorationBinding, each->to.binding);
    moved |= each->to.set != each->from.set || each->to.binding != each->from.binding;
  }
  if (moved) warn_of_stale_reflection(ir);
}

static Ref descriptor_element(const Ir *ir, Ref variable) { return innermost_element(ir, held_type(ir, variable)); }

/* A block without a name of its own goes by its type's. */
static bool descriptor_is_named(const Ir *ir, Ref variable, const char *wanted) {
  const char *name = ir_name(ir, variable);
  if (!name || !*name) name = ir_name(ir, descriptor_element(ir, variable));
  return name && !strcmp(name, wanted);
}

static bool is_whole_slot(const char *text, DescriptorSlot *slot) {
  return take_decimal_pair(&text, &slot->set, &slot->binding) && !*text;
}

void move_bindings(Ir *ir, const char *value) {
  Rebindings all = list_rebindings(ir);
  for (char *item; (item = take_list_item(ir, &value));) {
    char *equals = strrchr(item, '=');
    DescriptorSlot from = {0}, to;
    if (!equals || equals == item || !is_whole_slot(equals + 1, &to))
      job_fail(ir->job, SPRY_ERROR_ARGUMENT,
               "--move-binding takes NAME=SET:BINDING or SET:BINDING=SET:BINDING, not '%s'", item);
    *equals = '\0';
    bool by_number = is_whole_slot(item, &from), found = false;
    vec_each (Rebinding, each, all) {
      if (by_number ? each->from.set != from.set || each->from.binding != from.binding
                    : !descriptor_is_named(ir, each->variable, item))
        continue;
      rebind(ir, each, item, to);
      found = true;
    }
    if (!found) job_report(ir->job, SPRY_SEVERITY_WARNING, "the module has no descriptor '%s' to move", item);
  }
  apply_rebindings(ir, all);
}

static const char *const binding_kinds[] = {"sampler", "texture", "image", "ubo", "ssbo", "all"};

static const char *kind_of_binding(const Ir *ir, Ref variable) {
  Ref element = descriptor_element(ir, variable);
  uint32_t storage_class = ir_storage_class(ir, variable);
  if (storage_class == StorageClassStorageBuffer || ir_has_decoration(ir, element, DecorationBufferBlock))
    return "ssbo";
  if (storage_class == StorageClassUniform) return "ubo";
  if (storage_class == StorageClassAtomicCounter) return "all"; /* it has no kind of its own */
  if (ir_op(ir, element) == OpTypeSampler) return "sampler";
  bool is_storage = ir_op(ir, element) == OpTypeImage && image_type_sampled(ir, element) == 2 &&
                    image_type_dim(ir, element) != DimSubpassData;
  return is_storage || ir_op(ir, element) == OpTypeTensorARM ? "image" : "texture";
}

typedef struct BindingShift {
  const char *kind;
  bool has_set, is_down;
  uint32_t set, amount;
} BindingShift;

static bool parse_shift(const char *text, BindingShift *shift) {
  size_t length = strcspn(text, "@=");
  for (size_t i = 0; i < COUNT_OF(binding_kinds); i++)
    if (strlen(binding_kinds[i]) == length && !memcmp(binding_kinds[i], text, length)) shift->kind = binding_kinds[i];
  text += length;
  shift->has_set = *text == '@';
  text += shift->has_set;
  if (!shift->kind || (shift->has_set && !take_decimal(&text, &shift->set)) || *text++ != '=') return false;
  shift->is_down = *text == '-';
  text += shift->is_down;
  return take_decimal(&text, &shift->amount) && !*text;
}

void shift_bindings(Ir *ir, const char *value) {
  Rebindings all = list_rebindings(ir);
  for (const char *item; (item = take_list_item(ir, &value));) {
    BindingShift shift = {0};
    if (!parse_shift(item, &shift))
      job_fail(ir->job, SPRY_ERROR_ARGUMENT,
               "--shift-bindings takes KIND=N or KIND@SET=N, where KIND is sampler, texture, image, ubo, ssbo or all; "
               "not '%s'",
               item);
    vec_each (Rebinding, each, all) {
      if (strcmp(shift.kind, "all") != 0 && strcmp(shift.kind, kind_of_binding(ir, each->variable)) != 0) continue;
      if (shift.has_set && shift.set != each->from.set) continue;
      int64_t binding = (int64_t)each->from.binding + (shift.is_down ? -(int64_t)shift.amount : shift.amount);
      if (binding < 0 || binding > UINT32_MAX)
        refuse_to(ir, "shift", each->variable, "its binding would be out of range");
      rebind(ir, each, item, (DescriptorSlot){each->from.set, (uint32_t)binding});
    }
  }
  apply_rebindings(ir, all);
}
