# For compose.yaml. After a change: docker compose exec gateway counterfoil config apply
public_url: http://localhost:7070
connections:
