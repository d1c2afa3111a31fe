// Takes steps in Chromium, and prints what it was told to read as a JSON array. Fails if a page
// breaks its content security policy, loads anything, or is wider than the window.
//
// Usage: node browse.js '[["open", URL], ["fill", LABEL, TEXT], ["press", NAME], ["see", TEXT]]'
import { launch } from "./chromium.js";

const browser = await launch();
const [read, faults, contexts, tabs] = [[], [], {}, {}];
const viewport = { width: 1280, height: 860 };
let page;

/** Tabs with the same `person` share their cookies. */
async function tab(name, person = "", settings = {}) {
  contexts[person] ??= await browser.newContext({ viewport, ...settings });
  page = tabs[name] ?? await contexts[person].newPage();
  if (tabs[name]) return;
  tabs[name] = page;
  page.on("console", (said) => said.text().includes("Security Policy") && faults.push(said.text()));
  page.on("request", (asked) => asked.isNavigationRequest() || faults.push(`loads ${asked.url()}`));
}
await tab("first");

const pressable = (name) => page
  .locator("a, button, summary").filter({ hasText: name, visible: true });
const steps = {
  tab,
  open: (url) => page.goto(new URL(url, page.url()).href),
  fill: (label, text) => page.getByLabel(label).and(page.locator("input, textarea"))
    .last().fill(text),
  tick: (label) => page.getByLabel(label).last().check(),
  choose: (label, option) => page.getByLabel(label).last().selectOption(option),
  press: (name) => pressable(new RegExp(`^\\s*${name.replaceAll(" ", "\\s+")}`)).last().click(),
  type: (label, text) => page.getByLabel(label).last().pressSequentially(text),
  key: (key) => page.keyboard.press(key),
  see: (text) => page.getByText(text).filter({ visible: true }).first().waitFor(),
  read: async (selector) => read.push(await page.locator(selector).first().innerText()),
  look: (width, colorScheme) => Promise.all([
    page.setViewportSize({ width, height: 860 }),
    page.emulateMedia({ colorScheme }),
  ]),
  shoot: (path, fullPage = true) => page.screenshot({ path, fullPage }),
};

for (const [step, ...given] of JSON.parse(process.argv[2])) {
  try {
    await steps[step](...given);
    await page.waitForLoadState();
    const overflow = "document.documentElement.scrollWidth > innerWidth";
    if (await page.evaluate(overflow).catch(() => false)) faults.push("it is too wide");
    if (faults.length) throw new Error(faults.join("\n"));
  } catch (error) {
    console.error(step, given, page.url(), error.message, await page.innerText("body"));
    process.exit(1);
  }
}
console.log(JSON.stringify(read));
await browser.close();
