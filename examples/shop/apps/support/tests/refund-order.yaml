- name: a part of an order is refunded
  ingress: refund-order
  arguments: { reference: SO-10007, amount: 5 }
  replies:
    billing/createRefund: { id: SO-10007, refunded: 5 }
  calls:
    - { tool: billing/createRefund, arguments: { invoice: SO-10007, amount: 5 } }
  result: { reference: SO-10007, refunded: 5 }

- name: more than was paid never reaches the billing API
  ingress: refund-order
  arguments: { reference: SO-10007, amount: 90 }
  calls: []
  error: TOO_MUCH
