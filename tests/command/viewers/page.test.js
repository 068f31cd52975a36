// The HTML report, in headless Chromium.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";

import { chromium } from "playwright-core";

const { FRAMES_COMMAND, FIXTURE, CHROMIUM } = process.env;
const directory = mkdtempSync(join(tmpdir(), "nvprof-page-"));
const browser = await chromium.launch({ executablePath: CHROMIUM, args: ["--disable-gpu", "--disable-quic"] });
after(async () => {
  await browser.close();
  rmSync(directory, { recursive: true });
});

/** Defines a test that runs `check` on the page for the text `capture`. The page must log no error and send no request. */
function testPage(title, check, capture = readFileSync(FIXTURE, "utf8")) {
  test(title, async () => {
    const file = join(directory, "report.html");
    execFileSync(FRAMES_COMMAND, ["report", "-", "--html", file], { input: capture, stdio: "pipe" });
    const page = await browser.newPage({ offline: true });
    const errors = [];
    page.on("pageerror", (error) => errors.push(error.message));
    page.on("console", (message) => errors.push(message.text()));
    await page.goto(pathToFileURL(file).href);
    page.on("request", (request) => errors.push(request.url()));
    await check(page, (selector) => page.locator(selector).allTextContents());
    assert.deepEqual(errors, []);
    await page.close();
  });
}

testPage("the summary, plot and hitches show the capture", async (page, getTexts) => {
  assert.equal((await getTexts(".card b"))[0], "Paced");
  assert.equal(await page.locator("#plot path").count(), 3);
  await page.locator("#plot circle").hover({ force: true });
  assert.match((await getTexts("#tooltip"))[0], /^Frame 12\nInterval 50\.6\d ms/);
  assert.match((await getTexts("#hitches td"))[4], /\+40\.0 ms Update\/Streaming/);
});

testPage("the tree sorts, folds and filters", async (page, getTexts) => {
  await page.getByRole("button", { name: "CPU ms" }).click();
  const names = await getTexts("#tree .name");
  assert.deepEqual(names.slice(2, 6), ["Update", "Physics", "Streaming", "Particles"]);
  await page.getByRole("button", { name: "Children of Update" }).click();
  assert.ok(!(await getTexts("#tree .name")).includes("Physics"));

  await page.getByLabel("Flat").check();
  await page.getByRole("button", { name: "GPU ms" }).click();
  assert.deepEqual((await getTexts("#tree .name")).slice(0, 2), ["Render/Lighting", "Render/Shadows"]);
  await page.getByLabel("Filter by path").fill("phys");
  assert.deepEqual(await getTexts("#tree .name"), ["Update/Physics"]);
});

testPage("the worst frames have CPU and GPU tracks", async (page, getTexts) => {
  assert.deepEqual(await getTexts(".track-row > b"), ["", "Frame", "frame thread", "Audio", "GPU graphics"]);
  const getWidth = async (name) => (await page.locator(".slice", { hasText: name }).boundingBox()).width;
  assert.ok(Math.abs((await getWidth("Streaming")) / (await getWidth("Frame 12")) - 40 / 50.625) < 0.01);
  assert.ok((await getTexts(".slice.gpu:not(.other)")).includes("Lighting"));
  await page.locator("#worst button").nth(1).click();
  assert.ok(!(await getTexts(".slice")).includes("Streaming"));
});

testPage("the tables show the same numbers and flags as the text report", async (page, getTexts) => {
  const lines = execFileSync(FRAMES_COMMAND, ["report", FIXTURE], { encoding: "utf8" }).split("\n");
  const getTextCells = (name) => lines.find((line) => line.trimStart().startsWith(`${name} `)).trim().split(/ +/).slice(1);
  const getPageCells = (table, name) => page.locator(`${table} tr`, { hasText: name }).locator("td").allTextContents();

  const [, cpu, self, , p99, max, gpu, gpuP99, calls] = await getPageCells("#tree", "Streaming");
  assert.deepEqual([cpu, self, p99, max, gpu, gpuP99, calls], getTextCells("Streaming"));
  const [, perFrame, last, minimum, , maximum] = await getPageCells("#counters", "Draws");
  assert.deepEqual([perFrame, last, minimum, maximum], getTextCells("Draws"));
  assert.deepEqual((await getPageCells("#queues", "Jobs")).slice(1, 5), ["0.100", "0.100", "0.100", "0.400"]);
  const tags = await getTexts("#tree .tag");
  for (const flag of ["estimated", "wait", "once"]) assert.ok(tags.includes(flag), flag);
});

testPage("markup in a name stays text", async (page, getTexts) => {
  assert.ok((await getTexts("#tree .name")).includes(`</script><img src=x onerror="document.title='hit'">`));
  assert.equal(await page.locator("img").count(), 0);
});

testPage(
  "a capture that was cut off before its first frame says so",
  async (page, getTexts) => {
    assert.match((await getTexts("#notes li"))[0], /cut off/);
    assert.ok(await page.locator("#plot").isHidden());
  },
  readFileSync(FIXTURE, "utf8").slice(0, 3000),
);

testPage("counters of sections get columns that sort", async (page, getTexts) => {
  assert.deepEqual((await getTexts("#tree th")).slice(-5), ["widgets", "busy ms", "tasks", "queued ms", "bytes"]);
  await page.getByRole("button", { name: "widgets" }).click();
  assert.deepEqual(await getTexts("#tree .name"), ["Load", "Update", "Copy"]);
  assert.deepEqual((await getTexts("#tree tbody tr:nth-child(2) td")).slice(-5, -3), ["25", "1.500"]);
  assert.deepEqual((await getTexts("#tree tbody tr:nth-child(3) td")).slice(-3, -1), ["1", "0.250"]);
}, readFileSync(FIXTURE.replace(/\.json$/, "-counters.json"), "utf8"));
