// The control-flow graph. It is shown as an image, in which no text of a module's can act on the page.
import { count, element } from "./dom";
import type { Described } from "./work";
import { Asker } from "./workers";

const layouts = new Asker<string, string>(
  () => new Worker(new URL("./graph-worker.ts", import.meta.url), { type: "module" }),
);
let wanted: Described | undefined;

async function draw({ dot, blocks }: Described): Promise<Node> {
  if (!blocks) return element("p", "This module has no code.");
  if (!dot) return element("p", `${count(blocks)} blocks are too many to draw here. 'spry cfg' prints the graph.`);
  const image = element("img");
  image.alt = "The control-flow graph";
  image.onclick = () => image.classList.toggle("zoomed");
  image.src = `data:image/svg+xml,${encodeURIComponent(await layouts.ask(dot))}`;
  await image.decode();
  return image;
}

export async function showGraph(parent: HTMLElement, module: Described): Promise<void> {
  if (module === wanted) return;
  const same = module.dot !== undefined && module.dot === wanted?.dot && parent.querySelector("img");
  wanted = module;
  if (same) return;
  parent.replaceChildren(element("p", "Drawing…"));
  const drawn = await draw(module).catch((error: unknown) =>
    element("p", `The graph cannot be drawn. ${String(error)}`),
  );
  if (module === wanted) parent.replaceChildren(drawn);
}
