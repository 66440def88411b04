/* What capabilities, extensions and the version enable, and which of them the target takes. */
#include "grammar/texel_access.h"
#include "val/core.h"

static bool has_any(const uint64_t *declared, const uint16_t *list, uint32_t count) {
  for (uint32_t i = 0; i < count; i++)
    if (bits_has(declared, list[i])) return true;
  return false;
}

static bool has_capability_of(const Validator *v, const GrammarEntry *entry) {
  return has_any(v->capabilities, entry_capabilities(entry), entry->capability_count);
}

static bool has_extension_of(const Validator *v, const GrammarEntry *entry) {
  return has_any(v->extensions, entry_extensions(entry), entry->extension_count);
}

/* Recurses only as deep as the grammar chains capabilities. */
static void declare_capability(Validator *v, uint32_t capability) {
  if (!bits_add(v->capabilities, capability)) return;
  const GrammarEntry *entry = grammar_find(KindCapability, capability);
  for (uint32_t i = 0; i < entry->capability_count; i++) declare_capability(v, entry_capabilities(entry)[i]);
}

static const GrammarEntry *find_extension(const char *name) {
  return grammar_find_name(TABLE_EXTENSIONS, name, strlen(name));
}

/* Before the scan, since a capability may need an extension that follows it. */
void val_declare_features(Validator *v) {
  for (const Inst *inst = v->index.insts; inst != v->index.insts + v->index.inst_count; inst++) {
    if (inst->opcode == OpCapability || inst->opcode == OpConditionalCapabilityINTEL) {
      declare_capability(v, inst->words[inst->word_count - 1]);
    } else if (inst->opcode == OpExtension || inst->opcode == OpConditionalExtensionINTEL) {
      const char *name = inst_string(inst, inst->opcode == OpExtension ? 1 : 2);
      const GrammarEntry *entry = find_extension(name);
      if (entry) bits_add(v->extensions, entry->value);
      /* No registered extension, but SPIRV-Tools' way for a module to ask for this. */
      v->types_may_repeat |= !entry && strcmp(name, "SPV_VALIDATOR_ignore_type_decl_unique") == 0;
      v->relaxed_printf |= !entry && strcmp(name, "SPV_EXT_relaxed_printf_string_address_space") == 0;
    } else {
      break;
    }
  }
  if (!val_has(v, CapabilityShader)) return;
  v->storage_only = (val_has(v, CapabilityInt8) ? 0 : HOLDS_INT8) | (val_has(v, CapabilityInt16) ? 0 : HOLDS_INT16) |
                    (val_has(v, CapabilityFloat16) ? 0 : HOLDS_FLOAT16);
}

/* ---- Instructions and enumerants ---- */

static const char *list_names(Validator *v, uint32_t table, const uint16_t *list, uint32_t count) {
  Text text = {.arena = v->arena};
  for (uint32_t i = 0; i < count; i++)
    text_printf(&text, "%s%s", !i ? "" : i + 1 < count ? ", " : " or ", grammar_name(table, list[i]));
  return text_string(&text);
}

static const char *describe(Validator *v, uint32_t table, const GrammarEntry *entry) {
  return table == TABLE_OPCODES ? entry_name(entry)
                                : arena_printf(v->arena, "the %s %s", grammar_table_name(table), entry_name(entry));
}

COLD static void report_capability(Validator *v, const Inst *inst, uint32_t table, const GrammarEntry *entry) {
  const uint16_t *list = entry_capabilities(entry);
  /* Adding one capability mends every use, so only the first is reported. */
  for (uint32_t i = 0; i < entry->capability_count; i++)
    if (map_get(&v->unique, map_key(KindCapability, list[i]))) return;
  map_put(v->arena, &v->unique, map_key(KindCapability, list[0]), 1);
  const char *vuid = NULL;
  if (list[0] == CapabilityTileShadingQCOM && table == KindStorageClass) vuid = STANDALONE("TileAttachmentQCOM-10689");
  if (list[0] == CapabilityTileShadingQCOM && table == KindExecutionMode)
    vuid = entry->value == ExecutionModeTileShadingRateQCOM ? STANDALONE("TileShadingRateQCOM-10691")
                                                            : STANDALONE("NonCoherentTileAttachmentReadQCOM-10690");
  val_report(val_about(v, SPRY_TOPIC_CAPABILITY), inst, vuid, "%s needs the capability %s" HINT "add 'OpCapability %s'",
             describe(v, table, entry), list_names(v, KindCapability, list, entry->capability_count),
             grammar_name(KindCapability, list[0]));
}

COLD static void report_version(Validator *v, const Inst *inst, uint32_t table, const GrammarEntry *entry) {
  const char *what = describe(v, table, entry);
  const char *extensions = list_names(v, TABLE_EXTENSIONS, entry_extensions(entry), entry->extension_count);
  uint32_t minor = v->version & 15u, first = entry->first_version & 15u;
  if (v->version > entry->last_version) {
    val_report(val_about(v, SPRY_TOPIC_VERSION), inst, NULL, "%s was removed after SPIR-V 1.%u, and the module is 1.%u",
               what, entry->last_version & 15u, minor);
  } else if (!entry->extension_count) {
    val_report(val_about(v, SPRY_TOPIC_VERSION), inst, NULL, "%s needs SPIR-V 1.%u, but the module is 1.%u", what,
               first, minor);
  } else {
    val_report(val_about(v, SPRY_TOPIC_EXTENSION), inst, NULL,
               "%s needs %sthe extension %s" HINT "add 'OpExtension \"%s\"'", what,
               entry->first_version == NO_VERSION ? "" : arena_printf(v->arena, "SPIR-V 1.%u or ", first), extensions,
               grammar_name(TABLE_EXTENSIONS, entry_extensions(entry)[0]));
  }
}

static bool is_in_version(const Validator *v, const GrammarEntry *entry) {
  if (v->version > entry->last_version) return false;
  if (v->version >= entry->first_version) return true;
  return entry->extension_count ? has_extension_of(v, entry) : entry->first_version == NO_VERSION;
}

void val_check_opcode_enabled(Validator *v, const Inst *inst, const GrammarEntry *entry) {
  if (!(~opcode_texel_access(inst->opcode) & (TEXELS_SPARSE | TEXELS_PROJECTIVE))) {
    val_report(v, inst, NULL, "%s is reserved, and no module may use it", entry_name(entry));
  } else if (!entry->capability_count) {
    if (!is_in_version(v, entry)) report_version(v, inst, TABLE_OPCODES, entry);
  } else if (!has_capability_of(v, entry)) {
    /* SPV_AMD_shader_ballot's instructions need no capability. */
    if (entry_capabilities(entry)[0] != CapabilityGroups || !has_extension_of(v, entry))
      report_capability(v, inst, TABLE_OPCODES, entry);
  } else if (v->version > entry->last_version || (inst->opcode == OpTerminateInvocation && !is_in_version(v, entry))) {
    /* Any other instruction is as new as its capability, whose version has been checked. */
    report_version(v, inst, TABLE_OPCODES, entry);
  }
}

static bool needs_no_capability(const Validator *v, uint32_t kind, uint32_t value) {
  switch (kind) {
    case KindCapability:
      return true; /* its list is of those that it implies */
    /* Front ends declare these in every vertex block; only a use needs the capability. */
    case KindBuiltIn: return value == BuiltInPointSize || value == BuiltInClipDistance || value == BuiltInCullDistance;
    case KindGroupOperation:
      return value <= GroupOperationExclusiveScan && val_has_extension(v, Ext_SPV_AMD_shader_ballot);
    default: return false;
  }
}

static void check_value(Validator *v, const Inst *inst, uint32_t kind, uint32_t value) {
  const GrammarEntry *entry = grammar_find(kind, value);
  if (entry->capability_count && !has_capability_of(v, entry) && !needs_no_capability(v, kind, value)) {
    report_capability(v, inst, kind, entry);
  } else if (!is_in_version(v, entry)) {
    report_version(v, inst, kind, entry);
  }
}

void val_check_enumerant_enabled(Validator *v, const Inst *inst, uint32_t word, uint32_t kind) {
  if (kind == KindStorageClass && inst->words[word] < 64 && !bits_add(&v->checked_storage, inst->words[word])) return;
  if (!kind_is_mask(kind)) {
    check_value(v, inst, kind, inst->words[word]);
    return;
  }
  for (uint32_t bits = inst->words[word]; bits; bits &= bits - 1) check_value(v, inst, kind, bits & -bits);
}

/* ---- Targets ---- */

static bool vulkan_takes(const Validator *v, const GrammarEntry *entry) {
  switch (entry->value) {
    case CapabilityLinkage: return v->job->options->allows_linkage;
    case CapabilityAddresses:
    case CapabilityKernel:
    case CapabilityVector16:
    case CapabilityFloat16Buffer:
    case CapabilityImageBasic:
    case CapabilityImageReadWrite:
    case CapabilityImageMipmap:
    case CapabilityPipes:
    case CapabilityGroups:
    case CapabilityDeviceEnqueue:
    case CapabilityLiteralSampler:
    case CapabilityAtomicStorage:
    case CapabilityImageRect:
    case CapabilitySampledRect:
    case CapabilityGenericPointer:
    case CapabilitySubgroupDispatch:
    case CapabilityNamedBarrier:
    case CapabilityPipeStorage:
    case CapabilityUniformDecoration: return false;
    default: break;
  }
  /* Each version of Vulkan takes what is core in its version of SPIR-V; 1.1 gains none by taking SPIR-V 1.4. */
  return entry->first_version <= (v->target->client_version == 0x11 ? 0x13 : v->target->spirv_version);
}

static bool opencl_takes(const Validator *v, uint32_t capability) {
  switch (capability) {
    case CapabilityAddresses:
    case CapabilityLinkage:
    case CapabilityKernel:
    case CapabilityVector16:
    case CapabilityFloat16Buffer:
    case CapabilityFloat16:
    case CapabilityFloat64:
    case CapabilityInt8:
    case CapabilityInt16:
    case CapabilityImageBasic: return true;
    case CapabilityInt64: return !v->target->embedded;
    case CapabilityPipes:
    case CapabilityGroups:
    case CapabilityDeviceEnqueue:
    case CapabilityGenericPointer: return v->target->client_version >= 0x20;
    case CapabilitySubgroupDispatch:
    case CapabilityPipeStorage: return v->target->client_version >= 0x22;
    case CapabilityImageReadWrite: return v->target->client_version >= 0x20;
    case CapabilityLiteralSampler:
    case CapabilitySampled1D:
    case CapabilityImage1D:
    case CapabilitySampledBuffer:
    case CapabilityImageBuffer: return val_has(v, CapabilityImageBasic);
    default: return false;
  }
}

void val_check_capability(Validator *v, const Inst *inst) {
  const GrammarEntry *entry = grammar_find(KindCapability, inst->words[1]);
  bool taken = v->vulkan ? vulkan_takes(v, entry) : !v->opencl || opencl_takes(v, entry->value);
  if (!taken && !has_extension_of(v, entry))
    val_report(val_about(v, SPRY_TOPIC_CAPABILITY), inst, NULL, "%s does not take the capability %s%s", v->target->name,
               entry_name(entry),
               entry->extension_count
                   ? arena_printf(v->arena, " without the extension %s",
                                  list_names(v, TABLE_EXTENSIONS, entry_extensions(entry), entry->extension_count))
                   : "");
  if (entry->value == CapabilityCooperativeMatrixKHR && val_has(v, CapabilityShader) &&
      !val_has(v, CapabilityVulkanMemoryModel))
    val_report(v, inst, NULL, "in a shader, CooperativeMatrixKHR needs the capability VulkanMemoryModel");
}

void val_check_extension(Validator *v, const Inst *inst) {
  static const struct {
    uint16_t extension, version;
  } oldest[] = {
      {Ext_SPV_KHR_vulkan_memory_model, 0x13},
      {Ext_SPV_QCOM_cooperative_matrix_conversion, 0x13},
      {Ext_SPV_EXT_mesh_shader, 0x14},
      {Ext_SPV_EXT_shader_invocation_reorder, 0x14},
      {Ext_SPV_KHR_opacity_micromap, 0x14},
      {Ext_SPV_KHR_workgroup_memory_explicit_layout, 0x14},
      {Ext_SPV_NV_cluster_acceleration_structure, 0x14},
      {Ext_SPV_NV_linear_swept_spheres, 0x14},
      {Ext_SPV_NV_shader_invocation_reorder, 0x14},
      {Ext_SPV_QCOM_image_processing, 0x14},
      {Ext_SPV_QCOM_image_processing2, 0x14},
  };
  const GrammarEntry *entry = v->version < 0x14 ? find_extension(inst_string(inst, 1)) : NULL;
  for (size_t i = 0; entry && i < COUNT_OF(oldest); i++)
    if (oldest[i].extension == entry->value && v->version < oldest[i].version)
      val_report(val_about(v, SPRY_TOPIC_VERSION), inst, NULL, "%s needs SPIR-V 1.%u, but the module is 1.%u",
                 entry_name(entry), oldest[i].version & 15u, v->version & 15u);
}

uint32_t val_import_version(const Inst *import) {
  uint32_t version = 0;
  for (const char *digit = inst_string(import, 2) + strlen(grammar_table_name(grammar_set_table(import->set))); *digit;
       digit++) {
    if (*digit < '0' || *digit > '9' || version > 99999) return 0;
    version = version * 10 + (uint32_t)(*digit - '0');
  }
  return version;
}

void val_check_import(Validator *v, const Inst *inst) {
  if (set_is_non_semantic(inst->set) && v->version < 0x16 && !val_has_extension(v, Ext_SPV_KHR_non_semantic_info))
    val_report(v, inst, NULL,
               "a non-semantic instruction set needs SPIR-V 1.6 or the extension SPV_KHR_non_semantic_info" HINT
               "add 'OpExtension \"SPV_KHR_non_semantic_info\"'");
  if (inst->set == SET_GRAPH_DEBUG && val_import_version(inst) != 1)
    val_report(v, inst, NULL, "NonSemantic.Graph.DebugInfo has only a version 1");
  if (inst->set == SET_SHADER_DEBUG && val_import_version(inst) < 100)
    val_report(v, inst, NULL, "the name of NonSemantic.Shader.DebugInfo must end in a version, from 100 on");
}

void val_check_memory_model(Validator *v, const Inst *inst) {
  uint32_t addressing = v->addressing_model = inst->words[1], memory = v->memory_model = inst->words[2];
  bool is_physical = addressing == AddressingModelPhysical32 || addressing == AddressingModelPhysical64;
  v->pointer_width = addressing == AddressingModelLogical ? 0 : addressing == AddressingModelPhysical32 ? 32 : 64;
  if (val_has(v, CapabilityVulkanMemoryModel) && memory != MemoryModelVulkan)
    val_report(v, inst, NULL, "with the capability VulkanMemoryModel, the memory model must be Vulkan");
  if (v->opencl && (!is_physical || memory != MemoryModelOpenCL))
    val_report(v, inst, NULL,
               "OpenCL needs the addressing model Physical32 or Physical64, and the memory model OpenCL");
  if (v->vulkan && is_physical)
    val_report(v, inst, STANDALONE("None-04635"),
               "Vulkan needs the addressing model Logical or PhysicalStorageBuffer64");
}
