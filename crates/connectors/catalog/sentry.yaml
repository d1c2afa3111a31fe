id: sentry
label: Sentry
surface: compatibility-read
checkedAgainst: Sentry's SDK, @sentry/api 0.1.0
baseUrl: https://sentry.io
auth: { mode: api-key, header: authorization, prefix: "Bearer " }
probe: /api/0/organizations/
labels:
  "*": { untrusted: true }
