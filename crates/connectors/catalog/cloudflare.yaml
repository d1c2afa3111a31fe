id: cloudflare
label: Cloudflare
aliases: [cf]
surface: compatibility-read
checkedAgainst: Cloudflare's SDK, cloudflare 7.3.0
baseUrl: https://api.cloudflare.com/client/v4
auth: { mode: api-key, header: authorization, prefix: "Bearer " }
probe: /zones
labels:
  "*": { untrusted: false }
