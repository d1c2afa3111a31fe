id: confluence-api
label: Confluence API Token
aliases: [confluence-basic]
surface: compatibility-read
checkedAgainst: Atlassian's Confluence basic authentication documentation
auth: { mode: basic }
probe: /wiki/rest/api/user/current
labels:
  "*": { untrusted: true }
