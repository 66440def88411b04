/* Decorations, sizes and locations, read from an index. */
#include "binary/type_layout.h"

#include "check.h"
#include "text/assemble.h"

static const char module_text[] =
    "OpDecorate %30 RowMajor  OpDecorate %30 MatrixStride 32  %30 = OpDecorationGroup  OpGroupMemberDecorate %30 %10 1 "
    "OpDecorate %7 ArrayStride 128  OpDecorate %8 ArrayStride 16 "
    "OpMemberDecorate %10 0 Offset 0  OpMemberDecorate %10 1 Offset 16  OpMemberDecorate %10 2 Offset 400 "
    "OpMemberDecorate %10 3 Offset 416  OpMemberDecorate %10 3 Location 9 "
    "OpTypeForwardPointer %9 PhysicalStorageBuffer "
    "%1 = OpTypeFloat 64  %2 = OpTypeVector %1 3  %3 = OpTypeMatrix %2 2  %4 = OpTypeInt 32 0 "
    "%5 = OpSpecConstant %4 3  %7 = OpTypeArray %3 %5  %8 = OpTypeArray %4 %5 "
    "%10 = OpTypeStruct %4 %7 %9 %8  %9 = OpTypePointer PhysicalStorageBuffer %10 "
    "%11 = OpTypeStruct %11 %12 %4  %12 = OpTypeArray %12 %12";

static const TypeLayouts *layouts_of(Job *job, Words words) {
  const Index *index = index_read(job, &job->arena, words.items, words.count, READ_UNKNOWN_OPCODES);
  return type_layouts_read(&job->arena, index, decorations_read(&job->arena, index));
}

static void test_a_block(Job *job, void *unused) {
  (void)unused;
  const TypeLayouts *layouts = layouts_of(job, assemble_module(job, module_text, strlen(module_text), true));
  const TypeLayout *block = type_layout(layouts, 10);
  const MemberLayout *matrices = &block->members[1];
  CHECK(matrices->is_row_major && matrices->matrix_stride == 32 && matrices->location == NOT_STATED);
  CHECK(matrices->size == 2 * 128 + 2 * 32 + 16 && matrices->padded_size == 384);
  CHECK(matrices->type->tally.locations == 12 && matrices->type->tally.packed_size == 144);
  CHECK(block->members[2].size == 8 && block->members[3].location == 9);
  CHECK(block->size == 416 + 36 && block->padded_size == 416 + 48 && block->tally.largest_scalar == 8);
  /* Types that hold themselves are cut short. */
  CHECK(type_layout(layouts, 11)->size == 4 && type_layout(layouts, 12)->element == &layouts->none);
}

static void read_damaged(Job *job, void *words) {
  const TypeLayouts *layouts = layouts_of(job, *(Words *)words);
  for (uint32_t id = 0; id < 32; id++) CHECK(type_layout(layouts, id)->size <= LAYOUT_HUGE_SIZE);
}

static void test_damaged_modules(Job *job, void *unused) {
  (void)unused;
  uint64_t seed = 1;
  for (int i = 0; i < 500; i++) {
    Words words = assemble_module(job, module_text, strlen(module_text), true);
    for (int change = 0; change < 2; change++)
      words.items[HEADER_WORDS + next_random(&seed) % (words.count - HEADER_WORDS)] =
          (uint32_t)(next_random(&seed) % 14) - 1;
    job_attempt(job, read_damaged, &words);
  }
}

static void test_rules(void) {
  CHECK(layout_vector(LAYOUT_BASE, 32, 3).alignment == 16 && layout_vector(LAYOUT_SCALAR, 16, 3).alignment == 2);
  CHECK(layout_matrix(LAYOUT_EXTENDED, 32, 2, 3, false).each.alignment == 16);
  CHECK(layout_place(5, (Extent){12, 4}, true) == 8 && layout_place(5, (Extent){12, 4}, false) == 16);
}

int main(void) {
  test_rules();
  check_job(test_a_block, NULL);
  check_job(test_damaged_modules, NULL);
  return 0;
}
