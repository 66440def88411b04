/* The short way through decorations: first their spelling in the scan, and after it their targets. */
#include "val/interface.h"
#include "val/routine/routine.h"

const Inst *skim_decorations(const Validator *v, const Inst *inst, const Inst *end) {
  const uint32_t *places = v->index.dense_defs;
  const uint64_t enabled = grammar_tables[KindDecoration].enabled[val_has(v, CapabilityShader)];
  const uint64_t with_matrices =
      decoration_bit(DecorationColMajor) | decoration_bit(DecorationRowMajor) | decoration_bit(DecorationMatrixStride);
  const uint64_t plain = enabled | (val_has(v, CapabilityMatrix) ? with_matrices : 0);
  for (; inst != end && inst->opcode - (uint32_t)OpDecorate <= OpMemberDecorate - OpDecorate; inst++) {
    /* One that has a form is below 64, and has no id or enumerant among its own operands. */
    if (inst->leading_ids != 1 || !places[inst->words[1]] || !(plain >> inst->words[2 + inst->opcode - OpDecorate] & 1))
      break;
  }
  return inst;
}

#define DECORATION_FLAG(name) ((uint64_t)1 << Decoration##name)

/* `rest` has the kinds of the target's later decorations. */
static inline bool is_plain_on_member(const Decorated *decoration, const Shape *type, uint64_t rest) {
  const uint64_t orders = DECORATION_FLAG(RowMajor) | DECORATION_FLAG(ColMajor);
  const uint64_t plain = orders | DECORATION_FLAG(Offset) | DECORATION_FLAG(MatrixStride) |
                         DECORATION_FLAG(RelaxedPrecision) | DECORATION_FLAG(NonWritable) |
                         DECORATION_FLAG(NonReadable);
  return type->form == FORM_STRUCT && decoration->member < type->count && plain >> decoration->kind & 1 &&
         !(orders >> decoration->kind & 1 && rest & orders);
}

static inline bool is_plain_on_id(const Validator *v, uint32_t kind, const Facts *target, uint64_t rest) {
  enum {
    STAGE = 1 << StorageClassInput | 1 << StorageClassOutput,
    DESCRIPTORS = 1 << StorageClassUniformConstant | 1 << StorageClassUniform | 1 << StorageClassStorageBuffer,
  };
  if (target->role == ROLE_TYPE) {
    const Shape *type = v->types.items[target->slot];
    return kind == DecorationBlock
               ? type->form == FORM_STRUCT && !(rest & DECORATION_FLAG(BufferBlock))
               : kind == DecorationArrayStride && type->form & FORM_ANY_ARRAY && !(type->holds & HOLDS_BLOCK);
  }
  if (kind == DecorationRelaxedPrecision) return target->is_value;
  if (target->role != ROLE_GLOBAL) return false;
  return kind == DecorationLocation ? is_in_storage(target->type, STAGE)
                                    : (kind == DecorationBinding || kind == DecorationDescriptorSet) &&
                                          is_in_storage(target->type, DESCRIPTORS);
}

static inline bool is_plain_decoration(const Validator *v, const Decorated *decoration) {
  const uint64_t extensions = ~low_bits(48);
  if (decoration->inst->leading_ids != 1 || decoration->inst->opcode > OpMemberDecorate || decoration->kind >= 48)
    return false;
  uint64_t rest = kinds_in(val_next_decoration(v, decoration));
  if (rest & (decoration_bit(decoration->kind) | extensions)) return false;
  const Facts *target = v->facts - 1 + v->index.dense_defs[decoration->target];
  if (decoration->member == WHOLE_TARGET) return is_plain_on_id(v, decoration->kind, target, rest);
  return target->role == ROLE_TYPE && is_plain_on_member(decoration, v->types.items[target->slot], rest);
}

void skim_decoration_rules(Validator *v, bool may_skim) {
  const Decorated **list = arena_array(v->arena, const Decorated *, v->decorations.all.count), **end = list;
  const Decorated *all = v->decorations.all.items;
  for (size_t i = 0, count = v->decorations.all.count; i < count; i++)
    if (!may_skim || !is_plain_decoration(v, &all[i])) *end++ = &all[i];
  v->deferred_decorations = list;
  v->deferred_decoration_count = (uint32_t)(end - list);
}
