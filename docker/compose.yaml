# Two servers, each on cores of its own. docs/server.md says how to start them.
name: simdgym

x-server: &server
  image: simdgym
  build:
    context: ..
    dockerfile: docker/Dockerfile
    args:
      BASE: ${BASE:-debian:12-slim}
  command:
    - --tls-cert=/run/secrets/certificate
    - --tls-key=/run/secrets/key
    - --token-file=/run/secrets/tokens
  secrets: [certificate, key, tokens]
  volumes: ["store:/store"]
  init: true
  restart: unless-stopped
  stop_grace_period: 40s # Past --drain-seconds.
  read_only: true
  tmpfs: ["/tmp:exec,size=4g"]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  mem_limit: ${MEMORY:-16g}
  pids_limit: 4096

services:
  a:
    <<: *server
    cpuset: ${CORES_A:?run docker/whole-cores.sh > docker/.env}
    ports: ["50051:50051"]
  b:
    <<: *server
    cpuset: ${CORES_B:?run docker/whole-cores.sh > docker/.env}
    ports: ["50052:50051"]

secrets:
  certificate: {file: secrets/gym.pem}
  key: {file: secrets/gym.key}
  tokens: {file: secrets/tokens}

# Keep it on this machine's own disk: servers on two machines cannot share its SQLite file.
volumes:
  store:
