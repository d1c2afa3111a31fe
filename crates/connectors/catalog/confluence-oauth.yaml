id: confluence-oauth
label: Confluence OAuth
aliases: [confluence]
surface: resource-aware-get
checkedAgainst: Atlassian's OAuth 2.0 (3LO) and Confluence scope documentation
baseUrl: https://api.atlassian.com
auth:
  mode: oauth
  authorizationUrl: https://auth.atlassian.com/authorize
  tokenUrl: https://auth.atlassian.com/oauth/token
  scopes:
    - search:confluence
    - read:confluence-content.all
    - read:confluence-space.summary
    - read:page:confluence
    - read:space:confluence
    - offline_access
  authorizationParams: { audience: api.atlassian.com, prompt: consent }
probe: /oauth/token/accessible-resources
atlassianProduct: confluence
labels:
  "*": { untrusted: true }
