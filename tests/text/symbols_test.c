/* Numbered names of any length must spread over the table, or assembling takes quadratic time. */
#include "text/symbols.h"

#include "check.h"

enum { STEMS = 1000, SLOTS = 1 << 16 };

int main(void) {
  for (int length = 9; length <= 40; length++) {
    uint64_t taken[SLOTS / 64] = {0};
    uint32_t distinct = 0;
    for (int stem = 0; stem < STEMS; stem++) {
      char name[64];
      snprintf(name, sizeof name, "%0*d", length, 10 * stem);
      size_t slot = symbols_first_slot(symbols_long_key(name, (size_t)length)) % SLOTS;
      distinct += !(taken[slot / 64] >> slot % 64 & 1);
      taken[slot / 64] |= (uint64_t)1 << slot % 64;
    }
    CHECK(distinct > STEMS * 9 / 10);
  }
  return 0;
}
