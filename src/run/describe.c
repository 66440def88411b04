/* Entry points, places and values as text. */
#include "run/run.h"

#include "base/bits.h"
#include "text/number.h"

void describe_entry_point(Text *text, const Inst *entry) {
  text_printf(text, "%s entry point '", grammar_name(KindExecutionModel, entry->words[1]));
  for (const char *at = inst_string(entry, 3); *at; at++) {
    if ((uint8_t)*at < ' ' || *at == 0x7F)
      text_printf(text, "\\x%02X", (unsigned)*at);
    else
      text_add_char(text, *at);
  }
  text_add_char(text, '\'');
}

static void describe_texel(Text *text, uint64_t offset) {
  text_add(text, " texel");
  for (uint32_t axis = 0; axis < 3; axis++)
    text_printf(text, "%c%u", axis ? ',' : ' ',
                (uint32_t)(offset >> (TEXEL_X_SHIFT + axis * TEXEL_AXIS_BITS) & low_bits(TEXEL_AXIS_BITS)));
  uint32_t within = (uint32_t)(offset & low_bits(TEXEL_X_SHIFT));
  if (within >> TEXEL_SAMPLE_SHIFT) text_printf(text, " sample %u", within >> TEXEL_SAMPLE_SHIFT);
  text_printf(text, " component %u", within % (1 << TEXEL_SAMPLE_SHIFT) / TEXEL_COMPONENT_BYTES);
}

static void describe_owner(Text *text, HostPlace place) {
  if (place.space < SPACE_BUFFER && place.element >> PLACE_INVOCATION_SHIFT)
    text_printf(text, "invocation %u ", place.element >> PLACE_INVOCATION_SHIFT);
  if (place.space >= SPACE_BUFFER || !(place.element & (PLACE_OF_PATCH | PLACE_OF_VERTEX)))
    text_printf(text, "invocation %u ", place.group);
  else if (place.element & PLACE_OF_VERTEX)
    text_printf(text, "vertex %u ", place.group);
}

void describe_place(Text *text, HostPlace place) {
  if (place.space < SPACE_BUFFER || place.space == SPACE_STAGE_DATA || place.space == SPACE_ACT)
    describe_owner(text, place);
  switch (place.space) {
    case SPACE_DISCARD: text_add(text, "discarded"); return;
    case SPACE_BUILT_IN: text_printf(text, "%s component ", grammar_name(KindBuiltIn, place.number)); break;
    case SPACE_LOCATION:
      text_printf(text, "location %u", place.number);
      if (place.element % PLACE_OF_VERTEX) text_printf(text, " index %u", place.element % PLACE_OF_VERTEX);
      text_add(text, " component ");
      break;
    case SPACE_ACT:
      text_printf(text, "act %u %s", place.number, opcode_name(place.element));
      if (place.offset)
        text_printf(text, " word %u component %u", (uint32_t)(place.offset >> 32), (uint32_t)place.offset);
      return;
    case SPACE_STAGE_DATA: text_printf(text, "%s offset ", grammar_name(KindStorageClass, place.number)); break;
    case SPACE_PHYSICAL: text_add(text, "address "); break;
    default:
      text_printf(text, "set %d binding %d", (int)place.group, (int)place.number);
      if (place.element) text_printf(text, " element %u", place.element);
      if (place.space == SPACE_IMAGE) {
        describe_texel(text, place.offset);
        return;
      }
      text_add(text, " offset ");
  }
  text_add_unsigned(text, place.offset);
}

/* The host does not see signedness, so integers are unsigned. */
void describe_scalar(Text *text, Scalar value) {
  if (value.undefined || value.kind == EVAL_BOOL) {
    text_add(text, value.marks & MARK_POISON ? "poison"
                   : value.undefined         ? "undefined"
                   : value.bits              ? "true"
                                             : "false");
    return;
  }
  bool is_float = value.kind == EVAL_FLOAT;
  char digits[NUMBER_TEXT_SIZE];
  uint32_t words[] = {(uint32_t)value.bits, (uint32_t)(value.bits >> 32)};
  NumberType type = is_float ? number_float_type(value.width, NULL) : number_integer_type(value.width, false);
  text_printf(text, "%c%u ", is_float ? 'f' : 'u', value.width);
  text_append(text, digits, (size_t)(number_print(digits, type, words) - digits));
}
