# Put COUNTERFOIL_KEY (from `counterfoil key new`) and POSTGRES_PASSWORD (letters and digits) in .env.
# Then: docker compose up -d && docker compose exec gateway counterfoil token create agent
services:
  gateway:
    build: { context: .., dockerfile: deploy/Dockerfile }
    ports: ["127.0.0.1:7070:7070"]
    environment:
      COUNTERFOIL_KEY: ${COUNTERFOIL_KEY:?}
      COUNTERFOIL_DATABASE: postgres://counterfoil:${POSTGRES_PASSWORD:?}@store/counterfoil?sslmode=disable
    volumes:
      - ./counterfoil.yaml:/etc/counterfoil/counterfoil.yaml:ro
      - gateway:/data
    depends_on:
      store: { condition: service_healthy }
    init: true
    stop_grace_period: 45s
    restart: unless-stopped
  store:
    image: postgres:17
    environment:
      POSTGRES_USER: counterfoil
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: [store:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, counterfoil]
      interval: 2s
      retries: 30
    restart: unless-stopped
volumes:
  gateway:
  store:
