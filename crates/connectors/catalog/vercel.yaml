id: vercel
label: Vercel
surface: compatibility-read
checkedAgainst: Vercel's SDK, @vercel/sdk 1.28.35
baseUrl: https://api.vercel.com
auth: { mode: api-key, header: authorization, prefix: "Bearer " }
probe: /v2/user
labels:
  "*": { untrusted: false }
