/* The formats of texels, by GLSL's names. */
#include <math.h>

#include "run/texture.h"

// clang-format off
#define EVEN(name, vulkan_format, kind, bits, channels) \
  {name, vulkan_format, CHANNEL_##kind, {bits, (channels) > 1 ? (bits) : 0, (channels) > 2 ? (bits) : 0, (channels) > 3 ? (bits) : 0}}
#define FAMILY(suffix, kind, bits, one, two, four) \
  EVEN("r" suffix, one, kind, bits, 1), EVEN("rg" suffix, two, kind, bits, 2), EVEN("rgba" suffix, four, kind, bits, 4)

static const TexelFormat texel_formats[] = {
    FAMILY("8", UNORM, 8, 9, 16, 37),       FAMILY("8_snorm", SNORM, 8, 10, 17, 38),
    FAMILY("8ui", UINT, 8, 13, 20, 41),     FAMILY("8i", SINT, 8, 14, 21, 42),
    FAMILY("8_srgb", SRGB, 8, 15, 22, 43),
    FAMILY("16", UNORM, 16, 70, 77, 91),    FAMILY("16_snorm", SNORM, 16, 71, 78, 92),
    FAMILY("16ui", UINT, 16, 74, 81, 95),   FAMILY("16i", SINT, 16, 75, 82, 96),
    FAMILY("16f", FLOAT, 16, 76, 83, 97),
    FAMILY("32ui", UINT, 32, 98, 101, 107), FAMILY("32i", SINT, 32, 99, 102, 108),
    FAMILY("32f", FLOAT, 32, 100, 103, 109),
    EVEN("r64ui", 110, UINT, 64, 1),        EVEN("r64i", 111, SINT, 64, 1),
    EVEN("d16", 124, UNORM, 16, 1),         EVEN("d32f", 126, FLOAT, 32, 1),
    {"bgra8", 44, CHANNEL_UNORM, {8, 8, 8, 8}, true},
    {"bgra8_srgb", 50, CHANNEL_SRGB, {8, 8, 8, 8}, true},
    {"rgb10_a2", 64, CHANNEL_UNORM, {10, 10, 10, 2}},
    {"rgb10_a2ui", 68, CHANNEL_UINT, {10, 10, 10, 2}},
    {"r11f_g11f_b10f", 122, CHANNEL_FLOAT, {11, 11, 10}},
};
#undef FAMILY
#undef EVEN
// clang-format on

static bool spells_format(const char *name, const char *end, const char *format) {
  for (;; name++, format++) {
    while (name < end && *name == '_') name++;
    format += *format == '_';
    if (name == end || !*format) return name == end && !*format;
    if ((*name >= 'A' && *name <= 'Z' ? *name - 'A' + 'a' : *name) != *format) return false;
  }
}

const TexelFormat *texel_format_named(const char *name, size_t length) {
  uint32_t number = 0;
  for (size_t i = 0; i < length; i++)
    number = name[i] >= '0' && name[i] <= '9' && number < 256 ? number * 10 + (uint32_t)(name[i] - '0') : 256;
  for (const TexelFormat *format = texel_formats; format < texel_formats + COUNT_OF(texel_formats); format++)
    if (format->vulkan_format == number || spells_format(name, name + length, format->name)) return format;
  return NULL;
}

uint32_t texel_format_bytes(const TexelFormat *format) {
  return (format->bits[0] + format->bits[1] + format->bits[2] + format->bits[3]) / 8u;
}

uint32_t texel_format_channels(const TexelFormat *format) {
  return 1u + (format->bits[1] != 0) + (format->bits[2] != 0) + (format->bits[3] != 0);
}

static uint32_t first_channel_bit(const TexelFormat *format, uint32_t channel) {
  uint32_t bit = 0, place = format->starts_with_blue && channel % 2 == 0 ? 2 - channel : channel;
  while (place) bit += format->bits[--place];
  return bit;
}

static uint64_t channel_bits(const TexelFormat *format, const uint8_t *texel, uint32_t channel) {
  uint32_t first = first_channel_bit(format, channel), width = format->bits[channel];
  uint64_t bits = 0;
  memcpy(&bits, texel + first / 8, (first % 8 + width + 7) / 8);
  return bits >> first % 8 & low_bits(width);
}

static void set_channel_bits(const TexelFormat *format, uint8_t *texel, uint32_t channel, uint64_t value) {
  uint32_t first = first_channel_bit(format, channel), width = format->bits[channel],
           size = (first % 8 + width + 7) / 8;
  uint64_t bits = 0, mask = low_bits(width) << first % 8;
  memcpy(&bits, texel + first / 8, size);
  bits = (bits & ~mask) | (value << first % 8 & mask);
  memcpy(texel + first / 8, &bits, size);
}

double channel_value(const TexelFormat *format, const uint8_t *texel, uint32_t channel) {
  uint32_t width = format->bits[channel];
  if (!width) return channel == 3;
  uint64_t bits = channel_bits(format, texel, channel);
  double fraction = (double)bits / (double)low_bits(width);
  switch (format->kind) {
    case CHANNEL_UNORM: return fraction;
    case CHANNEL_SNORM: return fmax((double)sign_extend(bits, width) / (double)low_bits(width - 1), -1);
    case CHANNEL_SRGB:
      return channel == 3 ? fraction : fraction <= 0.04045 ? fraction / 12.92 : pow((fraction + 0.055) / 1.055, 2.4);
    /* A float of 10 or 11 bits is the top of a half, without its sign. */
    case CHANNEL_FLOAT: return width < 16 ? eval_float_value(bits << (15 - width), 16) : eval_float_value(bits, width);
    case CHANNEL_UINT: return (double)bits;
    default: return (double)sign_extend(bits, width);
  }
}

static uint64_t small_float_bits(double value, uint32_t width) {
  if (isnan(value)) return low_bits(width);
  return value > 0 ? eval_float_bits(isinf(value) ? value : fmin(value, 65504), 16) >> (15 - width) : 0;
}

static uint64_t nearest_within(double value, double lowest, double highest) {
  return (uint64_t)(int64_t)nearbyint(isnan(value) ? 0 : fmin(fmax(value, lowest), highest));
}

void set_channel_value(const TexelFormat *format, uint8_t *texel, uint32_t channel, double value) {
  uint32_t width = format->bits[channel];
  if (!width) return;
  double unsigned_most = (double)low_bits(MIN(width, 53)), signed_most = (double)low_bits(MIN(width - 1, 53));
  if (format->kind == CHANNEL_SRGB && channel < 3)
    value = value <= 0.0031308 ? value * 12.92 : 1.055 * pow(value, 1 / 2.4) - 0.055;
  uint64_t bits;
  switch (format->kind) {
    case CHANNEL_SNORM: bits = nearest_within(value * signed_most, -signed_most, signed_most); break;
    case CHANNEL_FLOAT: bits = width < 16 ? small_float_bits(value, width) : eval_float_bits(value, width); break;
    case CHANNEL_UINT: bits = nearest_within(value, 0, unsigned_most); break;
    case CHANNEL_SINT: bits = nearest_within(value, -signed_most - 1, signed_most); break;
    default: bits = nearest_within(value * unsigned_most, 0, unsigned_most);
  }
  set_channel_bits(format, texel, channel, bits);
}

uint64_t channel_scalar(const TexelFormat *format, const uint8_t *texel, uint32_t channel, uint32_t kind,
                        uint32_t width) {
  if (kind == EVAL_FLOAT) return eval_float_bits(channel_value(format, texel, channel), width);
  if (!format->bits[channel]) return channel == 3;
  uint64_t bits = channel_bits(format, texel, channel);
  return (format->kind == CHANNEL_SINT ? (uint64_t)sign_extend(bits, format->bits[channel]) : bits) & low_bits(width);
}

void set_channel_scalar(const TexelFormat *format, uint8_t *texel, uint32_t channel, Scalar value) {
  if (value.kind == EVAL_FLOAT)
    set_channel_value(format, texel, channel, eval_float_value(value.bits, value.width));
  else if (format->kind == CHANNEL_SINT)
    set_channel_bits(format, texel, channel, (uint64_t)sign_extend(value.bits, value.width));
  else
    set_channel_bits(format, texel, channel, value.bits);
}
