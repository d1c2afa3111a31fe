id: airtable
label: Airtable
aliases: [airtable-oauth]
surface: typed-proxy
checkedAgainst: Airtable's SDK, airtable 0.12.2; its Airtable/oauth-example repository
baseUrl: https://api.airtable.com
auth:
  mode: oauth
  authorizationUrl: https://www.airtable.com/oauth2/v1/authorize
  tokenUrl: https://www.airtable.com/oauth2/v1/token
  scopes: [data.records:read, data.records:write]
  clientAuth: basic
probe: /v0/meta/whoami
labels:
  "*": { untrusted: true }
  create-record: { to: [baseId] }
  update-record: { to: [baseId] }
tools:
  - name: list-records
    description: List a table's records.
    access: read
    method: GET
    path: /v0/{baseId}/{table}
    pathParams: [baseId, table]
    inputSchema:
      type: object
      additionalProperties: false
      required: [baseId, table]
      properties:
        baseId: { type: string, description: "The base's id, which starts with app." }
        table: { type: string, description: "The table's id, which starts with tbl, or its name." }
        filterByFormula:
          type: string
          description: "A formula that each record must satisfy, such as: {Status} = 'Open'"
        view: { type: string, description: "A view's name or id, whose filter and order apply." }
        pageSize: { type: integer, minimum: 1, maximum: 100, description: Records on a page. }
        offset: { type: string, description: The offset of the previous reply. }

  - name: get-record
    description: Fetch one record.
    access: read
    method: GET
    path: /v0/{baseId}/{table}/{recordId}
    pathParams: [baseId, table, recordId]
    inputSchema:
      type: object
      additionalProperties: false
      required: [baseId, table, recordId]
      properties:
        baseId: { type: string, description: "The base's id, which starts with app." }
        table: { type: string, description: "The table's id, which starts with tbl, or its name." }
        recordId: { type: string, description: "The record's id, which starts with rec." }

  - name: create-record
    description: Add a record to a table.
    access: write
    method: POST
    path: /v0/{baseId}/{table}
    pathParams: [baseId, table]
    inputSchema:
      type: object
      additionalProperties: false
      required: [baseId, table, fields]
      properties:
        baseId: { type: string, description: "The base's id, which starts with app." }
        table: { type: string, description: "The table's id, which starts with tbl, or its name." }
        fields:
          type: object
          description: "Cell values by field name, such as {\"Status\": \"Done\"}."
        typecast: { type: boolean, description: Let Airtable convert strings to each field's type. }

  - name: update-record
    description: Change some cells of a record and keep the rest.
    access: write
    method: PATCH
    path: /v0/{baseId}/{table}/{recordId}
    pathParams: [baseId, table, recordId]
    inputSchema:
      type: object
      additionalProperties: false
      required: [baseId, table, recordId, fields]
      properties:
        baseId: { type: string, description: "The base's id, which starts with app." }
        table: { type: string, description: "The table's id, which starts with tbl, or its name." }
        recordId: { type: string, description: "The record's id, which starts with rec." }
        fields:
          type: object
          description: "Cell values by field name, such as {\"Status\": \"Done\"}."
        typecast: { type: boolean, description: Let Airtable convert strings to each field's type. }
