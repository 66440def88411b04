// Drives the built page in headless Chromium. SPRY_SCREENSHOTS names a folder for pictures of it.
/* global document, window, DataTransfer, DragEvent */
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { after, afterEach, test } from "node:test";
import { chromium } from "playwright-core";
import { preview } from "vite";
import { command, example } from "../tests/javascript/support.js";

const server = await preview({ root: import.meta.dirname, preview: { host: "127.0.0.1", port: 0 } });
const [address] = server.resolvedUrls.local;
const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
after(() => Promise.all([browser.close(), server.close()]));

const page = await browser.newPage({ viewport: { width: 1200, height: 680 } });
page.setDefaultTimeout(300_000);
const surprises = [];
page.on("pageerror", (error) => surprises.push(error));
page.on(
  "request",
  (request) => request.url().startsWith("http") && !request.url().startsWith(address) && surprises.push(request.url()),
);
afterEach(() => assert.deepEqual(surprises.splice(0), []));
await page.goto(address);

const settled = () => page.waitForSelector("main[aria-busy=false]");
const textOf = async (selector) => (await settled(), page.innerText(selector));
const assemble = (text, ...flags) => command(text, "as", ...flags, "-o", "-");
const view = (name) => page.getByRole("radio", { name }).check();
const open = (name, bytes) =>
  page.setInputFiles("#file", { name, mimeType: "application/octet-stream", buffer: Buffer.from(bytes) });
const graph = async () => decodeURIComponent(await page.getAttribute("#graph img", "src"));

async function downloaded() {
  await settled();
  const [file] = await Promise.all([page.waitForEvent("download"), page.click("#download")]);
  return [file.suggestedFilename(), new Uint8Array(readFileSync(await file.path()))];
}

async function screenshot(name) {
  if (process.env.SPRY_SCREENSHOTS)
    await page.screenshot({ path: `${process.env.SPRY_SCREENSHOTS}/${name}.png`, fullPage: true });
}

test("the first example is optimized, with its sizes and differences", async () => {
  const before = assemble(example("tint"));
  const expected = command(before, "opt", "-O", "-o", "-");
  assert.equal(await textOf("#verdict"), "No problems");
  assert((await textOf("#sizes")).startsWith(`${before.length.toLocaleString("en")} → ${expected.length} bytes`));
  assert.match((await page.locator("#code .removed").allInnerTexts()).join(), /OpName .* "gain"/);
  assert.deepEqual(await downloaded(), ["tint.opt.spv", expected]);
  for (const scroller of await page.locator(".cm-scroller").all())
    await scroller.evaluate((each) => each.scrollTo(0, 850));
  await page.waitForSelector("#code .added");
  await screenshot("light");
  await page.uncheck("#marked");
  assert.doesNotMatch(await textOf("#code"), /"gain"/);
  await page.check("#marked");
});

test("errors show at their lines as one types, and go when fixed", async () => {
  await page.selectOption("#example", "mistake.spvasm");
  const line =
    example("tint")
      .split("\n")
      .findIndex((each) => each.includes("%two %most")) + 1;
  assert.match(await textOf("#problems"), new RegExp(`^Line ${line}\\D`));
  assert(await page.isDisabled("#download"));
  await page.click("#problems button");
  assert.match((await page.locator(".cm-lintRange-error").allInnerTexts()).join(""), /OpFMul %float %two %weights/);
  await screenshot("error");
  await page.keyboard.press("Shift+End");
  await page.keyboard.insertText("%1 = OpFMull");
  assert.match(await textOf("#problems"), new RegExp(`^Line ${line}\\D.*OpFMull`));
  await page.keyboard.press("Backspace");
  await page.keyboard.type(" %float %two %two");
  assert.equal(await textOf("#verdict"), "No problems");
});

test("the recipe and the environment count", async () => {
  await page.selectOption("#example", "place.spvasm");
  await page.selectOption("#environment", "vulkan1.2");
  const module = assemble(example("place"), "--target-env=vulkan1.2");
  for (const recipe of await page
    .locator("#recipe option")
    .evaluateAll((all) => all.map((each) => each.value).reverse())) {
    await page.selectOption("#recipe", recipe);
    const words = recipe === "legalize" ? [recipe] : ["opt", ...recipe.split(" ")];
    assert.deepEqual((await downloaded())[1], command(module, ...words, "--target-env=vulkan1.2", "-o", "-"));
  }
  await page.selectOption("#environment", "opencl2.2");
  assert.match(await textOf("#problems"), /Shader/);
  await page.selectOption("#environment", "");
});

test("reflection and the graph", async () => {
  await page.emulateMedia({ colorScheme: "dark" });
  await page.selectOption("#example", "blur.spvasm");
  await view("Reflection");
  assert.match(
    await textOf("#reflection"),
    /64 × 1 × 1.*samples\s+Samples\s+4\s+0\s+1\s+storage_buffer.*taps\s+uint\s+0\s+4/s,
  );
  await screenshot("reflection");
  await view("Graph");
  assert.match(await graph(), /OpPhi/);
  await screenshot("dark");
  await page.selectOption("#subject", "input");
  assert.doesNotMatch(await graph(), /OpPhi/);
  await page.emulateMedia({ colorScheme: "light" });
});

test("a module's strings stay text", async () => {
  const markup = "<img src=x onerror=window.hit=1>&lt;";
  const text = example("tint").replace('"main" %color', `"${markup}" %color`).replace('"color"', `"${markup}"`);
  await open(`${markup}.spvasm`, `\ufeff${text.replaceAll("\n", "\r\n")}`);
  await view("Reflection");
  assert.equal((await textOf("#reflection")).split(markup).length, 3);
  await view("Optimized");
  await open("wrong.spvasm", `OpCapability "${markup}"`);
  assert.match(await textOf("#problems"), /<img/);
  assert.deepEqual(await page.evaluate(() => [window.hit, document.querySelectorAll("img[src=x]").length]), [
    undefined,
    0,
  ]);
});

test("a dropped binary gives the command's bytes, and keeps its version when edited", async () => {
  const module = command(assemble(example("tint"), "--target-env=spv1.0"), "opt", "--canonicalize-ids", "-o", "-");
  await page.evaluate(
    (bytes) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([Uint8Array.from(bytes)], "old.spv"));
      document
        .querySelector("#input .cm-content")
        .dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
    },
    [...module],
  );
  assert.deepEqual(await downloaded(), ["old.opt.spv", command(module, "opt", "-O", "-o", "-")]);
  await page.focus("#input .cm-content");
  await page.keyboard.press("Control+End");
  await page.keyboard.insertText("; edited");
  assert.equal(new Uint32Array((await downloaded())[1].buffer)[1], 0x10000);
});

test("a bad file is named, and loses nothing", async () => {
  const before = await downloaded();
  for (const [bytes, cause] of [
    [assemble(example("tint")).subarray(0, 30), /bad.spv: .*4-byte words/],
    [new Uint8Array(40), /bad.spv: .*magic/],
  ]) {
    await open("bad.spv", bytes);
    assert.match(await textOf("#problems"), cause);
    assert.deepEqual(await downloaded(), before);
  }
  await open("invalid.spv", assemble(example("tint").replace("%two %most", "%two %weights")));
  await settled();
  await page.click("#problems button");
  assert.match((await page.locator(".cm-lintRange-error").allInnerTexts()).join(""), /OpFMul/);
});

test("a narrow window needs no sideways scrolling", async () => {
  await page.setViewportSize({ width: 380, height: 700 });
  await page.selectOption("#example", "tint.spvasm");
  await settled();
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 380);
  await screenshot("narrow");
});

test("the page answers while it works on a 2 MB module", async () => {
  const steps = Array.from({ length: 100_000 }, (_, n) => `%s${n + 1} = OpFMul %float %s${n} %two\n`).join("");
  const module = assemble(
    example("tint").replace(
      "%17 = OpDot %float %16 %weights",
      `%s0 = OpDot %float %16 %weights\n${steps}%17 = OpFNegate %float %s1`,
    ),
  );
  assert(module.length > 2e6);
  await page.evaluate(() => {
    window.ticks = 0;
    setInterval(() => (window.ticks += document.querySelector("main").ariaBusy === "true"), 0);
  });
  await open("large.spv", module);
  assert.match(await textOf("#sizes"), /^2,00\d,\d+ → /);
  assert((await page.evaluate(() => window.ticks)) > 10);
});
