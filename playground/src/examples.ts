import blur from "../../examples/blur.spvasm?raw";
import place from "../../examples/place.spvasm?raw";
import tint from "../../examples/tint.spvasm?raw";

export const examples: Record<string, { label: string; text: string }> = {
  "tint.spvasm": { label: "Fragment: a call and a branch", text: tint },
  "place.spvasm": { label: "Vertex: uniforms", text: place },
  "blur.spvasm": { label: "Compute: a loop", text: blur },
  "mistake.spvasm": { label: "A mistake to fix", text: tint.replace("%float %two %most", "%float %two %weights") },
};
