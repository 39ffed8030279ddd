// `ccgm serve` in a real browser.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { launch, Root } from "./support.js";

const root = new Root();
let browser, tabs, url;

before(async () => {
  url = await root.serve();
  browser = await launch();
  tabs = await browser.newContext();
});

after(async () => {
  await browser.close();
  root.remove();
});

async function open(t, path) {
  const page = await tabs.newPage();
  t.after(() => page.close());
  await page.goto(url + path);
  return page;
}

const append = (text) => root.write("docs/guide.md", `${root.read("docs/guide.md")}\n${text}\n`);

test("a save reloads the page at the same scroll position", async (t) => {
  const page = await open(t, "docs/guide/");
  await page.evaluate(() => scrollTo(0, 1500));
  append("Fresh words.");
  await page.getByText("Fresh words.").waitFor();
  await page.waitForFunction(() => scrollY === 1500);
  assert.equal(await page.evaluate(() => performance.getEntriesByType("navigation")[0].type), "reload");
});

test("an error lies over the last good page, in new tabs too, until it is mended", async (t) => {
  const page = await open(t, "presets/small/");
  root.write("presets/small.json", '[\n  "reviw"\n]');
  await page.getByRole("alert").getByText("did you mean `review`?").waitFor();
  assert.match(await page.getByRole("alert").textContent(), /presets\/small\.json:2:3/);
  assert.equal(await page.locator("h1").textContent(), "small");
  await (await open(t, "")).getByRole("alert").waitFor();
  root.write("presets/small.json", '["review"]');
  await page.getByRole("alert").waitFor({ state: "detached" });
});

test("ten tabs all reload, also once the first has closed", async (t) => {
  const pages = [];
  while (pages.length < 11) pages.push(await open(t, "docs/guide/"));
  await pages.shift().close();
  append("Seen ten times.");
  await Promise.all(pages.map((page) => page.getByText("Seen ten times.").waitFor()));
  assert.equal(await (await open(t, "modules/")).title(), "Modules · Example idea workspace");
});
