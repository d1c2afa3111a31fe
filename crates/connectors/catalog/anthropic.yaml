id: anthropic
label: Anthropic
surface: compatibility-read
checkedAgainst: Anthropic's SDK, @anthropic-ai/sdk 1.25.0
baseUrl: https://api.anthropic.com
auth: { mode: api-key, header: x-api-key }
headers: { anthropic-version: "2026-10-21" }
probe: /v1/models
labels:
  "*": { untrusted: false }
