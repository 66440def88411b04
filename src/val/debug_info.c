/* Rules on the instructions of OpenCL.DebugInfo.100 and NonSemantic.Shader.DebugInfo. */
#include "val/core.h"

enum { FIRST_OPERAND = 5, MAX_DEBUG_COMPONENTS = 4 };

/* What an operand must be, by a letter for each. An operand that is a literal in the OpenCL set is not checked there.
 *
 *   .  anything              s  a string              n  a 32-bit unsigned constant   N  the same, or specialized
 *   c  an OpConstant         C  the same, or none     l  a line, and k its column     +  a size above 0
 *   4  a count up to 4       [  an array's length     i  an index                     g  a global variable or constant
 *   v  a local variable      f  a function, or none   t  a debug type                 T  the same, or a template
 * parameter r  a return type         p  a lexical scope       m  a composite's member         a  a template's target P
 * a template parameter  h  a class or struct
 *
 * A letter in `exact_operands` asks for one debug instruction. After a *, the letters repeat. */
typedef struct Signature {
  char opencl[14], shader[14]; /* the second only where it differs */
} Signature;

static const Signature signatures[] = {
    [ShaderDebugCompilationUnit] = {"nnSn"},
    [ShaderDebugTypeBasic] = {"scnnn"},
    [ShaderDebugTypePointer] = {"tnn"},
    [ShaderDebugTypeQualifier] = {"tn"},
    [ShaderDebugTypeArray] = {"t*["},
    [ShaderDebugTypeVector] = {"B4"},
    [ShaderDebugTypedef] = {"stSlkp"},
    [ShaderDebugTypeFunction] = {"nr*T"},
    [ShaderDebugTypeEnum] = {"stSlkp+n*cs"},
    [ShaderDebugTypeComposite] = {"snSlkpsCn*m"},
    [ShaderDebugTypeMember] = {"sTSlkOccnc", "sTSlkccnc"},
    [ShaderDebugTypeInheritance] = {"hhccn", "hccn"},
    [ShaderDebugTypePtrToMember] = {"tt"},
    [ShaderDebugTypeTemplate] = {"a*P"},
    [ShaderDebugTypeTemplateParameter] = {"stCSlk"},
    [ShaderDebugTypeTemplateTemplateParameter] = {"ssSnn"},
    [ShaderDebugTypeTemplateParameterPack] = {"sSnn*P"},
    [ShaderDebugGlobalVariable] = {"stSlkpsgnM"},
    [ShaderDebugFunctionDeclaration] = {"sFSlkpsn"},
    [ShaderDebugFunction] = {"sFSlkpsnnfD", "sFSlkpsnnD"},
    [ShaderDebugLexicalBlock] = {"Slkps"},
    [ShaderDebugLexicalBlockDiscriminator] = {"Sn"},
    [ShaderDebugScope] = {"pI"},
    [ShaderDebugInlinedAt] = {"npI"},
    [ShaderDebugLocalVariable] = {"sTSlkpnn"},
    [ShaderDebugInlinedVariable] = {"LI"},
    [ShaderDebugDeclare] = {"LvE*i"},
    [ShaderDebugValue] = {"L.E*i"},
    [ShaderDebugOperation] = {"*n"},
    [ShaderDebugExpression] = {"*o"},
    [ShaderDebugMacroDef] = {".nss"},
    [ShaderDebugMacroUndef] = {".n"},
    [ShaderDebugImportedEntity] = {"snS.nn"},
    [ShaderDebugSource] = {"ss"},
    [ShaderDebugFunctionDefinition] = {"U"},
    [ShaderDebugSourceContinued] = {"s"},
    [ShaderDebugLine] = {"Snnnn"},
    [ShaderDebugBuildIdentifier] = {"sn"},
    [ShaderDebugStoragePath] = {"s"},
    [ShaderDebugEntryPoint] = {"UKss"},
    [ShaderDebugTypeMatrix] = {"V4"},
    [ShaderDebugTypeVectorIdEXT] = {"BN"},
    [ShaderDebugTypeCooperativeMatrixKHR] = {"BNNNN"},
};

static const uint8_t exact_operands[128] = {
    ['B'] = ShaderDebugTypeBasic,     ['D'] = ShaderDebugFunctionDeclaration,
    ['E'] = ShaderDebugExpression,    ['F'] = ShaderDebugTypeFunction,
    ['I'] = ShaderDebugInlinedAt,     ['K'] = ShaderDebugCompilationUnit,
    ['L'] = ShaderDebugLocalVariable, ['M'] = ShaderDebugTypeMember,
    ['O'] = ShaderDebugTypeComposite, ['S'] = ShaderDebugSource,
    ['U'] = ShaderDebugFunction,      ['V'] = ShaderDebugTypeVector,
    ['o'] = ShaderDebugOperation,
};

enum { NOT_DEBUG = UINT16_MAX };

static uint32_t debug_number(const Inst *inst) {
  return set_is_debug_info(inst->set) && inst->opcode != OpExtInstImport ? ext_number(inst) : NOT_DEBUG;
}

static bool is_debug_type(uint32_t number) {
  return number == ShaderDebugInfoNone || (number >= ShaderDebugTypeBasic && number <= ShaderDebugTypeTemplate) ||
         (number >= ShaderDebugTypeMatrix && number <= ShaderDebugTypeCooperativeMatrixKHR);
}

static bool is_template_parameter(uint32_t number) {
  return number >= ShaderDebugTypeTemplateParameter && number <= ShaderDebugTypeTemplateParameterPack;
}

/* A number is a literal in the OpenCL set, and a constant in the shader set. */
static uint32_t number_at(const Validator *v, const Inst *inst, uint32_t word) {
  return inst->set == SET_SHADER_DEBUG ? inst_word(val_def(v, inst_word(inst, word)), 3) : inst_word(inst, word);
}

static bool is_unsigned_variable(const Validator *v, const Inst *variable) {
  uint32_t number = debug_number(variable);
  if (number != ShaderDebugGlobalVariable && number != ShaderDebugLocalVariable) return false;
  const Inst *type = val_def(v, variable->words[FIRST_OPERAND + 1]);
  uint64_t size;
  return debug_number(type) == ShaderDebugTypeBasic &&
         number_at(v, type, FIRST_OPERAND + 2) == ShaderDebugBaseTypeAttributeEncodingUnsigned &&
         val_constant(v, type->words[FIRST_OPERAND + 1], &size) && (size == 32 || size == 64);
}

static bool is_array_length(const Validator *v, const Inst *inst, const Inst *def, const Shape *type) {
  if (!shape_is(type, FORM_SCALAR, SCALAR_INT)) return is_unsigned_variable(v, def);
  if (type->width > 64) return false;
  /* The shader set gives a runtime array the length 0. */
  if (inst->set == SET_SHADER_DEBUG) return opcode_is_constant(def->opcode);
  return def->opcode == OpConstant && (def->words[3] || inst_word(def, 4));
}

/* Returns NULL if the operand suits the letter, and otherwise what it must be. */
static const char *mismatch(const Validator *v, const Inst *inst, char letter, const Inst *def) {
  const Shape *type = val_result_type(v, def);
  uint32_t number = debug_number(def);
  bool is_constant = def->opcode == OpConstant, is_none = number == ShaderDebugInfoNone;
#define WANT(condition, what) return (condition) ? NULL : (what)
  switch (letter) {
    case '.': return NULL;
    case 's': WANT(def->opcode == OpString, "an OpString");
    case 'n':
    case 'l':
    case 'k':
    case '4': WANT(is_constant && shape_is_uint32(type), "a 32-bit unsigned OpConstant");
    case 'N': WANT(opcode_is_constant(def->opcode) && shape_is_uint32(type), "a 32-bit unsigned constant");
    case 'c': WANT(is_constant, "an OpConstant");
    case 'C': WANT(is_constant || is_none, "an OpConstant or DebugInfoNone");
    case '+': WANT(is_constant && type->scalar & SCALAR_INT && def->words[3], "an integer OpConstant above 0");
    case '[':
      WANT(is_array_length(v, inst, def, type),
           "an integer constant, or a debug variable of a 32-bit or 64-bit unsigned type");
    case 'i':
      WANT(shape_is(type, FORM_SCALAR, SCALAR_INT) || number == ShaderDebugGlobalVariable ||
               number == ShaderDebugLocalVariable,
           "an integer or a debug variable");
    case 'g':
      WANT(def->opcode == OpVariable || def->opcode == OpUntypedVariableKHR || opcode_is_constant(def->opcode) ||
               is_none || number == ShaderDebugExpression,
           "a variable, a constant or DebugInfoNone");
    case 'v':
      WANT(def->opcode == OpVariable || def->opcode == OpUntypedVariableKHR || def->opcode == OpFunctionParameter,
           "a variable or a parameter");
    case 'f': WANT(def->opcode == OpFunction || is_none, "a function or DebugInfoNone");
    case 't': WANT(is_debug_type(number), "a debug type");
    case 'T': WANT(is_debug_type(number) || is_template_parameter(number), "a debug type");
    case 'r':
      WANT(is_debug_type(number) || is_template_parameter(number) || def->opcode == OpTypeVoid,
           "a debug type or the void type");
    case 'p':
      WANT(number == ShaderDebugCompilationUnit || number == ShaderDebugFunction || number == ShaderDebugLexicalBlock ||
               number == ShaderDebugTypeComposite,
           "a lexical scope");
    case 'm':
      WANT(number == ShaderDebugTypeMember || number == ShaderDebugFunction || number == ShaderDebugTypeInheritance,
           "a DebugTypeMember, DebugFunction or DebugTypeInheritance");
    case 'a':
      WANT(number == ShaderDebugTypeComposite || number == ShaderDebugFunction,
           "a DebugTypeComposite or DebugFunction");
    case 'P': WANT(is_template_parameter(number), "a template parameter");
    case 'h':
      WANT(number == ShaderDebugTypeComposite &&
               number_at(v, def, FIRST_OPERAND + 1) <= ShaderDebugCompositeTypeStructure,
           "the DebugTypeComposite of a class or struct");
    default:
      WANT(number == exact_operands[(int)letter],
           grammar_name(grammar_set_table(SET_SHADER_DEBUG), exact_operands[(int)letter]));
  }
#undef WANT
}

/* ---- Positions in embedded source text ---- */

typedef struct DebugState {
  Map sources; /* from a DebugSource to 1 + its place in `lengths`, where the count of its lines precedes their lengths
                */
  Words lengths;
  uint64_t measured_words;
} DebugState;

static void measure_lines(Validator *v, const Inst *source, Words *lengths) {
  uint32_t start = lengths->count, length = 0;
  vec_push(v->arena, *lengths, 0);
  const Inst *end = v->index.insts + v->index.inst_count;
  for (const Inst *part = source; part == source || (part != end && debug_number(part) == ShaderDebugSourceContinued);
       part++) {
    const Inst *string = val_def(v, inst_word(part, part == source ? FIRST_OPERAND + 1 : FIRST_OPERAND));
    if (string->opcode != OpString) break;
    /* Sources may share their text, and measuring it again and again would take quadratic time. */
    v->debug->measured_words += string->word_count;
    if (v->debug->measured_words / 4 > v->index.word_count) return;
    const char *text = inst_string(string, 2);
    for (const char *stop; (stop = strchr(text, '\n')); text = stop + 1, length = 0)
      vec_push(v->arena, *lengths, length + (uint32_t)(stop - text) - (stop > text && stop[-1] == '\r'));
    length += (uint32_t)strlen(text);
  }
  if (length) vec_push(v->arena, *lengths, length);
  lengths->items[start] = lengths->count - start - 1;
}

/* Lines and columns count from 1, and 0 means not known. A source without text takes any position. */
static void check_position(Validator *v, const Inst *source, uint32_t line, uint32_t column) {
  if (!line || source->word_count <= FIRST_OPERAND + 1) return;
  if (!v->debug) v->debug = arena_new(v->arena, DebugState);
  DebugState *state = v->debug;
  uint32_t place = map_get(&state->sources, source->id);
  if (!place) {
    place = state->lengths.count + 1;
    map_put(v->arena, &state->sources, source->id, place);
    measure_lines(v, source, &state->lengths);
  }
  const uint32_t *lengths = state->lengths.items + place - 1;
  if (!lengths[0]) return;
  val_require(v, line <= lengths[0], NULL, "line %u is past the end of the source text, which has %u lines", line,
              lengths[0]);
  val_require(v, column <= lengths[line] + 1, NULL, "column %u is past the end of line %u, which has %u characters",
              column, line, lengths[line]);
}

static void check_line(Validator *v, const Inst *inst) {
  const Inst *source = val_def(v, inst->words[FIRST_OPERAND]);
  uint32_t line = number_at(v, inst, FIRST_OPERAND + 1), last_line = number_at(v, inst, FIRST_OPERAND + 2);
  uint32_t column = number_at(v, inst, FIRST_OPERAND + 3), last_column = number_at(v, inst, FIRST_OPERAND + 4);
  val_require(v, line, NULL, "lines count from 1, so Line Start cannot be 0");
  val_require(v, last_line > line || (last_line == line && last_column >= column), NULL,
              "the range ends at %u:%u, before its start at %u:%u", last_line, last_column, line, column);
  check_position(v, source, line, column);
  check_position(v, source, last_line, last_column);
}

static void check_operands(Validator *v, const Inst *inst, const char *letters) {
  const uint8_t *kinds = index_kinds(&v->index, inst);
  const char *repeat = NULL;
  for (uint32_t word = FIRST_OPERAND; word < inst->word_count; word++) {
    if (*letters == '*') repeat = ++letters;
    if (!*letters && !(letters = repeat)) return;
    char letter = *letters++;
    const char *wanted = kind_is_id(kinds[word]) ? mismatch(v, inst, letter, val_def(v, inst->words[word])) : NULL;
    val_require(v, !wanted, NULL, "%s of %s must be %s%s, and %s is not", val_operand_name(v, inst, word),
                grammar_name(grammar_set_table(inst->set), ext_number(inst)), exact_operands[(int)letter] ? "a " : "",
                wanted, val_name(v, inst->words[word]));
    if (letter == '4')
      val_require(v, number_at(v, inst, word) - 1 < MAX_DEBUG_COMPONENTS, NULL, "%s must be from 1 to 4",
                  val_operand_name(v, inst, word));
    if (letter == 'k')
      check_position(v, val_def(v, inst->words[word - 2]), number_at(v, inst, word - 1), number_at(v, inst, word));
  }
}

void val_check_debug_info(Validator *v, const Inst *inst) {
  uint32_t number = ext_number(inst);
  if (inst->set == SET_DEBUG_INFO || number >= COUNT_OF(signatures)) return;
  val_require(v, val_result_type(v, inst)->form == FORM_VOID, NULL, "a debug instruction's result type must be void");
  const Signature *signature = &signatures[number];
  check_operands(v, inst, inst->set == SET_SHADER_DEBUG && *signature->shader ? signature->shader : signature->opencl);
  switch (number) {
    case ShaderDebugLine: check_line(v, inst); break;
    case ShaderDebugFunctionDefinition:
      val_require(v, inst->words[FIRST_OPERAND + 1] == v->function->inst->id, NULL,
                  "Definition must be %s, the function that holds it", val_name(v, v->function->inst->id));
      val_require(v, v->block == v->function->first_block + 1, NULL,
                  "DebugFunctionDefinition must be in its function's first block");
      break;
    case ShaderDebugTypeVectorIdEXT:
    case ShaderDebugTypeCooperativeMatrixKHR:
      val_require(v, val_import_version(val_def(v, inst->words[3])) >= 101, NULL,
                  "%s needs version 101 of its instruction set", grammar_name(grammar_set_table(inst->set), number));
      break;
    default: break;
  }
}
