/* The first pass: it checks the layout and the ids, and gathers what the other rules look up. */
#include "val/core.h"

static void declare_capability(Validator *v, uint32_t capability) {
  if (!bits_add(v->capabilities, capability)) return;
  const GrammarEntry *entry = grammar_find(KindCapability, capability);
  for (uint32_t i = 0; i < entry->capability_count; i++) declare_capability(v, entry_capabilities(entry)[i]);
}

static void note_uses(Validator *v, const Inst *inst) {
  const uint8_t *kinds = index_kinds(&v->index, inst);
  for (uint32_t at = 1; at < inst->word_count; at++) {
    if (!kind_is_use(kinds[at])) continue;
    val_require(v, val_def(v, inst->words[at])->id, NULL, "%s is never defined", val_name(v, inst->words[at]));
    Global *global = val_global(v, inst->words[at]);
    if (!global || !v->function || global->visit == v->functions.count) continue;
    global->visit = v->functions.count;
    vec_push(v->arena, v->global_uses, (GlobalUse){inst, (uint32_t)(global - v->globals.items)});
    v->function->use_count++;
  }
}

void val_scan(Validator *v) {
  const Inst *end = v->index.insts + v->index.inst_count;
  val_gather_decorations(v, v->index.insts, end);
  vec_push(v->arena, v->blocks, (Block){0});
  for (const Inst *inst = v->index.insts; inst < end; inst++) {
    const uint32_t *words = inst->words;
    Facts *facts = val_facts_of(v, inst);
    v->inst = inst;
    facts->type = val_type(v, inst->type);
    note_uses(v, inst);
    switch (inst->opcode) {
      case OpCapability: declare_capability(v, words[1]); break;
      case OpExtension: {
        const char *name = inst_string(inst, 1);
        const GrammarEntry *entry = grammar_find_name(TABLE_EXTENSIONS, name, strlen(name));
        if (entry) bits_add(v->extensions, entry->value);
        break;
      }
      case OpMemoryModel:
        v->addressing_model = words[1];
        v->memory_model = words[2];
        v->pointer_width = words[1] == AddressingModelLogical ? 0 : words[1] == AddressingModelPhysical32 ? 32 : 64;
        if (val_has(v, CapabilityShader))
          v->storage_only = (val_has(v, CapabilityInt8) ? 0 : HOLDS_INT8) |
                            (val_has(v, CapabilityInt16) ? 0 : HOLDS_INT16) |
                            (val_has(v, CapabilityFloat16) ? 0 : HOLDS_FLOAT16);
        break;
      case OpEntryPoint: {
        uint32_t at = 3 + string_word_count(inst_string(inst, 3));
        val_require(v, val_def(v, words[2])->opcode == OpFunction, NULL, "an entry point must be a function");
        vec_push(v->arena, v->entry_points,
                 (EntryPoint){inst, NULL, inst_string(inst, 3), words + at, inst->word_count - at, words[1],
                              val_model_bit(words[1])});
        break;
      }
      case OpTypeForwardPointer:
        if (val_def(v, words[1])->opcode == OpTypePointer) val_declare_forward_pointer(v, val_def(v, words[1]));
        break;
      case OpVariable:
      case OpUntypedVariableKHR:
        if (v->function) break;
        facts->role = ROLE_GLOBAL;
        facts->slot = v->globals.count;
        vec_push(v->arena, v->globals, (Global){inst, words[3]});
        break;
      case OpFunction:
        vec_push(v->arena, v->functions,
                 (Function){.inst = inst,
                            .first_block = v->blocks.count,
                            .first_call = v->calls.count,
                            .first_use = v->global_uses.count});
        v->function = &vec_last(v->functions);
        /* fall through */
      case OpLabel:
        if (!v->function) break;
        vec_push(v->arena, v->blocks, (Block){inst, inst, v->functions.count - 1});
        v->function->block_count++;
        break;
      case OpFunctionCall:
        val_require(v, v->function && val_def(v, words[3])->opcode == OpFunction, NULL, "a call must name a function");
        vec_push(v->arena, v->calls, inst);
        v->function->call_count++;
        break;
      default: break;
    }
    if (opcode_is_type(inst->opcode)) {
      val_declare_type(v, inst);
    } else if (v->function) {
      facts->role = ROLE_LOCAL;
      facts->slot = v->blocks.count - 1;
      if (inst->opcode != OpFunctionEnd) {
        vec_last(v->blocks).last = inst;
      } else {
        v->function->end = inst;
        v->function = NULL;
      }
    }
  }
  for (const Inst *inst = v->index.insts; inst < end; inst++) {
    if (inst->opcode != OpExecutionMode && inst->opcode != OpExecutionModeId) continue;
    Function *function = val_function_of(v, val_def(v, inst->words[1]));
    if (function) vec_push(v->arena, function->modes, inst);
  }
  val_link_entry_points(v);
}
