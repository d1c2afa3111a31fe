openapi: 3.1.0
info: { title: Echo, version: "1" }
paths:
  /echo:
    get:
      operationId: echo
      parameters: [{ name: text, in: query, required: true, schema: { type: string } }]
      responses: { "200": { description: The query } }
