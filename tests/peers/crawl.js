// Joins as each viewer, follows every link of the console and presses every button, and prints the
// kinds of page that each has reached, as JSON. Fails on a refusal, on a page that is wider than a
// phone, and on what axe finds in light or dark mode.
//
// Usage: node crawl.js '{"NAME": "INVITATION LINK", …}' [FOLDER FOR SCREENSHOTS]
import axe from "axe-core";
import { launch } from "./chromium.js";

const [invitations, pictures] = [JSON.parse(process.argv[2]), process.argv[3]];
const [browser, faults, reached, inspected] = [await launch(), [], {}, new Set()];

/** Addresses that differ only in an id or a value lead to the same kind of page. */
function kindOf(address) {
  const { pathname, searchParams } = new URL(address);
  const path = pathname.split("/").slice(3).join("/")
    .replace(/\/([a-z]+_)?[0-9a-f-]+$/, "/ID")
    .replace(/^(catalog|roles|tools)\/(?!openapi|system_graph_query).*/, "$1/ID");
  const names = [...new Set(searchParams.keys())].map((name) => name.split(".").pop());
  return [path, ...names.sort()].join("?");
}

async function inspect(page, kind) {
  await page.evaluate(axe.source);
  for (const [width, colorScheme] of [[375, "dark"], [1280, "light"]]) {
    await page.setViewportSize({ width, height: 860 });
    await page.emulateMedia({ colorScheme });
    const { violations } = await page.evaluate("axe.run({ resultTypes: ['violations'] })");
    faults.push(...violations.map(({ id, nodes }) => `${kind}: ${id}: ${nodes[0].html}`));
    const overflows = `[document.documentElement, ...document.querySelectorAll(".list .sheet")]
      .some((box) => box.scrollWidth > box.clientWidth)`;
    if (await page.evaluate(overflows)) faults.push(`${kind} is wider than ${width} pixels`);
    const path = `${pictures}/${kind.replaceAll(/\W/g, "-")}-${width}.png`;
    if (pictures) await page.screenshot({ path, fullPage: true });
  }
}

/** Gives one address of each kind of page. */
async function crawl(name, page) {
  const found = new Map([[kindOf(page.url()), page.url()]]);
  for (const [kind, address] of found) {
    const status = (await page.goto(address)).status();
    if (status !== 200) faults.push(`${name} is led to ${address}, which answers ${status}`);
    const anchors = page.locator("a[href]:not([download], .skip)");
    const links = await anchors.evaluateAll((all) => all.map((anchor) => anchor.href));
    const base = address.split("/").slice(0, 5).join("/");
    for (const link of links.filter((link) => link.startsWith(base) && !link.includes("sort="))) {
      if (!found.has(kindOf(link))) found.set(kindOf(link), link);
    }
    const path = kind.split("?")[0];
    if (!inspected.has(path)) await inspect(page, path);
    inspected.add(path);
  }
  return found;
}

/** What destroys something asks first, and is not confirmed. Other changes do no harm here. */
async function press(name, page, address) {
  await page.goto(address);
  const buttons = page.locator("main form[method=post] button:not([hidden], [type])");
  const forms = await buttons.evaluateAll((all) => all.map(
    (button) => [button.textContent.trim(), [...new FormData(button.form, button)]],
  ));
  for (const [words, fields] of forms.filter(([words]) => !words.includes("Suspend"))) {
    const headers = { "content-type": "application/x-www-form-urlencoded" };
    const data = new URLSearchParams(fields).toString();
    const status = (await page.request.post(address, { headers, data, maxRedirects: 0 })).status();
    const lacksPassword = fields.some(([field]) => ["old", "password"].includes(field));
    const isRefused = [403, 404].includes(status) && !lacksPassword;
    if (isRefused || status === 500) faults.push(`${name}: ${words} at ${address} gives ${status}`);
  }
}

const visits = [];
for (const [name, link] of Object.entries(invitations)) {
  const page = await (await browser.newContext({ ignoreHTTPSErrors: true })).newPage();
  page.on("console", (said) => said.text().includes("Security Policy") && faults.push(said.text()));
  page.on("pageerror", (error) => faults.push(error.message));
  await page.goto(link);
  await page.getByLabel("Password").fill("correct horse battery");
  await page.getByRole("button").click();
  await page.waitForURL("**/console/*/*");
  visits.push([name, page]);
}
const pages = [];
for (const [name, page] of visits) {
  const found = [...await crawl(name, page)];
  reached[name] = [...new Set(found.map(([kind]) => kind.split("?")[0]))].sort();
  pages.unshift(...found.filter(([kind]) => !kind.includes("?")).map(([, to]) => [name, page, to]));

  // What the menu does not offer is refused, and does not merely look empty.
  const base = page.url().split("/").slice(0, 5).join("/");
  for (const path of Object.values(reached)[0].filter((path) => !/\/|^$/.test(path))) {
    const status = (await page.request.get(`${base}/${path}`)).status();
    if (status === 200 && !reached[name].includes(path)) faults.push(`${name} can open ${path}`);
  }
}
for (const visit of pages) await press(...visit);

await browser.close();
if (faults.length) throw new Error(faults.join("\n"));
console.log(JSON.stringify(reached));
