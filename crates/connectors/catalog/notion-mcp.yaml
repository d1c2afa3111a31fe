id: notion-mcp
label: Notion (MCP)
surface: provider-mcp
checkedAgainst: Notion's makenotion/claude-code-notion-plugin repository
baseUrl: https://mcp.notion.com/mcp
auth: { mode: mcp-oauth }
labels:
  "*": { untrusted: true }
