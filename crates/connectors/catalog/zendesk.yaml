id: zendesk
label: Zendesk
aliases: [zendesk-oauth, zendesk-api-key]
surface: compatibility-read
checkedAgainst: Zendesk's API authentication documentation
auth: { mode: basic }
labels:
  "*": { untrusted: true }
