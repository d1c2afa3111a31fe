id: hubspot
label: HubSpot
surface: compatibility-read
checkedAgainst: HubSpot's SDK, @hubspot/api-client 13.5.0
baseUrl: https://api.hubapi.com
auth: { mode: api-key, header: authorization, prefix: "Bearer " }
labels:
  "*": { untrusted: true }
