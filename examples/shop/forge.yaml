openapi: 3.1.0
info: { title: Forge, version: "1" }
paths:
  /repos/{owner}/{repo}:
    parameters: &repository
      - { name: owner, in: path, required: true, schema: { type: string } }
      - { name: repo, in: path, required: true, schema: { type: string } }
    get:
      operationId: getRepository
      summary: Say whether a repository is private.
      responses: { "200": { description: The repository } }
  /repos/{owner}/{repo}/issues:
    parameters: *repository
    get:
      operationId: listIssues
      summary: List a repository's open issues.
      responses: { "200": { description: The issues } }
  /repos/{owner}/{repo}/files:
    parameters: *repository
    get:
      operationId: readFiles
      summary: Read a repository's files.
      responses: { "200": { description: The files } }
  /repos/{owner}/{repo}/comments:
    parameters: *repository
    post:
      operationId: comment
      summary: Comment in a repository.
      requestBody:
        required: true
        content:
          application/json:
            schema: { type: object, required: [text], properties: { text: { type: string } } }
      responses: { "200": { description: The comment } }
