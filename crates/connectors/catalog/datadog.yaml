id: datadog
label: Datadog
aliases: [dd]
surface: compatibility-read
checkedAgainst: Datadog's SDK, @datadog/datadog-api-client 1.64.0; its access token documentation
baseUrl: https://api.datadoghq.com
auth: { mode: api-key, header: authorization, prefix: "Bearer " }
probe: /api/v2/current_user
labels:
  "*": { untrusted: true }
