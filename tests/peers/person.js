// A person at Chromium: opens a page of the gateway, signs in or joins, and allows the client.
// Prints the address at which they end up.
//
// Usage: node person.js URL '{"email","password","write"}'
// With "isExpected", the client itself listens for them to come back.

import http from "node:http";
import { launch } from "./chromium.js";

const [url, person] = [new URL(process.argv[2]), JSON.parse(process.argv[3])];
const client = http.createServer((_, response) => response.end("Back at the client"));
const redirect = url.searchParams.get("redirect_uri");
if (redirect && !person.isExpected) client.listen(new URL(redirect).port, "127.0.0.1");

const browser = await launch();
const page = await browser.newPage();
await page.goto(url.href);
const email = page.getByLabel("E-mail address");
if (await email.isEditable()) await email.fill(person.email);
await page.getByLabel("Password").fill(person.password);
await page.getByRole("button").click();
if (redirect) {
  const write = page.getByLabel("change things");
  if (await write.isChecked()) throw new Error("writing must be off at first");
  await write.setChecked(person.write ?? false);
  await page.getByRole("button", { name: "Allow" }).click();
}
if (redirect) await page.waitForURL(({ pathname }) => pathname === new URL(redirect).pathname);
else await page.getByText("Sign out").waitFor();
console.log(page.url());
await browser.close();
client.close();
