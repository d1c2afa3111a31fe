id: github
label: GitHub
aliases: [gh]
surface: typed-proxy
checkedAgainst: GitHub's OpenAPI description, in @octokit/openapi 24.0.0
baseUrl: https://api.github.com
auth:
  mode: oauth
  authorizationUrl: https://github.com/login/oauth/authorize
  tokenUrl: https://github.com/login/oauth/access_token
  scopes: [repo]
headers: { accept: application/vnd.github+json }
probe: /user
providerResource: true
repositoryPolicy: true
labels:
  "*": { untrusted: true }
  create-issue: { to: ["{owner}/{repo}"] }
  update-issue: { to: ["{owner}/{repo}"] }
  create-issue-comment: { to: ["{owner}/{repo}"] }
  create-ref: { to: ["{owner}/{repo}"] }
  create-pull-request: { to: ["{owner}/{repo}"] }
  create-review: { to: ["{owner}/{repo}"] }
  merge-pull-request: { to: ["{owner}/{repo}"] }
  put-file: { to: ["{owner}/{repo}"], files: [path] }
tools:
  - name: list-repositories
    description: List the repositories that the signed-in account can reach.
    access: read
    method: GET
    path: /user/repos
    inputSchema:
      type: object
      additionalProperties: false
      properties:
        visibility:
          type: string
          enum: [all, public, private]
          description: Narrow the list by visibility.
        sort:
          type: string
          enum: [created, updated, pushed, full_name]
          description: What to order by.
        direction: { type: string, enum: [asc, desc], description: The sort direction. }
        per_page:
          type: integer
          minimum: 1
          maximum: 100
          description: Results on a page; 30 by default.
        page: { type: integer, minimum: 1, description: "Which page to return, from 1." }

  - name: get-repository
    description: Fetch a repository's details, including its default branch.
    access: read
    method: GET
    path: /repos/{owner}/{repo}
    pathParams: [owner, repo]
    inputSchema:
      type: object
      additionalProperties: false
      required: [owner, repo]
      properties:
        owner: { type: string, description: The user or organization that owns the repository. }
        repo: { type: string, description: "The repository's name, without the owner." }

  - name: get-file
    description: >-
      Fetch a file, or list a folder. A file's content comes back in base64, with the blob sha that
      put-file needs. Content is empty for a file over 1 MB.
    access: read
    method: GET
    path: /repos/{owner}/{repo}/contents/{+path}
    pathParams: [owner, repo, path]
    inputSchema:
      type: object
      additionalProperties: false
      required: [owner, repo, path]
      properties:
        owner: { type: string, description: The user or organization that owns the repository. }
        repo: { type: string, description: "The repository's name, without the owner." }
        path:
          type: string
          description: The path inside the repository with no leading slash, such as src/main.rs.
        ref:
          type: string
          description: A branch, tag or commit sha; the default branch if left out.

  - name: list-branches
    description: List branches, each with the sha of its latest commit.
    access: read
    method: GET
    path: /repos/{owner}/{repo}/branches
    pathParams: [owner, repo]
    inputSchema:
      type: object
      additionalProperties: false
      required: [owner, repo]
      properties:
        owner: { type: string, description: The user or organization that owns the repository. }
        repo: { type: string, description: "The repository's name, without the owner." }
        per_page:
          type: integer
          minimum: 1
          maximum: 100
          description: Results on a page; 30 by default.
        page: { type: integer, minimum: 1, description: "Which page to return, from 1." }

  - name: list-commits
    description: List commits, newest first.
    access: read
    method: GET
    path: /repos/{owner}/{repo}/commits
    pathParams: [owner, repo]
    inputSchema:
      type: object
      additionalProperties: false
      required: [owner, repo]
      properties:
        owner: { type: string, description: The user or organization that owns the repository. }
        repo: { type: string, description: "The repository's name, without the owner." }
        sha:
          type: string
          description: The branch or commit to start from; the default branch if left out.
        path: { type: string, description: Only commits that touch this file or folder. }
        author: { type: string, description: The author's login or email address. }
        since:
          type: string
          description: Only commits after this time, as in 2025-01-31T00:00:00Z.
        until: { type: string, description: "Only commits before this time, in the same format." }
        per_page:
          type: integer
          minimum: 1
          maximum: 100
          description: Results on a page; 30 by default.
        page: { type: integer, minimum: 1, description: "Which page to return, from 1." }

  - name: list-issues
    description: List issues. Pull requests appear too, marked by a pull_request key.
    access: read
    method: GET
    path: /repos/{owner}/{repo}/issues
    pathParams: [owner, repo]
    inputSchema:
      type: object
      additionalProperties: false
      required: [owner, repo]
      properties:
        owner: { type: string, description: The user or organization that owns the repository. }
        repo: { type: string, description: "The repository's name, without the owner." }
        state:
          type: string
          enum: [open, closed, all]
          description: Which ones to list; open by default.
        labels:
          type: string
          description: Label names joined by commas; an issue must carry them all.
        assignee:
          type: string
          description: A login, "none" for unassigned, or "*" for assigned to anyone.
        creator: { type: string, description: The author's login. }
        since:
          type: string
          description: Only those updated after this time, as in 2025-01-31T00:00:00Z.
        sort: { type: string, enum: [created, updated, comments], description: What to order by. }
        direction: { type: string, enum: [asc, desc], description: The sort direction. }
        per_page:
          type: integer
          minimum: 1
          maximum: 100
          description: Results on a page; 30 by default.
        page: { type: integer, minimum: 1, description: "Which page to return, from 1." }

  - name: get-issue
    description: Fetch one issue, with its text, labels and assignees.
    access: read
    method: GET
    path: /repos/{owner}/{repo}/issues/{issue_number}
    pathParams: [owner, repo, issue_number]
    inputSchema:
      type: object
      additionalProperties: false
      required: [owner, repo, issue_number]
      properties:
        owner: { type: string, description: The user or organization that owns the repository. }
        repo: { type: string, description: "The repository's name, without the owner." }
        issue_number:
          type: string
          description: The issue or pull request number as a string, such as "42".

  - name: list-issue-comments
    description: >-
      List the conversation on an issue or pull request, oldest first. Comments on a diff's lines
      are not included.
    access: read
    method: GET
    path: /repos/{owner}/{repo}/issues/{issue_number}/comments
    pathParams: [owner, repo, issue_number]
    inputSchema:
      type: object
      additionalProperties: false
      required: [owner, repo, issue_number]
      properties:
        owner: { type: string, description: The user or organization that owns the repository. }
        repo: { type: string, description: "The repository's name, without the owner." }
        issue_number:
          type: string
          description: The issue or pull request number as a string, such as "42".
        since:
          type: string
          description: Only those updated after this time, as in 2025-01-31T00:00:00Z.
        per_page:
          type: integer
          minimum: 1
          maximum: 100
          description: Results on a page; 30 by default.
        page: { type: integer, minimum: 1, description: "Which page to return, from 1." }

  - name: list-pull-requests
    description: List pull requests.
    access: read
    method: GET
    path: /repos/{owner}/{repo}/pulls
    pathParams: [owner, repo]
    inputSchema:
      type: object
      additionalProperties: false
      required: [owner, repo]
      properties:
        owner: { type: string, description: The user or organization that owns the repository. }
        repo: { type: string, description: "The repository's name, without the owner." }
        state:
          type: string
          enum: [open, closed, all]
          description: Which ones to list; open by default.
        head: { type: string, description: "Only those from this branch, written owner:branch." }
        base: { type: string, description: Only those into this branch. }
        sort:
          type: string
          enum: [created, updated, popularity, long-running]
          description: What to order by.
        direction: { type: string, enum: [asc, desc], description: The sort direction. }
        per_page:
          type: integer
          minimum: 1
          maximum: 100
          description: Results on a page; 30 by default.
        page: { type: integer, minimum: 1, description: "Which page to return, from 1." }

  - name: get-pull-request
    description: Fetch one pull request, with its branches, head sha and whether it can be merged.
    access: read
    method: GET
    path: /repos/{owner}/{repo}/pulls/{pull_number}
    pathParams: [owner, repo, pull_number]
    inputSchema:
      type: object
      additionalProperties: false
      required: [owner, repo, pull_number]
      properties:
        owner: { type: string, description: The user or organization that owns the repository. }
        repo: { type: string, description: "The repository's name, without the owner." }
        pull_number:
          type: string
          description: The pull request number as a string, such as "42".

  - name: list-pull-request-files
    description: List the files that a pull request changes, with their patches.
    access: read
    method: GET
    path: /repos/{owner}/{repo}/pulls/{pull_number}/files
    pathParams: [owner, repo, pull_number]
    inputSchema:
      type: object
      additionalProperties: false
      required: [owner, repo, pull_number]
      properties:
        owner: { type: string, description: The user or organization that owns the repository. }
        repo: { type: string, description: "The repository's name, without the owner." }
        pull_number:
          type: string
          description: The pull request number as a string, such as "42".
        per_page:
          type: integer
          minimum: 1
          maximum: 100
          description: Results on a page; 30 by default.
        page: { type: integer, minimum: 1, description: "Which page to return, from 1." }

  - name: list-workflow-runs
    description: List GitHub Actions runs and how each ended.
    access: read
    method: GET
    path: /repos/{owner}/{repo}/actions/runs
    pathParams: [owner, repo]
    inputSchema:
      type: object
      additionalProperties: false
      required: [owner, repo]
      properties:
        owner: { type: string, description: The user or organization that owns the repository. }
        repo: { type: string, description: "The repository's name, without the owner." }
        branch: { type: string, description: Only runs on this branch. }
        head_sha: { type: string, description: Only runs for this full commit sha. }
        status:
          type: string
          description: A state or outcome, such as queued, in_progress, success or failure.
        per_page:
          type: integer
          minimum: 1
          maximum: 100
          description: Results on a page; 30 by default.
        page: { type: integer, minimum: 1, description: "Which page to return, from 1." }

  - name: create-issue
    description: Open an issue.
    access: write
    method: POST
    path: /repos/{owner}/{repo}/issues
    pathParams: [owner, repo]
    inputSchema:
      type: object
      additionalProperties: false
      required: [owner, repo, title]
      properties:
        owner: { type: string, description: The user or organization that owns the repository. }
        repo: { type: string, description: "The repository's name, without the owner." }
        title: { type: string, description: The issue's title. }
        body: { type: string, description: "The issue's text, in Markdown." }
        labels: { type: array, items: { type: string }, description: Label names. }
        assignees: { type: array, items: { type: string }, description: Logins to assign. }

  - name: update-issue
    description: Edit, close or reopen an issue. Fields left out keep their values.
    access: write
    method: PATCH
    path: /repos/{owner}/{repo}/issues/{issue_number}
    pathParams: [owner, repo, issue_number]
    inputSchema:
      type: object
      additionalProperties: false
      required: [owner, repo, issue_number]
      properties:
        owner: { type: string, description: The user or organization that owns the repository. }
        repo: { type: string, description: "The repository's name, without the owner." }
        issue_number:
          type: string
          description: The issue or pull request number as a string, such as "42".
        title: { type: string, description: A new title. }
        body: { type: string, description: "New Markdown text, replacing the old." }
        state: { type: string, enum: [open, closed], description: The new state. }
        state_reason:
          type: string
          enum: [completed, not_planned, reopened]
          description: Why the state changes.
        labels:
          type: array
          items: { type: string }
          description: The full new set of label names.
        assignees:
          type: array
          items: { type: string }
          description: The full new set of assignee logins.

  - name: create-issue-comment
    description: Comment on an issue or a pull request.
    access: write
    method: POST
    path: /repos/{owner}/{repo}/issues/{issue_number}/comments
    pathParams: [owner, repo, issue_number]
    inputSchema:
      type: object
      additionalProperties: false
      required: [owner, repo, issue_number, body]
      properties:
        owner: { type: string, description: The user or organization that owns the repository. }
        repo: { type: string, description: "The repository's name, without the owner." }
        issue_number:
          type: string
          description: The issue or pull request number as a string, such as "42".
        body: { type: string, description: "The comment, in Markdown." }

  - name: create-ref
    description: Create a branch or a lightweight tag at a commit.
    access: write
    method: POST
    path: /repos/{owner}/{repo}/git/refs
    pathParams: [owner, repo]
    inputSchema:
      type: object
      additionalProperties: false
      required: [owner, repo, ref, sha]
      properties:
        owner: { type: string, description: The user or organization that owns the repository. }
        repo: { type: string, description: "The repository's name, without the owner." }
        ref: { type: string, description: "The full name: refs/heads/<branch> or refs/tags/<tag>." }
        sha:
          type: string
          description: The commit to point at; list-branches gives the head of each branch.

  - name: put-file
    description: Create or replace one file, as a new commit.
    access: write
    method: PUT
    path: /repos/{owner}/{repo}/contents/{+path}
    pathParams: [owner, repo, path]
    inputSchema:
      type: object
      additionalProperties: false
      required: [owner, repo, path, message, content]
      properties:
        owner: { type: string, description: The user or organization that owns the repository. }
        repo: { type: string, description: "The repository's name, without the owner." }
        path:
          type: string
          description: The path inside the repository, with no leading slash.
        message: { type: string, description: The commit message. }
        content: { type: string, description: "The whole new file, in base64." }
        sha:
          type: string
          description: The current file's blob sha, from get-file; needed to replace a file.
        branch:
          type: string
          description: The branch to commit to; the default branch if left out.

  - name: create-pull-request
    description: Open a pull request between two existing branches.
    access: write
    method: POST
    path: /repos/{owner}/{repo}/pulls
    pathParams: [owner, repo]
    inputSchema:
      type: object
      additionalProperties: false
      required: [owner, repo, title, head, base]
      properties:
        owner: { type: string, description: The user or organization that owns the repository. }
        repo: { type: string, description: "The repository's name, without the owner." }
        title: { type: string, description: The pull request's title. }
        head: { type: string, description: The branch with the changes; owner:branch for a fork. }
        base: { type: string, description: The branch to merge into. }
        body: { type: string, description: "The description, in Markdown." }
        draft: { type: boolean, description: Open it as a draft. }

  - name: create-review
    description: Submit a review of a pull request.
    access: write
    method: POST
    path: /repos/{owner}/{repo}/pulls/{pull_number}/reviews
    pathParams: [owner, repo, pull_number]
    inputSchema:
      type: object
      additionalProperties: false
      required: [owner, repo, pull_number, event]
      properties:
        owner: { type: string, description: The user or organization that owns the repository. }
        repo: { type: string, description: "The repository's name, without the owner." }
        pull_number:
          type: string
          description: The pull request number as a string, such as "42".
        event:
          type: string
          enum: [APPROVE, REQUEST_CHANGES, COMMENT]
          description: The verdict.
        body: { type: string, description: "The review, in Markdown; needed unless approving." }
        commit_id:
          type: string
          description: The sha that was reviewed; the latest commit if left out.

  - name: merge-pull-request
    description: Merge a pull request into its base branch.
    access: write
    method: PUT
    path: /repos/{owner}/{repo}/pulls/{pull_number}/merge
    pathParams: [owner, repo, pull_number]
    inputSchema:
      type: object
      additionalProperties: false
      required: [owner, repo, pull_number]
      properties:
        owner: { type: string, description: The user or organization that owns the repository. }
        repo: { type: string, description: "The repository's name, without the owner." }
        pull_number:
          type: string
          description: The pull request number as a string, such as "42".
        merge_method:
          type: string
          enum: [merge, squash, rebase]
          description: How to merge; the repository must allow it.
        sha:
          type: string
          description: Merge only if the pull request's head is still this commit.
        commit_title: { type: string, description: The merge commit's subject. }
        commit_message: { type: string, description: The merge commit's body. }
