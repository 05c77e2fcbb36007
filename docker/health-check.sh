#!/usr/bin/env bash
# Succeeds if the server on this machine's PORT (50051) answers gRPC's health check with SERVING.
set -uo pipefail
port=${1:-50051}

for scheme in https http; do
  # A message is a flag, its length in four bytes, and its fields.
  answer=$(printf '\0\0\0\0\0' | curl --silent --insecure --noproxy '*' --max-time 4 \
    --http2-prior-knowledge --header 'content-type: application/grpc' --header 'te: trailers' \
    --data-binary @- "$scheme://127.0.0.1:$port/grpc.health.v1.Health/Check" | od -An -tx1)
  [[ $answer != ' 00 00 00 00 02 08 01' ]] || exit 0
done
exit 1
