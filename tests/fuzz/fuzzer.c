/* The libFuzzer program. SPRY_FUZZ_TARGET names the target, and SPRY_FUZZ_PREFIX starts the paths of findings. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "targets.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { HEADER_WORDS = 5, MOST_WORDS = 1 << 14 };

static const Target *chosen_target(void) {
  static const Target *target;
  const char *name = target ? NULL : getenv("SPRY_FUZZ_TARGET");
  if (name) target = find_target(name, strlen(name));
  if (!target) abort();
  return target;
}

static const uint8_t *input;
static size_t input_size;

/* Tells messages apart by their words, leaving out ids and numbers. */
static uint32_t kind_of_error(const SpryResult *result) {
  uint32_t hash = 0;
  for (size_t i = 0; i < 2 && i < spry_result_message_count(result); i++) {
    for (const char *at = spry_result_message(result, i)->text; *at; at++) {
      if (*at == '%')
        at += strcspn(at, " ") - 1;
      else if (isalpha((unsigned char)*at))
        hash = hash * 31 + (unsigned char)*at;
    }
  }
  return hash;
}

/* Unlike a crash, this need not end the run. The smallest input for each kind of error is kept. */
void on_internal_error(const SpryResult *result) {
  static size_t smallest[4096];
  uint32_t kind = kind_of_error(result) % (sizeof smallest / sizeof *smallest);
  if (smallest[kind] && smallest[kind] <= input_size) return;
  char path[4096];
  snprintf(path, sizeof path, "%sinternal-%03x", getenv("SPRY_FUZZ_PREFIX"), kind);
  FILE *file = fopen(path, "wb");
  if (!file || fwrite(input, 1, input_size, file) != input_size || fclose(file)) abort();
  if (!smallest[kind]) {
    fprintf(stderr, "internal error: %s\n", path);
    print_messages(result);
  }
  smallest[kind] = input_size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  input = data;
  input_size = size;
  run_target(chosen_target(), data, size);
  return 0;
}

static uint32_t below(uint64_t *state, size_t bound) {
  *state = *state * 6364136223846793005u + 1442695040888963407u;
  return (uint32_t)((*state >> 32) % bound);
}

/* Most changes to bytes break the encoding and get no further than the reader, so this changes whole operands and
 * instructions. Returns the new number of words, or 0 if the module does not split into instructions. */
static size_t mutate_words(uint32_t *words, size_t count, size_t capacity, uint64_t state) {
  static uint32_t starts[MOST_WORDS], copy[MOST_WORDS];
  size_t instructions = 0;
  for (size_t at = HEADER_WORDS; at < count && words[at] >> 16 && words[at] >> 16 <= count - at;
       at += words[at] >> 16) {
    starts[instructions++] = (uint32_t)at;
  }
  if (!instructions) return 0;
  uint32_t at = starts[below(&state, instructions)], other = starts[below(&state, instructions)];
  uint32_t length = words[at] >> 16, other_length = words[other] >> 16;
  uint32_t *operand = &words[length > 1 ? at + 1 + below(&state, length - 1) : 2];
  switch (below(&state, 14)) {
    case 0: words[2] = below(&state, UINT32_MAX); break;
    case 1: *operand += below(&state, 7) - 3; break;
    case 2: *operand = below(&state, 2) ? 1u << below(&state, 32) : UINT32_MAX >> below(&state, 32); break;
    case 3:
      words[at] = length << 16 | (uint16_t)(below(&state, 2) ? words[other] : words[at] + below(&state, 9) - 4);
      break;
    case 4: memmove(words + at, words + at + length, (count - at - length) * 4); return count - length;
    case 5:
      /* A copy of the other instruction goes in, perhaps with a fresh id where its result would be. */
      if (count + other_length > capacity) return 0;
      memcpy(copy, words + other, other_length * 4);
      memmove(words + at + other_length, words + at, (count - at) * 4);
      uint32_t result_at = below(&state, 3);
      if (result_at && result_at < other_length) copy[result_at] = words[3]++;
      memcpy(words + at, copy, other_length * 4);
      return count + other_length;
    case 6: *operand = words[other + below(&state, other_length)]; break;
    case 7:
    case 8:
    case 9: *operand = below(&state, (size_t)words[3] + !words[3]); break;
    default:
      /* The same operand of a like instruction often fits, so the module stays valid and reaches the passes. */
      for (int tries = 0; tries < 30 && (other == at || words[other] != words[at]); tries++)
        other = starts[below(&state, instructions)];
      if (words[other] == words[at] && length > 1) *operand = words[other + (operand - &words[at])];
  }
  return count;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed) {
  static uint32_t words[MOST_WORDS];
  if (chosen_target()->takes_text || seed % 8 == 0 || size > sizeof words)
    return LLVMFuzzerMutate(data, size, capacity);
  memcpy(words, data, size);
  size_t count = mutate_words(words, size / 4, (capacity < sizeof words ? capacity : sizeof words) / 4, seed);
  if (!count || count * 4 > capacity) return LLVMFuzzerMutate(data, size, capacity);
  memcpy(data, words, count * 4);
  return count * 4;
}
