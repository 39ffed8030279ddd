// The built site, published under a path, in a real browser.
import assert from "node:assert/strict";
import fs from "node:fs";
import { after, before, test } from "node:test";
import axe from "axe-core";
import { launch, Root } from "./support.js";

const BASE = "http://localhost/my/setup/";
const PAGES = [
  "", "modules/", "modules/format/", "modules/review/files/rules/review.html", "modules/format/files/hooks/format.sh.html",
  "presets/", "presets/standard/", "diagrams/", "diagrams/flow/", "diagrams/module-dependencies/", "diagrams/hooks-standard/",
  "docs/", "docs/guide/", "records/", "records/idea-0001/", "404.html",
];
const root = new Root();
let browser;

before(async () => {
  root.run("build", "--strict", "--base-url", BASE);
  browser = await launch();
});

after(async () => {
  await browser.close();
  root.remove();
});

/** A tab whose requests are answered from dist. The test fails on any other request or script error. */
async function open(t, path, options = {}) {
  const page = await browser.newPage(options);
  const faults = [];
  page.on("pageerror", (error) => faults.push(error));
  page.on("dialog", () => faults.push("a dialog"));
  await page.route("**/*", (route) => {
    const url = route.request().url().split("?")[0].replace(/\/$/, "/index.html");
    const file = root.path(`dist/${decodeURI(url.slice(BASE.length))}`);
    if (url.startsWith(BASE) && fs.existsSync(file)) return route.fulfill({ path: file });
    faults.push(url);
    return route.abort();
  });
  t.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(BASE + path);
  return page;
}

test("search loads on first use, follows the keyboard and leads to a heading", async (t) => {
  const page = await open(t, "docs/guide/");
  const fetched = () => page.evaluate(() => performance.getEntriesByType("resource").some(({ name }) => name.endsWith("search.json")));
  assert.equal(await fetched(), false);
  await page.keyboard.press("/");
  await page.keyboard.type("cafe marmoset");
  await page.locator("mark", { hasText: "marmoset" }).waitFor();
  assert.match(await page.getByRole("option").first().textContent(), /<img src=x onerror=alert\(1\)>/);
  await page.keyboard.press("Enter");
  await page.waitForURL(`${BASE}modules/review/files/rules/review.html#caf%C3%A9-rules`);
  assert.equal(await page.locator(":target").textContent(), "Café rules");

  await page.keyboard.press("/");
  await page.keyboard.type("bakeries");
  await page.locator("mark", { hasText: /^bakeries$/i }).first().waitFor();
  await page.keyboard.press("ArrowDown");
  assert.equal(await page.getByRole("option").nth(1).getAttribute("aria-selected"), "true");
  await page.evaluate(axe.source);
  assert.deepEqual((await page.evaluate(() => window.axe.run())).violations.map(({ id }) => id), []);
  await page.keyboard.press("Escape");
  assert.equal(await page.getByRole("listbox").count(), 0);
});

test("the catalogue filters by text, category, tag and preset, and keeps that in its address", async (t) => {
  const page = await open(t, "modules/?tag=style");
  const shown = () => page.locator(".card:visible .cover").allTextContents();
  assert.deepEqual(await shown(), ["format"]);
  await page.getByLabel("Tag", { exact: true }).selectOption("");
  assert.deepEqual(await shown(), ["review", "format"]);
  await page.getByLabel("Preset", { exact: true }).selectOption("small");
  assert.deepEqual(await shown(), ["review"]);
  await page.getByLabel("Category").selectOption("workflow");
  assert.deepEqual([await shown(), new URL(page.url()).search], [[], "?category=workflow&preset=small"]);
  await page.getByText("Clear the filters").click();
  await page.getByLabel("Filter by text").fill("FORM style");
  assert.deepEqual(await shown(), ["format"]);
});

test("a diagram's box leads to its line, and on a phone the picture scrolls at full size", async (t) => {
  const page = await open(t, "diagrams/flow/", { viewport: { width: 375, height: 700 } });
  assert.ok(await page.locator(".diagram").evaluate((figure) => figure.scrollWidth > figure.clientWidth));
  await page.locator(".flowchart a").click();
  await page.waitForURL(`${BASE}modules/format/files/hooks/format.sh.html#L3`);
  assert.match(await page.locator(":target").textContent(), /^tidy/);
});

test("the theme switch is remembered, and the install command can be copied", async (t) => {
  const page = await open(t, "presets/small/", { colorScheme: "light", permissions: ["clipboard-read", "clipboard-write"] });
  await page.getByLabel("Switch between light and dark").click();
  await page.reload();
  assert.equal(await page.evaluate(() => getComputedStyle(document.documentElement).colorScheme), "dark");
  await page.getByText("Copy").first().click();
  assert.equal(await page.evaluate(() => navigator.clipboard.readText()), "ccgm install --preset small");
});

test("without JavaScript the catalogue and the menu work, and dead controls are hidden", async (t) => {
  const page = await open(t, "modules/", { javaScriptEnabled: false, viewport: { width: 375, height: 700 } });
  assert.equal(await page.locator("input:visible").count(), 0);
  await page.getByRole("link", { name: "review" }).click();
  await page.getByText("Menu").click();
  assert.ok(await page.getByRole("link", { name: "Overview" }).isVisible());
});

for (const [colorScheme, width] of [["light", 1400], ["dark", 375]]) {
  test(`no page has an axe violation or spills sideways: ${colorScheme}, ${width} px`, async (t) => {
    const page = await open(t, "", { colorScheme, viewport: { width, height: 900 } });
    const faults = [];
    for (const path of PAGES) {
      await page.goto(BASE + path);
      await page.evaluate(axe.source);
      const { violations } = await page.evaluate(() => window.axe.run());
      faults.push(...violations.map(({ id, nodes }) => `${path}: ${id} at ${nodes[0].html}`));
      if (await page.evaluate(() => document.documentElement.scrollWidth > innerWidth)) faults.push(`${path}: too wide`);
    }
    assert.deepEqual(faults, []);
  });
}
