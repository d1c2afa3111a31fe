id: vercel-mcp
label: Vercel (MCP)
surface: provider-mcp
checkedAgainst: Vercel's vercel/vercel-plugin repository
baseUrl: https://mcp.vercel.com
auth: { mode: mcp-oauth }
labels:
  "*": { untrusted: true }
