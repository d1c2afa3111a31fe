id: reports
name: Reports
version: 1.0.0

components:
  - id: revenue-summary.hrc
  - id: find-orders.hrc

ingresses:
  - id: revenue-summary
    type: mcp
    componentId: revenue-summary.hrc
    properties:
      title: Revenue summary
      description: Revenue of paid orders between two dates, by month and currency.
    execution:
      authority: acl
      acl:
        - graph/order:query
        - graph/order:field:createdAt
        - graph/order:field:status
        - graph/order:field:orderTotal
        - graph/order:field:currencyCode

  - id: find-orders
    type: mcp
    componentId: find-orders.hrc
    properties:
      title: Find orders
      description: Open the orders whose reference holds a phrase in the Portal.
      portal: true

views:
  - path: /sales/orders
    node: order
    fields: [reference, createdAt, status, orderTotal, currencyCode]
    orderBy: createdAt desc
  - path: /sales/customers
    node: customer
    fields: [name, region, email]
