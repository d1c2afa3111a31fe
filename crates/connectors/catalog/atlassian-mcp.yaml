id: atlassian-mcp
label: Atlassian (MCP)
surface: provider-mcp
checkedAgainst: Atlassian's atlassian/atlassian-mcp-server repository
baseUrl: https://mcp.atlassian.com/v2/mcp
auth: { mode: mcp-oauth }
labels:
  "*": { untrusted: true }
