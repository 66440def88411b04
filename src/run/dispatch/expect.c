/* Holds results against what they were expected to be. A float may be off by the tolerance, times its size if that is
 * above 1. */
#include <math.h>

#include "run/dispatch/dispatcher.h"

enum { SHOWN_MISMATCHES = 4 };

static bool is_close(double actual, double expected, double tolerance) {
  if (isnan(expected) || isinf(expected)) return isnan(expected) ? isnan(actual) : actual == expected;
  return fabs(actual - expected) <= tolerance * fmax(fabs(expected), 1);
}

/* Returns whether this one is to be shown. */
static bool count_mismatch(Dispatcher *dispatcher, BoundSetting *expectation) {
  dispatcher->name.count = dispatcher->text.count = dispatcher->type.count = 0;
  return expectation->mismatches++ < SHOWN_MISMATCHES && begin_error(dispatcher);
}

static void report_mismatch(Dispatcher *dispatcher, const char *suffix) {
  report_at(dispatcher, SPRY_SEVERITY_ERROR, NULL, "%s%s is %s, and was expected to be %s",
            text_string(&dispatcher->name), suffix, text_string(&dispatcher->text), text_string(&dispatcher->type));
}

static void count_the_rest(Dispatcher *dispatcher, const BoundSetting *expectation) {
  if (expectation->mismatches > SHOWN_MISMATCHES)
    report_at(dispatcher, SPRY_SEVERITY_NOTE, NULL, "%u values of '%s' are not as expected in all",
              expectation->mismatches, expectation->target.setting->target);
}

typedef struct ScalarCheck {
  BoundSetting *expectation;
  const Cell *expected, *actual; /* with no actual cells, they are loaded */
  const char *suffix;
} ScalarCheck;

static void check_scalar(Machine *machine, void *context, Cell pointer, const Type *scalar) {
  Dispatcher *dispatcher = dispatcher_of(machine);
  ScalarCheck *check = context;
  Cell expected = *check->expected++, actual;
  EvalType type = scalar->numeric;
  if (check->actual)
    actual = *check->actual++;
  else
    peek_cells(machine, pointer, (Value){&actual, scalar});
  bool agrees = type.kind == EVAL_FLOAT
                    ? is_close(eval_float_value(actual.bits, type.width), eval_float_value(expected.bits, type.width),
                               check->expectation->tolerance)
                    : actual.bits == expected.bits;
  if (expected.undefined || (agrees && !actual.undefined) || !count_mismatch(dispatcher, check->expectation)) return;
  if (check->expectation->target.is_discard)
    text_add(&dispatcher->name, "discarded");
  else
    name_pointee(&dispatcher->name, dispatcher, pointer, scalar);
  format_scalar(&dispatcher->text, actual, scalar);
  format_scalar(&dispatcher->type, expected, scalar);
  report_mismatch(dispatcher, check->suffix);
}

void expect_of_copy(Dispatcher *dispatcher, BoundSetting *expectation, uint32_t number, Position position,
                    Value value) {
  uint32_t each = value.type->cells, copies = expectation->values.count / each;
  if (copies > 1 && number >= copies) return;
  PositionSuffix suffix = position_suffix(dispatcher, position);
  ScalarCheck check = {expectation, expectation->values.cells + (copies > 1 ? (size_t)number * each : 0), value.cells,
                       suffix.text};
  visit_scalars(&dispatcher->machine, expectation->target.pointer, value.type, each, check_scalar, &check);
  expectation->met++;
}

void finish_expectation(Dispatcher *dispatcher, BoundSetting *expectation) {
  uint32_t copies = expectation->values.count / expectation->target.type->cells;
  count_the_rest(dispatcher, expectation);
  if (expectation->met < copies && begin_error(dispatcher))
    report_at(dispatcher, SPRY_SEVERITY_ERROR, NULL, "'%s' was expected %u times, and the shader gave it %u times",
              expectation->target.setting->target, copies, expectation->met);
}

/* The expected value is rounded to the format first, so that 0.5 can be asked of eight bits. */
static void expect_of_texels(Dispatcher *dispatcher, BoundSetting *expectation) {
  Machine *machine = &dispatcher->machine;
  const Target *target = &expectation->target;
  uint64_t first, count = texels_of_target(dispatcher, target, &first);
  const Texture *texture = region_of(machine, target->pointer)->texture;
  const TexelFormat *format = texture->format;
  TexelValues given = values_for_texels(dispatcher, target, count);
  uint32_t channels = texel_format_channels(format);
  for (uint64_t at = 0; at < count * channels; at++) {
    uint32_t channel = (uint32_t)(at % channels);
    uint8_t rounded[16] = {0};
    Cell pointer = {(first + at / channels) * TEXEL_PITCH, target->pointer.region};
    set_channel_value(format, rounded, channel, given.values[at % given.count]);
    double actual = channel_value(format, texel_bytes(texture, first + at / channels), channel);
    bool undefined = read_texel_part(machine, pointer, EVAL_INT, 64).undefined;
    bool agrees =
        is_close(actual, channel_value(format, rounded, channel), holds_integers(format) ? 0 : expectation->tolerance);
    if (given.is_any[at % given.count] || (agrees && !undefined) || !count_mismatch(dispatcher, expectation)) continue;
    name_pointee(&dispatcher->name, dispatcher, pointer, NULL);
    if (undefined) text_add(&dispatcher->text, "undefined");
    if (!undefined) format_real(&dispatcher->text, actual, holds_integers(format) ? 64 : 32);
    format_real(&dispatcher->type, given.values[at % given.count], 64);
    report_mismatch(dispatcher, (char[]){'.', "rgba"[channel], 0});
  }
}

void expect_of_memory(Dispatcher *dispatcher, BoundSetting *expectation) {
  const Target *target = &expectation->target;
  ScalarCheck check = {expectation, expectation->values.cells, NULL, ""};
  if (target->type->holds_handles)
    expect_of_texels(dispatcher, expectation);
  else
    visit_scalars(&dispatcher->machine, target->pointer, target->type, expectation->values.count, check_scalar, &check);
  count_the_rest(dispatcher, expectation);
}
