/* What rules look up: decorations, the shapes of types, constants and uses. */
#include "val/shapes.h"

/* ---- Decorations ---- */

/* Takes the annotation section. */
void val_gather_decorations(Validator *v, const Inst *first, const Inst *end) {
  decorations_gather(&v->decorations, v->arena, &v->index, first, end);
  val_require_at(v, v->decorations.overflow, !v->decorations.overflow, NULL,
                 "decoration groups expand to more than %d decorations for each word of the module",
                 MAX_DECORATIONS_PER_WORD);
}

/* ---- Shapes ---- */

static uint32_t float_holds(uint32_t width, uint32_t encoding) {
  switch (encoding) {
    case NO_ENCODING: return width == 16 ? HOLDS_FLOAT16 : width == 64 ? HOLDS_FLOAT64 : 0;
    case FPEncodingBFloat16KHR: return HOLDS_BFLOAT16;
    case FPEncodingFloat8E4M3EXT:
    case FPEncodingFloat8E5M2EXT: return HOLDS_FLOAT8;
    default: return HOLDS_OTHER_FLOAT | (width < 8 ? HOLDS_SUB_BYTE_FLOAT : 0);
  }
}

static void make_other(Shape *shape, uint32_t holds) {
  shape->form = FORM_OTHER;
  shape->holds = holds;
}

static void make_struct(Validator *v, Shape *shape) {
  uint32_t depth = 0;
  shape->form = FORM_STRUCT;
  shape->count = shape->inst->word_count - 2u;
  shape->member_decorations = decorations_member_links(&v->decorations, shape->id);
  for (uint32_t i = 0; i < shape->count; i++) {
    const Shape *member = val_member(v, shape, i);
    shape->holds |= member->holds;
    depth = MAX(depth, member->depth);
  }
  shape->depth = (uint16_t)MIN(depth + 1, UINT16_MAX);
  if (val_decoration(v, shape->id, DecorationBlock) || val_decoration(v, shape->id, DecorationBufferBlock))
    shape->holds |= HOLDS_BLOCK;
}

static uint32_t known_count(const Validator *v, uint32_t id) {
  uint64_t count = 0;
  val_constant(v, id, &count);
  return (uint32_t)MIN(count, UINT32_MAX);
}

void val_declare_forward_pointer(Validator *v, const Inst *inst) {
  make_pointer(shape_for(v, inst, val_facts_of(v, inst)));
}

Shape *val_declare_type(Validator *v, const Inst *inst) {
  Shape *shape = shape_for(v, inst, val_facts_of(v, inst));
  const uint32_t *words = inst->words;
  uint32_t count;
  switch (inst->opcode) {
    case OpTypeVoid: make_void(shape); break;
    case OpTypeBool: make_scalar(shape, SCALAR_BOOL, 0, HOLDS_BOOL); break;
    case OpTypeInt:
      make_scalar(shape, words[3] ? SCALAR_SIGNED : SCALAR_UNSIGNED, words[2],
                  words[2] == 8    ? HOLDS_INT8
                  : words[2] == 16 ? HOLDS_INT16
                  : words[2] == 64 ? HOLDS_INT64
                                   : 0);
      break;
    case OpTypeFloat:
      shape->encoding = inst->word_count > 3 ? words[3] : NO_ENCODING;
      make_scalar(shape, SCALAR_FLOAT, words[2], float_holds(words[2], shape->encoding));
      break;
    case OpTypeVector:
      make_container(shape, val_type(v, words[2]), FORM_VECTOR, words[3], words[3] > 4 ? HOLDS_LONG_VECTOR : 0);
      break;
    case OpTypeVectorIdEXT:
      count = known_count(v, words[3]);
      make_container(shape, val_type(v, words[2]), FORM_VECTOR, count,
                     HOLDS_VECTOR_ID | (count > 4 ? HOLDS_LONG_VECTOR : 0));
      break;
    case OpTypeMatrix: make_container(shape, val_type(v, words[2]), FORM_MATRIX, words[3], HOLDS_MATRIX); break;
    case OpTypeCooperativeMatrixKHR:
    case OpTypeCooperativeMatrixNV:
      make_container(shape, val_type(v, words[2]), FORM_COOPERATIVE_MATRIX, 0, HOLDS_COOPERATIVE_MATRIX);
      break;
    case OpTypeTensorARM:
      make_container(shape, val_type(v, words[2]), FORM_TENSOR, 0,
                     inst->word_count > 4 ? HOLDS_TENSOR : HOLDS_TENSOR | HOLDS_NO_NULL);
      break;
    case OpTypeArray:
      count = known_count(v, words[3]);
      make_container(shape, val_type(v, words[2]), FORM_ARRAY, count, count ? 0 : HOLDS_SPEC_LENGTH);
      shape->depth = shape->element->depth;
      break;
    case OpTypeRuntimeArray:
      make_container(shape, val_type(v, words[2]), FORM_RUNTIME_ARRAY, 0, HOLDS_RUNTIME_ARRAY | HOLDS_NO_NULL);
      shape->depth = shape->element->depth;
      break;
    case OpTypeNodePayloadArrayAMDX: make_container(shape, val_type(v, words[2]), FORM_OTHER, 0, HOLDS_NO_NULL); break;
    case OpTypeStruct: make_struct(v, shape); break;
    case OpTypePointer:
      shape->element = val_type(v, words[3]);
      make_pointer(shape);
      break;
    case OpTypeUntypedPointerKHR: make_pointer(shape); break;
    case OpTypeFunction: make_function_type(shape, val_type(v, words[2])); break;
    case OpTypeImage:
    case OpTypeSampledImage:
      make_container(shape, val_type(v, words[2]), FORM_OTHER, 0, 0);
      shape->holds =
          HOLDS_OPAQUE | HOLDS_HANDLE | HOLDS_NO_NULL | (inst->opcode == OpTypeImage ? 0 : HOLDS_SAMPLED_IMAGE);
      break;
    case OpTypeSampler:
    case OpTypeAccelerationStructureKHR: make_other(shape, HOLDS_OPAQUE | HOLDS_HANDLE | HOLDS_NO_NULL); break;
    case OpTypeTensorLayoutNV:
    case OpTypeTensorViewNV:
    case OpTypeGraphARM: make_other(shape, HOLDS_NO_NULL); break;
    case OpTypeBufferEXT: make_other(shape, HOLDS_OPAQUE | HOLDS_NO_NULL); break;
    case OpTypeRayQueryKHR:
      make_other(shape, HOLDS_OPAQUE | HOLDS_NON_DESCRIPTOR | HOLDS_NO_NULL | HOLDS_RAY_QUERY);
      break;
    case OpTypeEvent:
    case OpTypeDeviceEvent:
    case OpTypeReserveId:
    case OpTypeQueue: make_other(shape, HOLDS_OPAQUE | HOLDS_NON_DESCRIPTOR); break;
    default: make_other(shape, HOLDS_OPAQUE | HOLDS_NON_DESCRIPTOR | HOLDS_NO_NULL);
  }
  v->holds |= shape->holds;
  if (shape->form & (FORM_STRUCT | FORM_ANY_ARRAY)) vec_push(v->arena, v->aggregates, shape);
  return shape;
}

/* Types share parts, so each pair is compared once. A pair on record is taken to match; a mismatch drops the record. */
bool val_types_match_logically(Validator *v, const Shape *a, const Shape *b) {
  ArenaMark mark = arena_mark(&v->job->scratch);
  Vec(const Shape *) pending = {0};
  bool match = true;
  for (;; b = vec_pop(pending), a = vec_pop(pending)) {
    if (a != b && !map_get(&v->matches, map_key(a->id, b->id))) {
      match = a->opcode == b->opcode &&
              (a->form == FORM_STRUCT ? a->count == b->count
                                      : a->form == FORM_ARRAY && a->inst->words[3] == b->inst->words[3]);
      if (!match) break;
      map_put(v->arena, &v->matches, map_key(a->id, b->id), 1);
      for (uint32_t i = 0; i < (a->form == FORM_STRUCT ? a->count : 1); i++) {
        vec_push(&v->job->scratch, pending, a->form == FORM_STRUCT ? val_member(v, a, i) : a->element);
        vec_push(&v->job->scratch, pending, a->form == FORM_STRUCT ? val_member(v, b, i) : b->element);
      }
    }
    if (!pending.count) break;
  }
  if (!match) v->matches = (Map){0};
  arena_rewind(&v->job->scratch, mark);
  return match;
}

bool val_awaits_image_format(const Validator *v, const Shape *a, const Shape *b) {
  enum { FORMAT_WORD = 8, DEEPEST_NEST = 16 };
  if (!v->job->options->will_legalize) return false;
  for (uint32_t depth = 0; depth < DEEPEST_NEST && a->opcode == b->opcode && a->count == b->count; depth++) {
    if (a->opcode == OpTypeImage)
      return memcmp(a->inst->words + 2, b->inst->words + 2, (FORMAT_WORD - 2) * sizeof(uint32_t)) == 0;
    a = a->element;
    b = b->element;
  }
  return false;
}

/* ---- Constants ---- */

bool val_signed_constant(const Validator *v, uint32_t id, int64_t *value) {
  uint64_t bits;
  if (!val_constant(v, id, &bits)) return false;
  const Shape *type = val_type_of(v, id);
  *value = type->scalar == SCALAR_SIGNED ? sign_extend(bits, MIN(type->width, 64)) : (int64_t)bits;
  return true;
}

/* ---- Uses ---- */

typedef struct UseLists {
  uint32_t *starts; /* by 1 + the definition's number; a list ends where the next starts */
  struct Use *uses;
} UseLists;

static UseLists *list_uses(Validator *v) {
  const Index *index = &v->index;
  UseLists *lists = arena_new(v->arena, UseLists);
  uint32_t *starts = lists->starts = arena_zeroed_array(v->arena, uint32_t, index->inst_count + 2);
  for (uint32_t at = HEADER_WORDS; at < index->word_count; at++)
    if (kind_is_use(index->kinds[at])) starts[val_facts(v, index->words[at]) - v->facts + 1]++;
  for (uint32_t i = 1; i < index->inst_count + 2; i++) starts[i] += starts[i - 1];
  lists->uses = arena_array(v->arena, struct Use, starts[index->inst_count + 1]);
  for (uint32_t user = index->inst_count; user--;) {
    const Inst *inst = &index->insts[user];
    const uint8_t *kinds = index_kinds(index, inst);
    for (uint32_t word = inst->word_count; --word;)
      if (kind_is_use(kinds[word]))
        lists->uses[--starts[val_facts(v, inst->words[word]) - v->facts + 1]] = (struct Use){user, word};
  }
  return lists;
}

Uses val_uses(Validator *v, uint32_t id) {
  if (!v->use_lists) v->use_lists = list_uses(v);
  const uint32_t *start = &v->use_lists->starts[val_facts(v, id) - v->facts + 1];
  return (Uses){v->use_lists->uses + start[0], start[1] - start[0]};
}

Words val_users_in_code(Validator *v, uint32_t constant, uint32_t decoration) {
  Words stack = {0}, users = {0};
  for (vec_push(v->arena, stack, constant); stack.count;) {
    Uses uses = val_uses(v, vec_pop(stack));
    for (uint32_t i = 0; i < uses.count; i++) {
      const Inst *user = &v->index.insts[uses.items[i].user];
      uint64_t key = map_key(decoration, user->id);
      if (val_function_of(v, user)) {
        vec_push(v->arena, users, uses.items[i].user);
      } else if (user->id && !inst_is_extended(user) && !map_get(&v->followed_globals, key)) {
        map_put(v->arena, &v->followed_globals, key, true);
        vec_push(v->arena, stack, user->id);
      }
    }
  }
  return users;
}
