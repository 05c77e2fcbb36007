# From the checkout: docker build -f docker/Dockerfile -t simdgym .
# The base is any Debian 12 image with the security suite, which has LLVM 22.
ARG BASE=debian:12-slim

FROM ${BASE} AS build
WORKDIR /source
COPY scripts/install-packages scripts/
RUN scripts/install-packages
COPY . .
RUN CC=clang-22 CXX=clang++-22 LDFLAGS=-fuse-ld=lld cmake -S . -B build -G Ninja \
 && cmake --build build -j "$(nproc)" \
 && cmake --install build --component programs --strip --prefix /opt/simdgym \
 && docker/packages-of.sh /opt/simdgym/bin/* /opt/simdgym/lib/* >/opt/simdgym/packages

FROM ${BASE}
COPY --from=build /opt/simdgym /opt/simdgym
# The server links kernels with clang's driver, and the health check uses curl.
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive xargs apt-get install -y --no-install-recommends \
      clang-22 curl lld-22 </opt/simdgym/packages \
 && apt-get clean && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 10001 simdgym \
 && install -d -o simdgym /store
COPY docker/health-check.sh /opt/simdgym/bin/health-check
ENV PATH=/opt/simdgym/bin:/usr/local/bin:/usr/bin:/bin
USER 10001
VOLUME /store
EXPOSE 50051
HEALTHCHECK --interval=30s --timeout=10s --start-period=20s CMD ["health-check"]
# It refuses to start until it is given TLS and tokens, or --allow-remote.
ENTRYPOINT ["simdgym", "serve", "--listen", "0.0.0.0:50051", "--store", "/store"]
