/* Whether two stages agree on what each binding and each byte of a shared block is.
 *
 * Vulkan lets stages see the same bytes as different types, but a shader that does so has nearly always missed a change
 * to the other. So it is an error where both use the bytes, and a warning where one does. */
#include "base/sort.h"
#include "stages/check.h"

typedef struct ResourcePair {
  StageCheck *check;
  Party parties[2];  /* the earlier stage's, and the later one's */
  const char *place; /* such as "set 0, binding 1" */
} ResourcePair;

/* A member that is no plain struct, at its offset in the block or in an element of an array. */
typedef struct BlockPiece {
  const SpryField *field;
  uint64_t start, end;
} BlockPiece;

typedef Vec(BlockPiece) BlockPieces;

static void add_pieces(Arena *arena, BlockPieces *pieces, const SpryField *block, uint64_t base) {
  for (uint32_t i = 0; i < block->member_count; i++) {
    const SpryField *member = block->members[i];
    uint64_t start = base + member->offset, size = member->size;
    if (member->offset == SPRY_NONE) continue;
    if (member->kind == SPRY_KIND_STRUCT && !member->dimension_count) {
      add_pieces(arena, pieces, member, start);
      continue;
    }
    if (member->dimension_count && !member->dimensions[0]->length) size = LAYOUT_HUGE_SIZE;
    vec_push(arena, *pieces, (BlockPiece){member, start, start + size});
  }
}

static bool piece_before(const void *context, const void *a, const void *b) {
  (void)context;
  return ((const BlockPiece *)a)->start < ((const BlockPiece *)b)->start;
}

/* A member may lie in the padding of the one before it. */
static BlockPieces pieces_of(Arena *arena, const SpryField *block) {
  BlockPieces pieces = {0};
  add_pieces(arena, &pieces, block, 0);
  sort_stable(arena, pieces.items, pieces.count, sizeof(BlockPiece), piece_before, NULL);
  for (uint32_t i = 1; i < pieces.count; i++)
    pieces.items[i - 1].end = MIN(pieces.items[i - 1].end, pieces.items[i].start);
  return pieces;
}

/* One stage may declare less of an array than the other. */
static bool reads_alike(const SpryField *a, const SpryField *b) {
  if (a->kind != b->kind || a->width != b->width || a->columns != b->columns ||
      a->dimension_count != b->dimension_count)
    return false;
  for (uint32_t i = 0; i < a->dimension_count; i++)
    if (a->dimensions[i]->stride != b->dimensions[i]->stride) return false;
  return a->rows == b->rows && a->matrix_stride == b->matrix_stride && a->row_major == b->row_major;
}

static const char *described_piece(StageCheck *check, const BlockPiece *piece) {
  const SpryField *field = piece->field;
  Text text = {.arena = &check->job->arena};
  text_printf(&text, "%s%s%s at offset %llu", describe_field_type(check, field, 0), *field->name ? " " : "",
              field->name, (unsigned long long)piece->start);
  if (field->dimension_count) text_printf(&text, " with a stride of %u", field->dimensions[0]->stride);
  if (field->matrix_stride)
    text_printf(&text, " with %s %u bytes apart", field->row_major ? "rows" : "columns", field->matrix_stride);
  return text_string(&text);
}

static void report_difference(const ResourcePair *pair, SprySeverity severity, const char *verb, const char *earlier_is,
                              const char *later_is) {
  StageCheck *check = pair->check;
  if (!wants_mismatch(check, severity)) return;
  report_mismatch(check, severity, pair->parties[1], NULL, "the stages disagree on %s: %s %s %s, but %s %s %s",
                  pair->place, describe_party(check, pair->parties[1]), verb, later_is,
                  describe_party(check, pair->parties[0]), verb, earlier_is);
}

typedef struct Disagreement {
  uint32_t users; /* how many of the two stages use the bytes */
  BlockPiece pieces[2];
} Disagreement;

/* Keeps the first disagreement with the most users. */
static void compare_blocks(Arena *arena, Disagreement *worst, const SpryField *earlier, const SpryField *later) {
  BlockPieces first = pieces_of(arena, earlier), second = pieces_of(arena, later);
  for (uint32_t i = 0, j = 0; i < first.count && j < second.count;) {
    const BlockPiece *a = &first.items[i], *b = &second.items[j];
    uint32_t users = (a->field->access != 0) + (b->field->access != 0u);
    if (a->start == b->start && reads_alike(a->field, b->field)) {
      compare_blocks(arena, worst, a->field, b->field);
    } else if (a->start < b->end && b->start < a->end && users > worst->users) {
      *worst = (Disagreement){users, {*a, *b}};
    }
    i += a->end <= b->end;
    j += b->end <= a->end;
  }
}

/* Such as HLSL's ByteAddressBuffer, which gives its bytes no type. */
static bool is_raw_buffer(const SpryField *block) {
  const SpryField *words = block->member_count == 1 ? block->members[0] : NULL;
  return words && words->kind == SPRY_KIND_UINT && words->rows == 1 && words->dimension_count == 1 &&
         !words->dimensions[0]->length;
}

static void check_block_pair(const ResourcePair *pair, const SpryField *earlier, const SpryField *later) {
  if (is_raw_buffer(earlier) || is_raw_buffer(later)) return;
  Disagreement worst = {0};
  compare_blocks(&pair->check->job->scratch, &worst, earlier, later);
  if (!worst.users) return;
  report_difference(pair, worst.users == 2 ? SPRY_SEVERITY_ERROR : SPRY_SEVERITY_WARNING, "has",
                    described_piece(pair->check, &worst.pieces[0]), described_piece(pair->check, &worst.pieces[1]));
}

static Party block_party(const PipelineStage *stage, const Declared *declared, const SpryField *field) {
  return (Party){stage, declared->variable, *field->name ? field->name : field->type};
}

/* A combined image sampler also serves a shader that wants only its image or its sampler. */
static bool is_part_of_combined(const SpryDescriptor *descriptor) {
  return descriptor->type <= 2; /* VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE */
}

/* Whether a shader compares depths is no property of the image. */
static bool same_image_type(const char *a, const char *b) {
  size_t shared = MIN(strlen(a), strlen(b));
  return !strncmp(a, b, shared) && (a[shared] == b[shared] || !strcmp((a[shared] ? a : b) + shared, "Shadow"));
}

static void check_descriptor_pair(const ResourcePair *pair, const SpryDescriptor *earlier,
                                  const SpryDescriptor *later) {
  Arena *arena = &pair->check->job->arena;
  if (earlier->type != later->type) {
    if (!is_part_of_combined(earlier) || !is_part_of_combined(later))
      report_difference(pair, SPRY_SEVERITY_ERROR, "is a", earlier->type_name, later->type_name);
  } else if (earlier->field->kind == SPRY_KIND_OPAQUE && !same_image_type(earlier->field->type, later->field->type)) {
    report_difference(pair, SPRY_SEVERITY_ERROR, "is a", earlier->field->type, later->field->type);
  } else if (earlier->count != later->count && earlier->count && later->count) {
    report_difference(pair, SPRY_SEVERITY_WARNING, "has a count of", arena_printf(arena, "%u", earlier->count),
                      arena_printf(arena, "%u", later->count));
  }
  if (earlier->type == later->type) check_block_pair(pair, earlier->field, later->field);
}

static uint64_t binding_key(const SpryDescriptor *descriptor) { return map_key(descriptor->set, descriptor->binding); }

/* A stage that gives one binding several types does so on purpose. */
static bool has_alias(const SpryEntryPoint *entry, uint32_t at) {
  uint64_t key = binding_key(entry->descriptors[at]);
  return (at && binding_key(entry->descriptors[at - 1]) == key) ||
         (at + 1 < entry->descriptor_count && binding_key(entry->descriptors[at + 1]) == key);
}

void check_shared_resources(StageCheck *check, const PipelineStage *earlier, const PipelineStage *later) {
  const SpryEntryPoint *first = earlier->entry, *second = later->entry;
  for (uint32_t i = 0, j = 0; i < first->descriptor_count && j < second->descriptor_count;) {
    const SpryDescriptor *a = first->descriptors[i], *b = second->descriptors[j];
    if (binding_key(a) == binding_key(b) && !has_alias(first, i) && !has_alias(second, j)) {
      ResourcePair pair = {check,
                           {block_party(earlier, declared_of(ReflectedDescriptor, a), a->field),
                            block_party(later, declared_of(ReflectedDescriptor, b), b->field)},
                           arena_printf(&check->job->scratch, "set %u, binding %u", a->set, a->binding)};
      check_descriptor_pair(&pair, a, b);
    }
    i += binding_key(a) <= binding_key(b);
    j += binding_key(b) <= binding_key(a);
  }
  const SpryPushConstants *a = first->push_constants, *b = second->push_constants;
  if (!a || !b) return;
  ResourcePair pair = {check,
                       {block_party(earlier, declared_of(ReflectedPushConstants, a), a->field),
                        block_party(later, declared_of(ReflectedPushConstants, b), b->field)},
                       "the push constants"};
  check_block_pair(&pair, a->field, b->field);
}
