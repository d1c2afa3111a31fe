id: github-mcp
label: GitHub (MCP)
surface: provider-mcp
checkedAgainst: GitHub's github/github-mcp-server repository
baseUrl: https://api.githubcopilot.com/mcp/
auth: { mode: api-key, header: authorization, prefix: "Bearer " }
labels:
  "*": { untrusted: true }
  add_issue_comment: { to: ["{owner}/{repo}"], public: true }
  add_comment_to_pending_review: { to: ["{owner}/{repo}"], public: true }
  create_branch: { to: ["{owner}/{repo}"], public: true }
  create_issue: { to: ["{owner}/{repo}"], public: true }
  create_or_update_file: { to: ["{owner}/{repo}"], public: true }
  create_pull_request: { to: ["{owner}/{repo}"], public: true }
  create_pull_request_review: { to: ["{owner}/{repo}"], public: true }
  delete_file: { to: ["{owner}/{repo}"], public: true }
  issue_write: { to: ["{owner}/{repo}"], public: true }
  merge_pull_request: { to: ["{owner}/{repo}"], public: true }
  pull_request_review_write: { to: ["{owner}/{repo}"], public: true }
  push_files: { to: ["{owner}/{repo}"], public: true }
  update_issue: { to: ["{owner}/{repo}"], public: true }
  update_pull_request: { to: ["{owner}/{repo}"], public: true }
