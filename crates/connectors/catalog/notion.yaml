id: notion
label: Notion
surface: compatibility-read
checkedAgainst: Notion's SDK, @notionhq/client 5.26.0
baseUrl: https://api.notion.com
auth: { mode: api-key, header: authorization, prefix: "Bearer " }
headers: { notion-version: "2025-09-03" }
probe: /v1/users/me
labels:
  "*": { untrusted: true }
