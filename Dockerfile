# For the example pipelines, and for the Indexed Job in deploy/kubernetes.
# The project's tests have no Docker engine, so they never build this image.
FROM rust:1.95-bookworm AS build
COPY . /source
RUN cargo install --locked --path /source/crates/retopic --root /installed

FROM debian:bookworm-slim
# curl and jq serve the GitLab example. The GSSAPI library is loaded only for Kerberos.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl jq libgssapi-krb5-2 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 65532 retopic
COPY --from=build /installed/bin/retopic /usr/local/bin/retopic
# By number, so that Kubernetes can enforce runAsNonRoot.
USER 65532
WORKDIR /home/retopic
ENTRYPOINT ["retopic"]
