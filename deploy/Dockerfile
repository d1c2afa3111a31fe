# From the repository's root: docker build -f deploy/Dockerfile -t counterfoil .
# A stdio server needs its own runtime, such as Node, added to this image.
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --profile dist --locked

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home counterfoil \
    && install -d -o counterfoil -m 700 /data
COPY --from=build /source/target/dist/counterfoil /usr/local/bin/
USER 10001
ENV COUNTERFOIL_CONFIG=/etc/counterfoil/counterfoil.yaml COUNTERFOIL_DATA=/data/counterfoil
VOLUME /data
EXPOSE 7070
ENTRYPOINT ["counterfoil"]
CMD ["serve", "--listen", "0.0.0.0:7070"]
