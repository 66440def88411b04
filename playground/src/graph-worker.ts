import { instance } from "@viz-js/viz";
import { serve } from "./workers";

// Graphviz knows the widths of Courier's letters, but not those of "monospace".
const BLOCK_STYLE =
  'fontname=Courier, style="rounded,filled", color="#0b7a6c", fillcolor="#f1f9f7", margin="0.14,0.08"';
const graphviz = instance();

serve(async (dot: string) =>
  (await graphviz).renderString(dot.replaceAll("fontname=monospace];\n", `${BLOCK_STYLE}];\n`), {
    format: "svg",
    graphAttributes: { bgcolor: "transparent", ranksep: 0.35 },
    nodeAttributes: { fontsize: 10 },
    edgeAttributes: { fontname: "Helvetica", fontsize: 10, color: "#616e79", arrowsize: 0.7 },
  }),
);
