# The JSON Schemas of the two files that people write. A test holds their keys to the parser's.
config:
  title: counterfoil.yaml
  type: [object, "null"]
  additionalProperties: false
  properties:
    listen: { type: string, default: "127.0.0.1:7070", description: Port 0 picks a free one. }
    data: { type: string, default: .counterfoil, description: The data folder. }
    database: { type: string, description: "A postgres:// URL, in place of SQLite." }
    public_url: { type: string, description: The address that clients use. }
    allowed_hosts: &texts { type: [array, "null"], items: &text { type: string } }
    allowed_origins: *texts
    allowed_networks: *texts
    trusted_proxies: *texts
    portal_url: *text
    traces: { type: string, description: "Where to post OTLP, such as http://collector:4318/v1/traces." }
    tls:
      additionalProperties: false
      required: [certificate, key]
      properties: { certificate: *text, key: *text }
    retention:
      additionalProperties: false
      properties: { arguments: &days { type: string, pattern: "^[0-9]+d$" }, receipts: *days }
    nango:
      additionalProperties: false
      required: [url, secret_key, webhook_key]
      properties: { url: *text, public_url: *text, secret_key: *text, webhook_key: *text }
    sign_in:
      additionalProperties: false
      properties:
        local: &flag { type: boolean }
        client_documents: *flag
        oidc:
          additionalProperties: false
          required: [issuer, client_id, groups]
          properties:
            issuer: *text
            client_id: *text
            client_secret: &scalar { type: [string, number, boolean] }
            scopes: *texts
            email_claim: { type: string, description: A claim with an address that people cannot choose. }
            tenant: *text
            domains: *texts
            anyone: { type: boolean, description: 'Lets the group "*" in with no tenant or domain.' }
            groups_claim: *text
            groups: { description: The roles of each group., additionalProperties: *texts }
            attributes: &scalars { additionalProperties: *scalar }
    limits:
      additionalProperties: false
      properties:
        call: &duration { type: string, examples: [30s, 2m] }
        conversation: *duration
        start: *duration
        idle: *duration
        query: *duration
        buffers: &size { type: [string, integer], examples: [4 MiB] }
        request: *size
        response: *size
        component: *size
        memory: *size
        connections: &count { type: integer, minimum: 0 }
        calls: *count
        upstream_calls: *count
        json_nesting: *count
        contract_levels: *count
        fuel: *count
        host_calls: *count
        query_rows: *count
        query_connections: *count
    connectors:
      additionalProperties:
        additionalProperties: false
        properties: { file: *text, client_id: *scalar, client_secret: *scalar, scopes: *texts }
    connections:
      additionalProperties:
        additionalProperties: false
        properties:
          mcp:
            description: An MCP server, by its command or its URL.
            additionalProperties: false
            properties:
              command: { type: array, items: *scalar }
              env: *scalars
              directory: *text
              url: *text
              headers: *scalars
              era: { enum: [legacy, modern] }
          openapi: { type: string, description: The path or URL of an OpenAPI document. }
          connector: { type: string, description: "`counterfoil connect catalog` lists them." }
          base_url: *text
          auth:
            type: [object, string]
            additionalProperties: false
            properties:
              bearer: *scalar
              key: *scalar
              basic:
                additionalProperties: false
                properties: { username: *scalar, password: *scalar }
              header: &named
                additionalProperties: false
                properties: { name: *text, value: *scalar }
              query: *named
              oauth:
                additionalProperties: false
                properties:
                  client_id: *scalar
                  client_secret: *scalar
                  scopes: *texts
                  token_url: *text
                  authorization_url: *text
                  client_auth: { enum: [post, basic] }
                  parameters: *scalars
              none: { type: "null" }
          headers: *scalars
          repositories: *texts
          export: { type: boolean, description: Whether its credential can be handed out. }
          personal: { type: boolean, description: Each member links their own account. }
          allow:
            description: The tools to publish. `all` takes what it offers at first.
            anyOf: [{ const: all }, *texts]
          read: { type: array, items: *text, description: Tools that are known only to read. }
          write: { type: array, items: *text, description: Tools that write, whatever they say. }
          expose: { type: array, items: { enum: [resources, prompts, sampling, roots] } }
          prefix: *text
          tools:
            additionalProperties:
              additionalProperties: false
              properties: { record: &record { enum: [arguments, result] }, approval: *flag }
          sees_gateway_files: *flag
    graph:
      additionalProperties: false
      required: [database, nodes]
      properties:
        database: { type: string, examples: ["sqlite:shop.db"] }
        nodes:
          additionalProperties:
            additionalProperties: false
            required: [table, fields]
            properties:
              table: *text
              set: *text
              key: &names { type: [string, array], items: *text }
              rows: { type: string, description: A filter that every read is held to. }
              search: *texts
              fields:
                additionalProperties:
                  additionalProperties: false
                  required: [type]
                  properties:
                    column: *text
                    nullable: *flag
                    type:
                      type: [string, array]
                      examples: [text, number, boolean, uuid, date, datetime, instant]
              edges:
                additionalProperties:
                  additionalProperties: false
                  required: [node, cardinality, from, to]
                  properties:
                    node: *text
                    cardinality: { enum: [single, many] }
                    from: *text
                    to: *text
                    nullable: *flag
    apps: *texts
    roles: { description: The permissions of each role., additionalProperties: *texts }
    rules:
      additionalProperties: &rule
        additionalProperties: false
        properties:
          id: *text
          label: *text
          displayName: *text
          tool: *names
          tools: *names
          allow: &condition { type: [string, boolean], examples: [amount > 100] }
          deny: *condition
          approval: *condition
          reason: *text
          components:
            items:
              additionalProperties: false
              properties: { componentId: *text, parameters: { type: object } }
          acl: *texts
          activeFrom: *text
          activeTo: *text
    quotas:
      additionalProperties:
        additionalProperties: false
        required: [limit, every]
        properties:
          tool: *names
          tools: *names
          sum: { type: string, description: What each call counts for. }
          limit: { type: [number, string] }
          every: { type: string, examples: [1m, 1d] }
          per: { anyOf: [&per { enum: [token, principal, tool, connection] }, { type: array, items: *per }] }
          then: { enum: [deny, approval] }
    approvals:
      additionalProperties: false
      properties: { expires: *duration, exclude_requester: *flag }
    webhook:
      additionalProperties: false
      required: [url]
      properties: { url: *text, secret: *scalar }

app:
  title: h_app.yaml
  type: object
  required: [id]
  properties:
    id: *text
    name: *text
    description: *text
    version: *scalar
    components:
      items: { required: [id], properties: { id: *text, displayName: *text, description: *text } }
    ingresses:
      items:
        additionalProperties: false
        required: [id, type, componentId]
        properties:
          id: *text
          type: { enum: [mcp, http] }
          componentId: *text
          acl: *texts
          record: *record
          approval: *flag
          execution:
            additionalProperties: false
            properties: { authority: { enum: [acl, caller, restricted-caller] }, acl: *texts }
          properties:
            additionalProperties: false
            properties:
              title: { type: string, maxLength: 64 }
              description: { type: string, maxLength: 4096 }
              portal: *flag
              route: *text
              httpMethod: *text
              headers: *scalars
              queryParams: *scalars
              body: { properties: { mode: { enum: [structured, raw] } } }
              isPublic: *flag
    settings:
      additionalProperties:
        additionalProperties: false
        properties: { secret: *flag, default: {}, label: {}, description: {}, editor: {}, required: {} }
    registryEntries:
      items: { required: [path, value], properties: { path: *text, value: {} } }
    views:
      items:
        additionalProperties: false
        required: [path, node]
        properties: { path: *text, node: *text, title: *text, fields: *texts, filter: *text, orderBy: *text }
    rules: { items: *rule, additionalProperties: *rule }
    jobDefinitions:
      items: &job
        additionalProperties: false
        required: [componentId]
        properties:
          id: *text
          componentId: *text
          description: *text
          parameters: {}
          acl: *texts
          schedule: { type: string, description: "Five fields of cron, in UTC." }
          retry:
            additionalProperties: false
            properties: { maxAttempts: *count, delaySeconds: *count }
      additionalProperties: *job
