# From the repository's root: docker build -f deploy/Dockerfile -t chat-relay .

FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry --mount=type=cache,target=/source/target \
    cargo build --locked --release -p chat-relay && cp target/release/chat-relay /chat-relay

FROM debian:bookworm-slim
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --no-create-home relay && install -d -o relay /data
COPY --from=build /chat-relay /usr/local/bin/chat-relay
COPY deploy/relay.toml /etc/chat-relay/relay.toml
USER 10001
WORKDIR /etc/chat-relay
VOLUME /data
EXPOSE 8090
ENTRYPOINT ["chat-relay"]
CMD ["serve"]
