// A module's reflection as tables.
import type { EntryPoint, Field, Reflection, StageVariable } from "spry";
import { count, element } from "./dom";

type Row = (string | number | null)[];

const MOST_ROWS = 1000;

const nameOf = (field: Field): string => field.name || "(no name)";
const typeOf = (field: Field): string => field.type + field.dimensions.map((each) => `[${each.length || ""}]`).join("");

function memberRows(field: Field, depth = 1): Row[] {
  return field.members.flatMap((member) => [
    ["  ".repeat(depth) + nameOf(member), typeOf(member), member.offset, member.size],
    ...memberRows(member, depth + 1),
  ]);
}

function blockRows(field: Field, ...more: Row): Row[] {
  return [[nameOf(field), typeOf(field), null, field.size, ...more], ...memberRows(field)];
}

function variableRow(direction: string, { field, location, builtIn, semantic }: StageVariable): Row {
  return [nameOf(field), typeOf(field), direction, location, builtIn || semantic];
}

function entryTitle({ model, name, workgroupSize }: EntryPoint): string {
  return `${model} entry point “${name}”${workgroupSize[0] ? `, in workgroups of ${workgroupSize.join(" × ")}` : ""}`;
}

type Table = [title: string, heads: string[], rows: Row[]];

function tablesOf(reflection: Reflection): Table[] {
  const layout = ["name", "type", "offset", "size"];
  const resources: Table[] = [
    [
      "Descriptors",
      [...layout, "set", "binding", "kind"],
      reflection.descriptors.flatMap((each) => blockRows(each.field, each.set, each.binding, each.typeName)),
    ],
    ["Push constants", layout, reflection.pushConstants.flatMap((each) => blockRows(each.field))],
    [
      "Specialization constants",
      ["name", "type", "id", "default"],
      reflection.specConstants.map((each) => [
        nameOf(each.field),
        typeOf(each.field),
        each.constantId,
        each.defaultText,
      ]),
    ],
    ["Capabilities and extensions", [], [...reflection.capabilities, ...reflection.extensions].map((name) => [name])],
  ];
  const entryPoints = reflection.entryPoints.map((entry): Table => [
    entryTitle(entry),
    ["name", "type", "direction", "location", "meaning"],
    [...entry.inputs.map((each) => variableRow("in", each)), ...entry.outputs.map((each) => variableRow("out", each))],
  ]);
  return [...entryPoints, ...resources.filter(([, , rows]) => rows.length)];
}

export function showReflection(parent: HTMLElement, reflection: Reflection | string): void {
  if (typeof reflection === "string") {
    parent.replaceChildren(element("p", reflection));
    return;
  }
  parent.replaceChildren();
  let room = MOST_ROWS;
  for (const [title, heads, rows] of tablesOf(reflection)) {
    const cells = (row: Row): Node[] =>
      Array.from({ length: heads.length || 1 }, (_, column) => element("td", String(row[column] ?? "")));
    const body = rows.slice(0, room).map((row) => element("tr", ...cells(row)));
    parent.append(element("h3", title));
    if (rows.length)
      parent.append(element("table", element("tr", ...heads.map((head) => element("th", head))), ...body));
    room -= rows.length + 1;
    if (room < 0) {
      parent.append(element("p", `Only the first ${count(MOST_ROWS)} rows are shown. 'spry reflect' prints them all.`));
      return;
    }
  }
}
