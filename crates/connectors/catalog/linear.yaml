id: linear
label: Linear
surface: provider-mcp
checkedAgainst: Linear's linear/cursor-plugin repository
baseUrl: https://mcp.linear.app/mcp
auth: { mode: mcp-oauth }
labels:
  "*": { untrusted: true }
