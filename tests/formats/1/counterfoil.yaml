listen: 127.0.0.1:0
allowed_networks: [127.77.1.1]

connections:
  desk:
    mcp: { url: "http://127.77.1.1:17701/desk" }
    auth: { bearer: "${file:.counterfoil/secrets/desk.TOKEN}" }
    allow: all
    tools:
      look: { record: result }
      refund: { approval: true }
  notes:
    mcp: { url: "http://127.77.1.1:17701/notes" }
    auth: { oauth: {} }
    allow: all
  wiki:
    connector: notion
    base_url: http://127.77.1.1:17701/api
    auth:
      oauth:
        authorization_url: http://127.77.1.1:17701/authorize
        token_url: http://127.77.1.1:17701/token
        client_id: wiki
        client_secret: test-client-secret-wiki
  own:
    connector: github
    base_url: http://127.77.1.1:17701/api
    personal: true

roles:
  looker: ["mcp/tools/connection/desk/look:call"]

quotas:
  daily: { tool: desk_metered, limit: 5, every: 1d, per: token }

apps: [./app]
