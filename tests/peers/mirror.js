// A mirror of npm's and Python's registries, made of what scripts/setup has fetched.
//
// Usage: node mirror.js LOG
// It appends the name of each package that is downloaded to LOG.
import { spawn } from "node:child_process";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";

const here = (...parts) => path.join(import.meta.dirname, ...parts);
const json = (file) => JSON.parse(fs.readFileSync(file, "utf8"));
const folders = Object.keys(json(here("package-lock.json")).packages);

function packument(name, origin) {
  const versions = {};
  for (const folder of folders.filter((one) => one.endsWith(`node_modules/${name}`))) {
    if (!fs.existsSync(here(folder))) continue;
    const manifest = json(here(folder, "package.json"));
    const tarball = `${origin}/npm/-/${folders.indexOf(folder)}.tgz`;
    versions[manifest.version] ??= { ...manifest, dist: { tarball } };
  }
  const [latest] = Object.keys(versions);
  return latest && JSON.stringify({ name, versions, "dist-tags": { latest } });
}

function links(project) {
  const plain = (name) => name.toLowerCase().replace(/[-_.]+/g, "-");
  const wheels = fs.readdirSync(here(".wheels"));
  const own = wheels.filter((file) => plain(file.split("-")[0]) === plain(project));
  return own.map((file) => `<a href="/wheels/${file}">${file}</a>`).join("\n");
}

const server = http.createServer((request, response) => {
  const [, kind, ...rest] = decodeURIComponent(request.url).split("/");
  const name = rest.join("/");
  const answer = (type, body) => response.writeHead(body ? 200 : 404, { "content-type": type });
  const download = (stream) => {
    fs.appendFileSync(process.argv[2], `${name}\n`);
    stream.pipe(response.setHeader("cache-control", "max-age=31536000, immutable"));
  };
  if (kind === "npm" && request.headers.authorization !== "Bearer canary") {
    response.writeHead(401).end();
  } else if (kind === "npm" && name.startsWith("-/")) {
    const options = ["--exclude=./node_modules", "--transform=s,^\\.,package,", "-I", "gzip -1"];
    const cwd = here(folders[parseInt(rest[1])]);
    download(spawn("tar", ["-c", ...options, "."], { cwd }).stdout);
  } else if (kind === "npm") {
    const body = packument(name, `http://${request.headers.host}`);
    answer("application/json", body).end(body);
  } else if (kind === "simple") {
    answer("text/html", true).end(links(rest[0]));
  } else if (request.method === "HEAD") {
    response.writeHead(405).end();
  } else {
    download(fs.createReadStream(here(".wheels", path.basename(name))));
  }
});
server.listen(0, "127.0.0.1", () => console.log(`port ${server.address().port}`));
