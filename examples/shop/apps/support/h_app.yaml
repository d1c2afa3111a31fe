id: support
name: Support
version: 1.0.0

components:
  - id: refund-order.hrc

ingresses:
  - id: refund-order
    type: mcp
    componentId: refund-order.hrc
    properties:
      title: Refund an order
      description: Pay back all or part of what was paid for an order.
    execution:
      authority: acl
      acl:
        - graph/order:query
        - graph/order:field:reference
        - graph/order:field:status
        - graph/order:field:orderTotal
        - mcp/tools/connection/billing/createRefund:call
        - mcp/tools/connection/billing/createRefund:write
