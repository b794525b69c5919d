# The image for serve.yaml. Build it in a folder that has husk's .deb, made on this release of Debian, and a
# kubectl within one minor version of the cluster's.
FROM debian:12-slim
COPY husk_*.deb /tmp/
RUN apt-get update && apt-get install -y --no-install-recommends /tmp/husk_*.deb && rm -rf /tmp/* /var/lib/apt/lists
COPY --chmod=755 kubectl /usr/local/bin/
