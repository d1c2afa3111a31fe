id: stripe-mcp
label: Stripe (MCP)
surface: provider-mcp
checkedAgainst: Stripe's @stripe/mcp 0.3.3
baseUrl: https://mcp.stripe.com
auth: { mode: mcp-oauth }
labels:
  "*": { untrusted: true }
