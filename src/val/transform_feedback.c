/* Offsets on inputs and outputs, and the outputs that a Vulkan stage with the Xfb mode captures. */
#include "base/sort.h"
#include "val/interface.h"

/* A variable or member that has an XfbBuffer. */
typedef struct Capture {
  const Inst *variable;
  const Decorated *stride, *stream; /* NULL where it has none */
  uint32_t buffer;
  uint64_t offset, end; /* equal unless it has an Offset */
} Capture;

typedef Vec(Capture) Captures;

static const Decorated *inherited(const Validator *v, const Decorated *own, const Decorated *outer, uint32_t kind) {
  const Decorated *decoration = val_find_decoration(v, own, kind);
  return decoration ? decoration : val_find_decoration(v, outer, kind);
}

static void require_capture_buffer(Validator *v, const Decorated *own, const Decorated *outer) {
  const Decorated *offset = val_find_decoration(v, own, DecorationOffset);
  val_check_at(
      v, offset->inst,
      !offset || (inherited(v, own, outer, DecorationXfbBuffer) && inherited(v, own, outer, DecorationXfbStride)),
      STANDALONE("Offset-04716"), "an output with an Offset is captured, so it needs an XfbBuffer and an XfbStride");
}

void check_stage_offsets(Validator *v, const Stage *stage, const Global *global) {
  const Inst *inst = global->inst;
  const Decorated *list = val_decorations(v, inst->id);
  bool output = global->storage == StorageClassOutput;
  const Shape *whole = variable_type(v, inst);
  /* A task shader's block is laid out like a buffer. */
  if (list_has(v, list, DecorationPerTaskNV) || val_member_decoration(v, whole, 0, DecorationPerTaskNV)) return;
  if (has_member_with(whole, DecorationOffset)) {
    val_check_at(v, inst, output, STANDALONE("Offset-12509"), "the members of the input %s cannot have an Offset",
                 val_name(v, inst->id));
    val_check_at(v, inst, val_has(v, CapabilityTransformFeedback), STANDALONE("Offset-04716"),
                 "the members of the output %s can have an Offset only for transform feedback", val_name(v, inst->id));
  }
  if (!output || !v->vulkan) return;
  require_capture_buffer(v, list, list);
  const Shape *type = stage_type(v, stage, global);
  for (uint32_t i = 0; has_member_with(type, DecorationOffset) && is_block(type) && i < type->count; i++)
    require_capture_buffer(v, val_member_decorations(v, type, i), list);
}

static void add_capture(Validator *v, Captures *captures, const Inst *variable, const Shape *type,
                        const Decorated *own) {
  const Decorated *outer = val_decorations(v, variable->id), *offset = val_find_decoration(v, own, DecorationOffset);
  const Decorated *buffer = inherited(v, own, outer, DecorationXfbBuffer);
  Capture capture = {variable, inherited(v, own, outer, DecorationXfbStride),
                     inherited(v, own, outer, DecorationStream)};
  if (offset && capture.stride) {
    uint32_t alignment = type_tally(v, type).largest_scalar;
    val_check_at(v, offset->inst, alignment < 4 || offset->operands[0] % alignment == 0,
                 alignment == 8 ? STANDALONE("Offset-04687") : STANDALONE("Offset-04691"),
                 "the Offset of this captured output must be a multiple of %u", alignment);
    val_check_at(v, offset->inst, alignment < 8 || capture.stride->operands[0] % 8 == 0, STANDALONE("Offset-04689"),
                 "64-bit numbers are captured, so the XfbStride must be a multiple of 8");
    capture.offset = offset->operands[0];
    capture.end = capture.offset + type_tally(v, type).packed_size;
  }
  if (!buffer) return;
  capture.buffer = buffer->operands[0];
  vec_push(v->arena, *captures, capture);
}

static void add_block(Validator *v, Captures *captures, const Inst *variable, const Shape *block) {
  uint32_t first = captures->count;
  uint64_t start = UINT64_MAX;
  bool wide = false;
  for (uint32_t i = 0; i < block->count; i++) {
    const Shape *member = val_member(v, block, i);
    uint32_t count = captures->count;
    add_capture(v, captures, variable, member, val_member_decorations(v, block, i));
    if (captures->count == count) continue;
    const Capture *capture = &vec_last(*captures);
    val_check_at(v, variable, capture->buffer == captures->items[first].buffer, STANDALONE("XfbBuffer-04697"),
                 "all members of a block must go to the same XfbBuffer");
    if (capture->end == capture->offset) continue;
    start = MIN(start, capture->offset);
    wide |= (member->holds & (HOLDS_INT64 | HOLDS_FLOAT64)) != 0;
  }
  val_check_at(v, variable, !wide || start % 8 == 0, STANDALONE("Offset-04690"),
               "a captured block with 64-bit numbers must start at a multiple of 8");
}

static bool capture_before(const void *context, const void *first, const void *second) {
  (void)context;
  const Capture *a = first, *b = second;
  return a->buffer != b->buffer ? a->buffer < b->buffer : a->offset < b->offset;
}

static bool agrees(const Decorated **known, const Decorated *next) {
  if (!*known) *known = next;
  return !next || next->operands[0] == (*known)->operands[0];
}

void check_transform_feedback(Validator *v, const Stage *stage) {
  Captures captures = {0};
  for (uint32_t i = 0; i < stage->count && captures.count <= v->index.word_count; i++) {
    const Global *global = stage->variables[i];
    const Shape *type = stage_type(v, stage, global);
    if (global->storage != StorageClassOutput || !type->id) continue;
    /* The blocks of an array go to a buffer each, so only a lone block can be compared with the rest. */
    if (is_block(type))
      add_block(v, &captures, global->inst, type);
    else
      add_capture(v, &captures, global->inst, type, val_decorations(v, global->inst->id));
  }
  sort_stable(&v->job->scratch, captures.items, captures.count, sizeof(Capture), capture_before, NULL);
  Capture buffer = {0}; /* what is known so far of the buffer in hand */
  vec_each (const Capture, capture, captures) {
    if (capture->buffer != buffer.buffer) buffer = (Capture){.buffer = capture->buffer};
    val_check_at(v, capture->variable, agrees(&buffer.stride, capture->stride), STANDALONE("XfbBuffer-04693"),
                 "the outputs that go to XfbBuffer %u must have the same XfbStride", buffer.buffer);
    if (capture->end == capture->offset) continue;
    val_check_at(v, capture->variable, agrees(&buffer.stream, capture->stream), STANDALONE("Stream-04694"),
                 "the outputs that go to XfbBuffer %u must have the same Stream", buffer.buffer);
    val_check_at(v, capture->variable, capture->offset >= buffer.end, STANDALONE("XfbBuffer-04696"),
                 "two outputs overlap at offset %llu of XfbBuffer %u", (unsigned long long)capture->offset,
                 buffer.buffer);
    buffer.end = capture->end;
  }
}
