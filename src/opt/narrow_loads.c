/* Replaces the load of a composite that is only taken apart by loads of those parts.
 *
 * Needs: CFG. Keeps: CFG.
 * The new loads stand where the old one did, so they see the same memory. It must be a plain one, since a volatile or
 * coherent access keeps its size. Behind a physical pointer, a part's alignment follows from its offset. */
#include "analysis/memory.h"
#include "eval/eval.h"
#include "opt/components.h"
#include "text/number.h"

/* What is known of a load that has extracts. Its mark is its number here, from 1; a chain's mark counts its uses. */
typedef struct WideLoad {
  Ref load;
  uint32_t extracts, distinct_parts;
  bool is_used_whole, narrows;
} WideLoad;

typedef struct Survey {
  Vec(WideLoad) loads;
  Words extracts;
  Marks marks;
} Survey;

static WideLoad *wide_load_of(const Survey *survey, Ref load) {
  return &survey->loads.items[mark_of(survey->marks, load) - 1];
}

/* What is left of the load's alignment at the part, or 0 if no offsets and strides of structs and arrays say. */
static uint32_t alignment_of_part(const Ir *ir, Ref load, Span path) {
  enum { MAX_SEARCHED_MEMBERS = 256 };
  uint32_t low_places = ir_literal(ir, load, LOAD_MASK + 1), stride;
  Ref type = ir_type(ir, load), offset;
  for (uint32_t i = 0; i < path.count; type = ir_part_type(ir, type, path.items[i++])) {
    if (ir_op(ir, type) == OpTypeArray && ir_decoration_value(ir, type, DecorationArrayStride, &stride)) {
      low_places |= stride * path.items[i];
    } else if (ir_op(ir, type) == OpTypeStruct && ir_arg_count(ir, type) <= MAX_SEARCHED_MEMBERS &&
               (offset = ir_find_decoration(ir, type, (int32_t)path.items[i], DecorationOffset))) {
      low_places |= ir_attribute_value(ir, offset);
    } else if (ir_op(ir, type) == OpTypeVector && i) {
      /* The column of a matrix is never reached, so the lanes lie side by side. */
      low_places |= number_type_width(ir, vector_type_component(ir, type)) / 8 * path.items[i];
    } else {
      return 0;
    }
  }
  return low_places & (0 - low_places);
}

static bool is_aligned_physical_load(const Ir *ir, Ref load) {
  return load_mask(ir, load) == MemoryAccessAligned &&
         ir_storage_class(ir, load_pointer(ir, load)) == StorageClassPhysicalStorageBuffer;
}

static Survey survey_loads(Ir *ir, Function *function) {
  Survey survey = {.marks = ir_new_marks(ir)};
  uint64_t longest_path = job_option(ir->job, SPRY_OPTION_MAX_ACCESS_CHAIN_INDEXES);
  vec_each (Ref, block, function->blocks) {
    ir_each_inst (ir, inst, *block) {
      Ref load = ir_op(ir, inst) == OpCompositeExtract ? extract_composite(ir, inst) : 0;
      if (ir_op(ir, load) != OpLoad) continue;
      if (!mark_of(survey.marks, load)) {
        vec_push(ir->scratch, survey.loads, (WideLoad){load});
        set_mark(survey.marks, load, survey.loads.count);
      }
      WideLoad *wide = wide_load_of(&survey, load);
      wide->extracts++;
      /* What a decoration promises of an extract need not hold where the load is. */
      wide->is_used_whole |=
          ir_has_flag(ir, inst, NODE_DECORATED) || extract_path(ir, inst).count > longest_path ||
          (is_aligned_physical_load(ir, load) && !alignment_of_part(ir, load, extract_path(ir, inst)));
      vec_push(ir->scratch, survey.extracts, inst);
    }
  }
  if (!survey.loads.count) return survey;
  vec_each (Ref, block, function->blocks) {
    ir_each_inst (ir, inst, *block) {
      const Node *node = ir_node(ir, inst);
      for (uint32_t i = 0; i < node->arg_count && node->op != OpCompositeExtract; i++) {
        Ref arg = node_arg(ir, node, i);
        if (op_is_access_chain(ir_op(ir, arg))) set_mark(survey.marks, arg, mark_of(survey.marks, arg) + 1);
        if (ir_op(ir, arg) == OpLoad && mark_of(survey.marks, arg)) wide_load_of(&survey, arg)->is_used_whole = true;
      }
    }
  }
  return survey;
}

static bool can_narrow(const Ir *ir, const WideLoad *wide) {
  Ref load = wide->load, pointer = load_pointer(ir, load);
  bool has_parts = ir_op(ir, ir_type(ir, load)) == OpTypeArray || ir_part_count(ir, ir_type(ir, load));
  bool is_logical = !ir_literals(ir, load).count && ir_has_flag(ir, ir_type(ir, pointer), TYPE_LOGICAL_POINTER);
  return !wide->is_used_whole && ir_pointee(ir, pointer) == ir_type(ir, load) && has_parts &&
         !ir_has_flag(ir, load, NODE_DECORATED) && (is_logical || is_aligned_physical_load(ir, load)) &&
         access_is_plain(ir, load);
}

static void load_part(Ir *ir, Marks marks, Ref extract) {
  Ref load = extract_composite(ir, extract), pointer = load_pointer(ir, load);
  Span path = extract_path(ir, extract);
  Words args = {0};
  bool extends = op_is_access_chain(ir_op(ir, pointer)) && !ir_has_flag(ir, pointer, NODE_DECORATED) &&
                 ir_arg_count(ir, pointer) + path.count <= job_option(ir->job, SPRY_OPTION_MAX_ACCESS_CHAIN_INDEXES);
  if (!extends && op_is_access_chain(ir_op(ir, pointer))) set_mark(marks, pointer, mark_of(marks, pointer) + 1);
  Span head = extends ? ir_args(ir, pointer) : (Span){&pointer, 1};
  words_append(ir->scratch, &args, head.items, head.count);
  for (uint32_t i = 0; i < path.count; i++) vec_push(ir->scratch, args, ir_uint(ir, path.items[i]));
  Cursor cursor = ir_before(ir, load);
  Ref type = ir_pointer_type(ir, ir_storage_class(ir, pointer), ir_type(ir, extract));
  Ref chain = emit_like(&cursor, pointer, KIN_DERIVED, OpAccessChain, type, span_of(args), NONE);
  uint32_t access[] = {MemoryAccessAligned, is_aligned_physical_load(ir, load) ? alignment_of_part(ir, load, path) : 0};
  Ref part =
      emit_like(&cursor, load, KIN_VALUE, OpLoad, ir_type(ir, extract), LIST(chain), (Span){access, access[1] ? 2 : 0});
  ir_copy_attributes(ir, part, extract);
  ir_replace(ir, extract, part);
  ir_node(ir, part)->id = ir_node(ir, extract)->id;
  ir_node(ir, extract)->id = 0;
}

static bool is_sole_use_of_chain(const Ir *ir, Marks marks, Ref load) {
  Ref pointer = load_pointer(ir, load);
  return op_is_access_chain(ir_op(ir, pointer)) && mark_of(marks, pointer) == 1;
}

static bool narrow_chosen(Ir *ir, const Survey *survey) {
  bool changed = false;
  vec_each (Ref, extract, survey->extracts)
    if (wide_load_of(survey, extract_composite(ir, *extract))->narrows) load_part(ir, survey->marks, *extract);
  vec_each (WideLoad, wide, survey->loads) {
    if (!wide->narrows) continue;
    if (is_sole_use_of_chain(ir, survey->marks, wide->load)) ir_remove(ir, load_pointer(ir, wide->load));
    ir_remove(ir, wide->load);
    changed = true;
  }
  return changed;
}

bool narrow_loads(Ir *ir, Function *function) {
  keep_analyses(function, ANALYSIS_CFG);
  Survey survey = survey_loads(ir, function);
  vec_each (WideLoad, wide, survey.loads) {
    bool frees_chain = is_sole_use_of_chain(ir, survey.marks, wide->load);
    uint32_t kind = ir_op(ir, ir_type(ir, wide->load));
    bool is_aggregate = kind == OpTypeStruct || kind == OpTypeArray;
    bool is_mostly_unused = is_aggregate && wide->extracts * 4 <= ir_part_count(ir, ir_type(ir, wide->load));
    wide->narrows =
        (wide->extracts <= (uint32_t)frees_chain + is_aggregate || is_mostly_unused) && can_narrow(ir, wide);
  }
  return narrow_chosen(ir, &survey);
}

static void reduce_loads_in(Ir *ir, Function *function, double threshold) {
  Survey survey = survey_loads(ir, function);
  Map seen = {0};
  vec_each (Ref, extract, survey.extracts) {
    uint64_t part = map_key(extract_composite(ir, *extract), ir_literal(ir, *extract, EXTRACT_PATH));
    wide_load_of(&survey, extract_composite(ir, *extract))->distinct_parts += !map_get(&seen, part);
    map_put(ir->scratch, &seen, part, 1);
  }
  vec_each (WideLoad, wide, survey.loads) {
    Ref type = ir_type(ir, wide->load);
    uint32_t count = ir_part_count(ir, type) ? ir_part_count(ir, type) : UINT32_MAX;
    wide->narrows = (ir_op(ir, type) == OpTypeStruct || ir_op(ir, type) == OpTypeArray) && can_narrow(ir, wide) &&
                    wide->distinct_parts < threshold * count;
  }
  narrow_chosen(ir, &survey);
}

void reduce_load_size(Ir *ir, const char *threshold) {
  uint64_t bits = eval_float_bits(0.9, 64);
  const char *problem =
      threshold ? number_parse(number_float_type(64, NULL), threshold, strlen(threshold), &bits) : NULL;
  if (problem) job_fail(ir->job, SPRY_ERROR_ARGUMENT, "--reduce-load-size: '%s' %s", threshold, problem);
  ir_each (ir, ref, ir->functions) {
    Function *function = ir_function(ir, ref);
    if (!function->blocks.count) continue;
    require_cfg(ir, function);
    Scratch scratch = begin_scratch(ir);
    reduce_loads_in(ir, function, eval_float_value(bits, 64));
    end_scratch(ir, scratch);
  }
}
