/* Nodes are named by number, and labelled with friendly names, whose characters mean nothing to DOT. */
#include "inspect/inspect.h"
#include "text/names.h"

static void print_edge(Text *text, uint32_t from, uint32_t to, const char *attributes) {
  text_printf(text, "%u -> %u%s;\n", from, to, attributes);
}

static void print_node(Text *text, const Names *names, uint32_t label, uint32_t entry_of) {
  text_printf(text, "%u [label=\"", label);
  names_print(text, names, label);
  if (entry_of) {
    text_add(text, "\nFn ");
    names_print(text, names, entry_of);
  }
  text_add(text, entry_of ? " entry\", shape=box];\n" : "\"];\n");
}

static void print_legend(Text *text, const char *edge, const char *style) {
  text_printf(text, "legend_%s_src [shape=plaintext, label=\"\"];\n", edge);
  text_printf(text, "legend_%s_dest [shape=plaintext, label=\"\"];\n", edge);
  text_printf(text, "legend_%s_src -> legend_%s_dest [label=\" %s\",style=%s];\n", edge, edge, edge, style);
}

void inspect_cfg(Job *job, Text *text, const Index *index) {
  const Names *names = names_build(&job->arena, index);
  text_add(text, "digraph {\n");
  print_legend(text, "merge", "dashed");
  print_legend(text, "continue", "dotted");
  uint32_t entry_of = 0, label = 0;
  const Inst *merge = NULL;
  for (const Inst *inst = index->insts, *end = inst + index->inst_count; inst != end; inst++) {
    if (inst->opcode == OpFunction) {
      entry_of = inst->id;
    } else if (inst->opcode == OpLabel) {
      print_node(text, names, inst->id, entry_of);
      label = inst->id;
      entry_of = 0;
      merge = NULL;
    } else if (inst->opcode == OpSelectionMerge || inst->opcode == OpLoopMerge) {
      merge = inst;
    } else if (label && opcode_is_terminator(inst->opcode)) {
      for (uint32_t at = 0; (at = next_branch_target(index, inst, at));) print_edge(text, label, inst->words[at], "");
      if (merge) print_edge(text, label, merge->words[1], " [style=dashed]");
      if (merge && merge->opcode == OpLoopMerge) print_edge(text, label, merge->words[2], " [style=dotted]");
      label = 0;
    }
  }
  text_add(text, "}\n");
}
