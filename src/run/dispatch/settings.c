/* Reads the text of settings. */
#include <math.h>

#include "run/dispatch/dispatcher.h"
#include "text/float.h"

enum { MAX_IMAGE_SIDE = 1 << 24 };

static const char setting_titles[][20] = {"entry point",    "groups",      "invocations", "drawing", "subgroup size",
                                          "limit of steps", "memory",      "values",      "length",  "image",
                                          "sampler",        "expectation", "tolerance",   "saving",  "picture",
                                          "inputs",         "outputs",     "check",       "trace"};

void refuse_setting(Dispatcher *dispatcher, const SprySetting *setting, const char *format, ...) {
  Text text = {.arena = &dispatcher->job->arena};
  va_list arguments;
  va_start(arguments, format);
  text_vprintf(&text, format, arguments);
  va_end(arguments);
  const char *subject = setting->target ? setting->target : setting->text ? setting->text : "";
  job_fail(dispatcher->job, SPRY_ERROR_ARGUMENT, "%s %s'%.200s': %s", setting_titles[setting->kind],
           setting->target ? "for " : "", subject, text_string(&text));
}

/* ---- Words and numbers ---- */

static const char setting_separators[] = ", \t\r\n";

bool next_setting_word(const char **text, SettingWord *word) {
  *text += strspn(*text, setting_separators);
  *word = (SettingWord){*text, (uint32_t)strcspn(*text, setting_separators)};
  *text += word->length;
  return word->length;
}

uint32_t count_setting_words(const SprySetting *setting) {
  uint32_t count = 0;
  SettingWord word;
  for (const char *text = setting->text; next_setting_word(&text, &word);) count++;
  return count;
}

static bool word_is(SettingWord word, const char *text) {
  return word.length == strlen(text) && !memcmp(word.start, text, word.length);
}

bool take_natural(const char **text, uint64_t *number) {
  const char *at = *text;
  uint32_t base = at[0] == '0' && at[1] == 'x' && digit_value(at[2]) < 16 ? 16 : 10;
  at += base == 16 ? 2 : 0;
  if (digit_value(*at) >= base) return false;
  for (*number = 0; digit_value(*at) < base; at++) {
    if (*number > (UINT64_MAX - digit_value(*at)) / base) return false;
    *number = *number * base + digit_value(*at);
  }
  *text = at;
  return true;
}

uint32_t take_extent(const char **text, uint32_t extent[3]) {
  for (uint32_t count = 1;; count++) {
    uint64_t number;
    *text += strspn(*text, " \t");
    if (!take_natural(text, &number) || number > UINT32_MAX) return 0;
    extent[count - 1] = (uint32_t)number;
    *text += strspn(*text, " \t\r\n");
    if (count == 3 || (**text != ',' && **text != 'x')) return count;
    ++*text;
  }
}

uint64_t natural_setting(Dispatcher *dispatcher, const SprySetting *setting, uint64_t least, uint64_t most) {
  const char *text = setting->text + strspn(setting->text, " \t");
  uint64_t number = 0;
  if (!take_natural(&text, &number) || text[strspn(text, " \t\r\n")] || number < least || number > most)
    refuse_setting(dispatcher, setting, "it must be a number from %llu to %llu", (unsigned long long)least,
                   (unsigned long long)most);
  return number;
}

uint32_t extent_setting(Dispatcher *dispatcher, const SprySetting *setting, uint32_t extent[3]) {
  const char *text = setting->text;
  extent[1] = extent[2] = 1;
  uint32_t count = take_extent(&text, extent);
  if (!count || *text || !extent[0] || !extent[1] || !extent[2])
    refuse_setting(dispatcher, setting, "it must be one to three numbers above 0, as in 8,8");
  return count;
}

static uint64_t number_in_setting(Dispatcher *dispatcher, const SprySetting *setting, SettingWord word,
                                  NumberType type) {
  uint64_t bits = 0;
  if (type.format >= NUMBER_FLOAT16 && (word_is(word, "inf") || word_is(word, "-inf") || word_is(word, "nan")))
    return eval_float_bits(*word.start == 'n' ? NAN : *word.start == '-' ? -INFINITY : INFINITY, type.width);
  const char *problem = number_parse(type, word.start, word.length, &bits);
  if (problem) refuse_setting(dispatcher, setting, "'%.*s' %s", (int)MIN(word.length, 100), word.start, problem);
  return bits & low_bits(type.width);
}

double real_in_setting(Dispatcher *dispatcher, const SprySetting *setting, SettingWord word) {
  return eval_float_value(number_in_setting(dispatcher, setting, word, number_float_type(64, NULL)), 64);
}

Cell scalar_in_setting(Dispatcher *dispatcher, const SprySetting *setting, SettingWord word, const Type *scalar) {
  if (word_is(word, "_")) return (Cell){.undefined = true};
  bool is_true = word_is(word, "true"), is_truth = is_true || word_is(word, "false");
  if (is_pointer_type(scalar))
    return pointer_at(&dispatcher->machine,
                      number_in_setting(dispatcher, setting, word, number_integer_type(64, false)));
  if (!scalar->numeric.rows) refuse_setting(dispatcher, setting, "it holds something other than numbers");
  /* A block holds a bool as an integer. */
  if (is_truth && scalar->numeric.kind != EVAL_FLOAT) return (Cell){is_true};
  if (scalar->numeric.kind != EVAL_BOOL)
    return (Cell){number_in_setting(dispatcher, setting, word, number_type_declared(scalar->inst->words))};
  if (!word_is(word, "0") && !word_is(word, "1"))
    refuse_setting(dispatcher, setting, "'%.*s' is neither true nor false", (int)MIN(word.length, 100), word.start);
  return (Cell){*word.start == '1'};
}

/* Whether the word is KEY=VALUE; it then becomes the value. */
static bool take_key(SettingWord *word, const char *key) {
  uint32_t length = (uint32_t)strlen(key);
  if (word->length <= length || memcmp(word->start, key, length) != 0 || word->start[length] != '=') return false;
  *word = (SettingWord){word->start + length + 1, word->length - length - 1};
  return true;
}

/* ---- Images ---- */

static uint32_t count_in_setting(Dispatcher *dispatcher, const SprySetting *setting, SettingWord word) {
  uint64_t count = number_in_setting(dispatcher, setting, word, number_integer_type(32, false));
  if (count - 1 >= MAX_IMAGE_SIDE)
    refuse_setting(dispatcher, setting, "a size or count must be from 1 to %d", MAX_IMAGE_SIDE);
  return (uint32_t)count;
}

static void take_image_size(Dispatcher *dispatcher, const SprySetting *setting, SettingWord word, uint32_t size[3]) {
  for (uint32_t axis = 0; axis < 3; axis++) {
    uint32_t length = (uint32_t)MIN(strcspn(word.start, "x"), word.length);
    if (axis == 2) length = word.length;
    size[axis] = count_in_setting(dispatcher, setting, (SettingWord){word.start, length});
    if (length == word.length) return;
    word = (SettingWord){word.start + length + 1, word.length - length - 1};
  }
}

static const TexelFormat *declared_format(const Index *index, const Inst *image) {
  const Inst *sampled = index_def(index, image->words[2]);
  const char *name = image->words[8] != ImageFormatUnknown ? grammar_name(KindImageFormat, image->words[8])
                     : sampled->opcode != OpTypeInt        ? "rgba32f"
                     : sampled->words[3]                   ? "rgba32i"
                                                           : "rgba32ui";
  return texel_format_named(name, strlen(name));
}

static void check_texture(Dispatcher *dispatcher, const SprySetting *setting, const Texture *texture,
                          const Inst *image) {
  uint32_t dimension = image->words[3], axes = dimension == Dim1D || dimension == DimBuffer ? 1
                                               : dimension == Dim3D                         ? 3
                                                                                            : 2;
  uint32_t sampled = index_def(dispatcher->machine.index, image->words[2])->opcode,
           faces = dimension == DimCube ? 6 : 1;
  const uint32_t *size = texture->size;
  const char *problem = NULL;
  if (!size[0])
    problem = "it needs a size, as in rgba8,64x64";
  else if (!texture->format)
    problem = "it needs a format, as in rgba8,64x64";
  else if (sampled != OpTypeVoid && holds_integers(texture->format) != (sampled == OpTypeInt))
    problem = sampled == OpTypeInt ? "the shader reads integers, which this format does not hold"
                                   : "the shader reads floats, and this format holds integers";
  else if ((axes < 3 && size[2] > 1) || (axes < 2 && size[1] > 1))
    problem = "its size has more axes than the image has";
  else if (faces > 1 && (size[0] != size[1] || texture->layers % 6))
    problem = "a cube is square, and has six layers";
  else if (!image->words[5] && texture->layers != faces)
    problem = "it has layers, and the image is not arrayed";
  else if (!image->words[6] && texture->samples > 1)
    problem = "it has samples, and the image is not multisampled";
  else if (texture->levels > floor_log2(MAX(MAX(size[0], size[1]), size[2])) + 1)
    problem = "it has more levels than its size allows";
  else if ((double)size[0] * size[1] * size[2] * texture->layers * texture->samples *
               texel_format_bytes(texture->format) >
           MAX_GIVEN_BYTES)
    problem = "it is larger than 1 GiB";
  if (problem) refuse_setting(dispatcher, setting, "%s", problem);
}

Texture *texture_setting(Dispatcher *dispatcher, const SprySetting *setting, const Inst *image) {
  Texture *texture = arena_new(dispatcher->machine.arena, Texture);
  *texture =
      (Texture){declared_format(dispatcher->machine.index, image), {0, 1, 1}, image->words[3] == DimCube ? 6 : 1, 1, 1};
  SettingWord word;
  for (const char *text = setting->text; next_setting_word(&text, &word);) {
    if (take_key(&word, "levels")) {
      texture->levels = word_is(word, "all") ? 0 : count_in_setting(dispatcher, setting, word);
    } else if (take_key(&word, "layers")) {
      texture->layers = count_in_setting(dispatcher, setting, word);
    } else if (take_key(&word, "samples")) {
      texture->samples = count_in_setting(dispatcher, setting, word);
    } else if (digit_value(*word.start) < 10) {
      take_image_size(dispatcher, setting, word, texture->size);
    } else {
      take_key(&word, "format");
      texture->format = texel_format_named(word.start, word.length);
      if (!texture->format)
        refuse_setting(dispatcher, setting, "'%.*s' is no format, such as rgba8, rg16f or r32ui",
                       (int)MIN(word.length, 100), word.start);
    }
  }
  if (!texture->levels)
    texture->levels = floor_log2(MAX(MAX(texture->size[0], texture->size[1]), texture->size[2])) + 1;
  check_texture(dispatcher, setting, texture, image);
  texture->texel_bytes = texel_format_bytes(texture->format);
  texture->texels = level_start(texture, texture->levels);
  texture->window.size = texture->texels * texture->texel_bytes;
  return texture;
}

/* ---- Samplers ---- */

typedef char SamplerChoice[16];

static const SamplerChoice filter_choices[] = {"nearest", "linear", ""};
static const SamplerChoice address_choices[] = {"repeat", "mirror", "clamp", "border", "mirror-once", ""};
static const SamplerChoice border_choices[] = {"transparent", "black", "white", ""};
static const SamplerChoice comparison_choices[] = {
    "never", "less", "equal", "less-equal", "greater", "not-equal", "greater-equal", "always", ""};

/* Sets `count` fields to the position of the word, and returns whether it is among the choices. */
static bool take_choice(SettingWord word, const SamplerChoice *choices, uint8_t *fields, uint32_t count) {
  for (uint8_t i = 0; *choices[i]; i++) {
    if (!word_is(word, choices[i])) continue;
    memset(fields, i, count);
    return true;
  }
  return false;
}

static bool take_sampler_word(Dispatcher *dispatcher, const SprySetting *setting, SettingWord word, Sampler *sampler) {
  uint8_t border;
  if (take_key(&word, "mag")) return take_choice(word, filter_choices, &sampler->is_linear[FILTER_MAGNIFIES], 1);
  if (take_key(&word, "min")) return take_choice(word, filter_choices, &sampler->is_linear[FILTER_MINIFIES], 1);
  if (take_key(&word, "mip")) return take_choice(word, filter_choices, &sampler->is_linear[FILTER_LEVELS], 1);
  if (take_key(&word, "compare")) return take_choice(word, comparison_choices, &sampler->comparison, 1);
  for (uint32_t axis = 0; axis < 3; axis++)
    if (take_key(&word, (char[]){"uvw"[axis], 0}))
      return take_choice(word, address_choices, &sampler->address_modes[axis], 1);
  double *real = take_key(&word, "bias")      ? &sampler->bias
                 : take_key(&word, "min-lod") ? &sampler->min_lod
                 : take_key(&word, "max-lod") ? &sampler->max_lod
                                              : NULL;
  if (real) {
    *real = real_in_setting(dispatcher, setting, word);
    return true;
  }
  if (take_choice(word, border_choices, &border, 1)) {
    for (uint32_t i = 0; i < 4; i++) sampler->border[i] = border > (i < 3);
    return true;
  }
  sampler->is_unnormalized |= word_is(word, "unnormalized");
  return word_is(word, "unnormalized") || take_choice(word, filter_choices, sampler->is_linear, 3) ||
         take_choice(word, address_choices, sampler->address_modes, 3);
}

Sampler *sampler_setting(Dispatcher *dispatcher, const SprySetting *setting) {
  Sampler *sampler = arena_new(dispatcher->machine.arena, Sampler);
  *sampler = DEFAULT_SAMPLER;
  SettingWord word;
  for (const char *text = setting->text; next_setting_word(&text, &word);)
    if (!take_sampler_word(dispatcher, setting, word, sampler))
      refuse_setting(dispatcher, setting, "'%.*s' is nothing that a sampler has, such as linear, clamp or compare=less",
                     (int)MIN(word.length, 100), word.start);
  return sampler;
}
