// The package that the current folder has installed, against the native command.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { afterEach, test } from "node:test";
import { setImmediate } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import v8 from "node:v8";
import vm from "node:vm";
import { command, commandText, example, root } from "./support.js";

const entry = pathToFileURL(createRequire(`${process.cwd()}/`).resolve("spry"));
const spry = await import(entry);
const { library } = await import(new URL("library.js", entry));

const text = example("tint");
const [tint, blur, place] = ["tint", "blur", "place"].map((name) =>
  spry.assemble(example(name), { target: "vulkan1.3" }),
);
const broken = text.replace("%float %two %most", "%float %two %weights");
const constantsOf = (module) =>
  [...spry.disassemble(module).matchAll(/OpConstant %\w+ (\S+)/g)].map((match) => match[1]);

function failure(action) {
  try {
    action();
  } catch (error) {
    assert(error instanceof spry.SpryError, error);
    return error;
  }
  assert.fail("it succeeded");
}

const bytesAtRest = library.glue_bytes_in_use();
afterEach(() => assert.equal(library.glue_bytes_in_use(), bytesAtRest, "memory was not freed"));

test("the same bytes as the command", () => {
  assert.deepEqual(tint, command(text, "as", "--target-env=vulkan1.3", "-o", "-"));
  for (const module of [tint, blur, place])
    assert.deepEqual(spry.optimize(module), command(module, "opt", "-O", "-o", "-"));
  assert.deepEqual(
    spry.optimize(tint, { passes: ["-Os", "--compact-ids"] }),
    command(tint, "opt", "-Os", "--compact-ids", "-o", "-"),
  );
  assert.deepEqual(spry.legalize(tint), command(tint, "legalize", "-o", "-"));
  assert.equal(spry.disassemble(tint, { rawIds: true }), commandText(tint, "dis", "--raw-id"));
  assert.equal(spry.cfg(tint, { cfgCode: true }), commandText(tint, "cfg", "--code"));
  assert.equal(spry.runSeeded(tint, { seed: 4_000_000_000 }), commandText(tint, "run", "--seed=4000000000"));
  assert.equal(spry.version, commandText("", "--version").split(/\s/)[1], "package.json has another version");
});

test("any buffer is a module", () => {
  const unaligned = Buffer.concat([Buffer.of(0), tint]).subarray(1);
  const views = [new Uint32Array(tint.buffer), new DataView(tint.buffer), unaligned, Buffer.from(tint).swap32()];
  for (const module of [tint.buffer, ...views]) assert.equal(spry.disassemble(module), spry.disassemble(tint));
});

test("text as people save it", () => {
  const saved = `\ufeff${text.replaceAll("\n", "\r\n")}`;
  for (const each of [saved, Buffer.from(saved)]) assert.deepEqual(spry.assemble(each, { target: "vulkan1.3" }), tint);
  assert.match(spry.disassemble(spry.assemble('%1 = OpString "\ufeffé😀"')), /"\ufeffé😀"/u);
});

test("a failure carries its messages", () => {
  const unparsed = failure(() => spry.assemble("OpNop\n  Opp"));
  assert.match(String(unparsed), /^SpryError: line 2: /);
  assert.deepEqual([unparsed.status, unparsed.messages[0].column], ["SPRY_ERROR_TEXT", 3]);
  const [message] = failure(() => spry.validate(spry.assemble(broken))).messages;
  assert.deepEqual([message.severity, message.function], ["error", "main"]);
  assert.match(message.instruction, /OpFMul/);
  assert.equal(
    failure(() => spry.validate(spry.assemble(text.replace("OpCapability Shader", "")))).messages[0].topic,
    "capability",
  );
  assert.match(failure(() => spry.disassemble(tint.slice(0, -8), { showDamaged: true })).text, /OpDot/);
  assert.equal(failure(() => spry.optimize(new Uint8Array())).status, "SPRY_ERROR_BINARY");
  assert.deepEqual([spry.validate(tint, { target: "vulkan1.3" }), spry.lint(tint)], [[], []]);
});

test("messages in the lines of the assembly", () => {
  const [message] = failure(() => spry.optimize(spry.assemble(broken), { assembly: broken })).messages;
  assert.match(broken.split("\n")[message.line - 1], /%two %weights/);
});

test("wrong arguments", () => {
  for (const [name, message, module, options] of [
    ["TypeError", /a module must be/, "a.spv"],
    ["TypeError", /a module must be/, [1, 2]],
    ["TypeError", /options are an object/, tint, "-Os"],
    ["TypeError", /no option 'verfy'/, tint, { verfy: true }],
    ["TypeError", /list of flags/, tint, { passes: "-O" }],
    ["RangeError", /4-byte words/, tint.subarray(1)],
    ["RangeError", /vulkan9/, tint, { target: "vulkan9" }],
    ["RangeError", /32 bits/, tint, { maxIdBound: 2 ** 32 }],
    ["RangeError", /32 bits/, tint, { seed: 0.5 }],
    ["RangeError", /32 bits/, tint, { verify: "yes" }],
    ["RangeError", /at least 1/, tint, { maxErrors: 0 }],
    ["RangeError", /--zzz/, tint, { passes: ["--zzz"] }],
    ["RangeError", /zero byte/, tint, { passes: ["-O\0s"] }],
  ])
    assert.throws(() => spry.optimize(module, options), { name, message });
});

test("notes go to onMessage, which may call Spry or throw", () => {
  const notes = [];
  const onMessage = (message) => notes.push(message.text + spry.disassemble(blur).length);
  assert.deepEqual(spry.optimize(tint, { printAll: true, timeReport: true, onMessage }), spry.optimize(tint));
  assert.match(notes.join(), /OpFunctionCall/);
  assert.throws(() => spry.optimize(tint, { printAll: true, onMessage: () => assert.fail("mine") }), /mine/);
});

test("specialize", () => {
  const constants = { 0: Uint32Array.of(77), 1: Float32Array.of(2.5) };
  const prepared = spry.prepare(blur);
  for (const variant of [
    spry.specialize(blur, constants),
    prepared.specialize(constants),
    prepared.specialize("taps=77 1=2.5"),
  ]) {
    assert.doesNotMatch(spry.disassemble(variant), /OpSpec/);
    assert(constantsOf(variant).includes("77") && constantsOf(variant).includes("2.5"));
  }
  assert(constantsOf(prepared.specialize()).includes("0.25"));
  failure(() => prepared.specialize("taps=many"));
  failure(() => spry.specialize(blur, { 1: Float64Array.of(1) }));
  failure(() => spry.prepare(spry.assemble(broken)));
  assert.throws(() => spry.specialize(blur, { 1: 2.5 }), /constant 1 must be a typed array/);
  assert.throws(() => spry.specialize(blur, { taps: true }), /'taps' is not the id/);
  assert.throws(() => spry.specialize(blur, new Map([[0, true]])), /plain object/);
  prepared.destroy();
  prepared.destroy();
  assert.throws(() => prepared.specialize(), /destroyed/);
});

test("a forgotten prepared module is freed", async () => {
  v8.setFlagsFromString("--expose-gc");
  spry.prepare(blur);
  assert(library.glue_bytes_in_use() > bytesAtRest);
  for (let tries = 0; tries < 100 && library.glue_bytes_in_use() > bytesAtRest; tries++) {
    await setImmediate();
    vm.runInNewContext("gc")();
  }
});

test("run", () => {
  const samples = new Float32Array(128).fill(1);
  const values = { "samples.half": 64, weight: 0.5 };
  assert.deepEqual(spry.run(blur, { "samples.values": samples }, { values, check: true }), []);
  assert.deepEqual([...samples.subarray(-5)], [2, 2, 1.5, 1, 0.5]);
  const expect = { "samples.values[127]": 0.52 };
  const [saved] = spry.run(
    blur,
    { "samples.values": samples },
    { values, expect, tolerance: 0.1, save: ["samples.half"] },
  );
  assert.deepEqual([saved.kind, saved.name, [...saved.data]], ["save", "samples.half", [64, 0, 0, 0]]);
  const missed = failure(() => spry.run(blur, { "samples.values": samples }, { values, expect, showOutputs: true }));
  assert.match(missed.message, /is 0.5, and was expected to be 0.52/);
  assert.equal(missed.events.at(-1).name, "samples.values[127]");
  const short = failure(() => spry.run(blur, { "samples.values": samples.subarray(1) }, { values, check: true }));
  assert.match(short.message, /out of bounds/);
  const [picture] = spry.run(
    tint,
    {},
    { draw: [3, 2], picture: ["out:0"], values: { color: Float32Array.of(1, -0, Infinity) } },
  );
  assert.deepEqual([picture.width, picture.height, picture.data.length], [3, 2, 24]);
  assert.throws(() => spry.run(blur, {}, { grups: 2 }), /no option 'grups'/);
});

test("reflect", () => {
  const { entryPoints, descriptors, specConstants, capabilities } = spry.reflect(blur);
  const [{ model, workgroupSize, workgroupSizeIds, modes, pushConstants }] = entryPoints;
  assert.deepEqual([model, workgroupSize, workgroupSizeIds], ["GLCompute", [64, 1, 1], [null, null, null]]);
  assert.deepEqual(
    [modes, pushConstants, capabilities],
    [[{ name: "LocalSize", operands: [64, 1, 1] }], null, ["Shader"]],
  );
  const [{ set, binding, counterSet, typeName, field }] = descriptors;
  assert.deepEqual([set, binding, counterSet, typeName], [0, 1, null, "storage_buffer"]);
  assert.equal(field.members[0].access, spry.Access.USE | spry.Access.READ);
  const { name, kind, offset, dimensions } = field.members[1];
  assert.deepEqual(
    [name, kind, offset, dimensions],
    ["values", "float", 4, [{ length: 0, stride: 4, specialized: false }]],
  );
  assert.deepEqual(
    specConstants.map((each) => [each.constantId, each.defaultBits, each.defaultText, each.field.name]),
    [
      [0, 4n, "4", "taps"],
      [1, 0x3e800000n, "0.25", "weight"],
    ],
  );
  const [vertex] = spry.reflect(place).entryPoints;
  const [expected] = JSON.parse(commandText(place, "reflect", "--format=json")).entry_points[0].inputs;
  assert.deepEqual(
    [vertex.inputs[0].format, vertex.inputs[0].block, vertex.pushConstants.size],
    [expected.vk_format, null, 12],
  );
});

test("several modules", () => {
  const entryPointsOf = (module) => spry.reflect(module).entryPoints;
  assert.deepEqual(
    entryPointsOf(spry.link([tint, place])).map((each) => each.model),
    ["Fragment", "Vertex"],
  );
  const [fragment, vertex] = spry.pipeline([tint, place]).flatMap(entryPointsOf);
  assert.deepEqual([fragment.model, vertex.outputs.length], ["Fragment", 2]);
  assert.match(spry.diff(tint, spry.optimize(tint)), /^-.*OpFunctionCall/m);
});

test("looking inside", () => {
  const instructions = spry.parse(tint);
  const operands = [{ kind: "Capability", offset: 1, wordCount: 1 }];
  assert.deepEqual(instructions[0], { name: "OpCapability", words: [(2 << 16) | 17, 1], set: "", operands });
  assert.deepEqual(
    instructions.flatMap((each) => each.words),
    [...new Uint32Array(tint.buffer, 20)],
  );
  assert.deepEqual(instructions[1].operands[1], { kind: "MemoryModel", offset: 2, wordCount: 1 });
  const { opcodes, hash } = spry.stats(tint);
  assert.equal(
    opcodes.reduce((sum, tally) => sum + tally.instructions, 0),
    instructions.length,
  );
  assert(commandText(tint, "stats").includes(Buffer.from(hash).toString("hex")));
  assert.deepEqual(spry.extract(tint), [{ kind: "entryPoint", name: "main", text: "Fragment", fileName: "" }]);
  assert.equal(spry.passFlags().get("-O"), "optimize for speed");
  const candidates = [...spry.reductions(tint)];
  assert(new Set(candidates.map(String)).size > 3);
  for (const candidate of candidates) assert.deepEqual(spry.validate(candidate), []);
});

test("results outlast the growth of memory", () => {
  const before = library.memory.buffer.byteLength;
  const assembled = spry.assemble(text + " ".repeat(before), { target: "vulkan1.3" });
  assert(library.memory.buffer.byteLength > before);
  assert.deepEqual(assembled, tint);
});

test("each function of spry.h is used", () => {
  const source = ["index", "call", "library"].map((name) => readFileSync(new URL(`${name}.js`, entry), "utf8")).join();
  const unused = Object.keys(library).filter(
    (name) => name.startsWith("spry_") && !new RegExp(`\\b${name}\\b`).test(source),
  );
  assert.deepEqual(unused, ["spry_context_destroy"]);
});

test("the example in the docs", (t) => {
  const cwd = mkdtempSync("example-");
  t.after(() => rmSync(cwd, { recursive: true }));
  writeFileSync(`${cwd}/shader.spv`, blur);
  const [, input] = /```js\n(.*?)```/s.exec(readFileSync(`${root}/docs/javascript.md`, "utf8"));
  assert.equal(String(execFileSync(process.execPath, ["--input-type=module"], { cwd, input })), "0 1 samples\n");
  assert.deepEqual(new Uint8Array(readFileSync(`${cwd}/shader.opt.spv`)), spry.optimize(blur));
});
