id: gitlab
label: GitLab
surface: compatibility-read
checkedAgainst: GitLab's REST API authentication documentation
baseUrl: https://gitlab.com
auth: { mode: api-key, header: authorization, prefix: "Bearer " }
probe: /api/v4/user
labels:
  "*": { untrusted: true }
