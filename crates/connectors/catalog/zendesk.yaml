id: zendesk
label: Zendesk
aliases: [zendesk-oauth, zendesk-api-key]
surface: compatibility-read
checkedAgainst: Zendesk's OAuth documentation
auth:
  mode: oauth
  authorizationUrl: /oauth/authorizations/new
  tokenUrl: /oauth/tokens
  scopes: [read]
labels:
  "*": { untrusted: true }
