# `sqlite3 shop.db < shop.sql` makes the database, as `counterfoil demo` does.
graph:
  database: sqlite:shop.db
  nodes:
    order:
      set: orders
      table: orders
      key: id
      search: [reference]
      fields:
        id:           { type: number }
        reference:    { type: text }
        createdAt:    { column: created_at, type: instant }
        status:       { type: text }
        orderTotal:   { column: total, type: number }
        currencyCode: { column: currency, type: text }
      edges:
        customer: { node: customer, cardinality: single, from: customer_id, to: id }
    customer:
      set: customers
      table: customers
      key: id
      search: [name]
      fields:
        id:     { type: number }
        name:   { type: text }
        region: { type: text }
        email:  { type: text }
      edges:
        orders: { node: order, cardinality: many, from: id, to: customer_id }

connections:
  billing:
    openapi: ./billing.yaml
    base_url: http://127.0.0.1:7071
    auth: { key: sample-key }
    allow: [getInvoice, createRefund]
    untrusted: false
  forge:
    openapi: ./forge.yaml
    base_url: http://127.0.0.1:7071
    allow: [listIssues, readFiles, comment]
    untrusted: true
    mask: [iban]
    tools:
      comment: { to: ["{owner}/{repo}"] }

flow:
  known: ["shop/*"]

apps: [./apps/reports, ./apps/support]

rules:
  large-refunds: { tool: apps_support_refund_order, approval: amount > 100 }

quotas:
  refunds: { tool: billing_createRefund, sum: amount, limit: 500, every: 1d, per: principal }

roles:
  # It may use the apps and look customers up. It sees no e-mail address, order or billing tool.
  analyst:
    - mcp/tools/ingress:call
    - mcp/tools/ingress/apps/support/refund-order:write
    - mcp/tools/system:call
    - graph/customer:query
    - graph/customer:field:id
    - graph/customer:field:name
    - graph/customer:field:region
  coder: [mcp/tools/connection/forge:call, mcp/tools/connection/forge:write]
