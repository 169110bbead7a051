# The builder needs Rust 1.95, a C compiler and CA certificates. The runtime needs a glibc that is
# no older than the builder's.
ARG BUILDER_IMAGE=rust:1.95-bookworm
ARG RUNTIME_IMAGE=debian:bookworm-slim

FROM ${BUILDER_IMAGE} AS build
# Bases differ on where this is, and the cache has to know.
ENV CARGO_HOME=/root/.cargo
WORKDIR /src
COPY . .
# Cargo goes by modification times, and the cache may be newer than the sources of another checkout.
RUN --mount=type=cache,id=weir-registry,target=/root/.cargo/registry,sharing=locked \
    --mount=type=cache,id=weir-target,target=/src/target,sharing=locked \
    find crates config -type f -exec touch {} + \
    && cargo build --release --locked --bin weir \
    && cp target/release/weir /weir

FROM ${RUNTIME_IMAGE}
RUN install -d -o 65532 -g 65532 -m 0700 /var/lib/weir
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/ca-certificates.crt
COPY --from=build /src/LICENSE /usr/share/doc/weir/LICENSE
COPY --from=build /weir /usr/local/bin/weir

# The state directory and temporary files share the one volume, so the root can be read-only.
ENV XDG_STATE_HOME=/var/lib HOME=/var/lib/weir TMPDIR=/var/lib/weir
VOLUME /var/lib/weir
USER 65532:65532
EXPOSE 8410 9410
HEALTHCHECK --interval=15s --timeout=5s --start-period=10s CMD ["weir", "health"]
ENTRYPOINT ["weir"]
CMD ["serve", "--config", "/etc/weir/weir.yaml"]
