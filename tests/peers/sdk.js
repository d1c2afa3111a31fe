/** The official TypeScript client of this major version, with its transports. */
export async function load(major) {
  const modules =
    major === 1
      ? ["index", "streamableHttp", "stdio"].map((m) => `@modelcontextprotocol/sdk/client/${m}.js`)
      : ["@modelcontextprotocol/client", "@modelcontextprotocol/client/stdio"];
  return Object.assign({}, ...(await Promise.all(modules.map((name) => import(name)))));
}
