// The system's Chromium, which can reach nothing but loopback.
import { execFileSync } from "node:child_process";
import { chromium } from "playwright-core";

export const launch = () => chromium.launch({
  executablePath: execFileSync("sh", ["-c", "command -v chromium"]).toString().trim(),
  args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
});
