id: sentry-mcp
label: Sentry (MCP)
surface: provider-mcp
checkedAgainst: Sentry's @sentry/mcp-server 0.36.0
baseUrl: https://mcp.sentry.dev/mcp
auth: { mode: mcp-oauth }
labels:
  "*": { untrusted: true }
