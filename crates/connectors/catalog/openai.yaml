id: openai
label: OpenAI
surface: compatibility-read
checkedAgainst: OpenAI's SDK, openai 6.49.0
baseUrl: https://api.openai.com
auth: { mode: api-key, header: authorization, prefix: "Bearer " }
probe: /v1/models
labels:
  "*": { untrusted: false }
