# `make up-docker` and `make query-docker` use this file. See docs/deployment.md.
name: govlab

x-govlab: &govlab
  build: .
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

# A variable with no value is passed on from the shell or from .env.
x-server-environment: &server-environment
  GOVLAB_CLIENT_ID:
  GOVLAB_CLIENT_SECRET: # required: deploy/ensure-secret.sh makes one
  GOVLAB_EXTRA_CLIENTS:
  GOVLAB_READ_ONLY_CLIENTS:
  GOVLAB_TOKEN_TTL:
  GOVLAB_RATE_LIMIT:
  GOVLAB_OAUTH_ISSUER:
  GOVLAB_OAUTH_AUDIENCE:
  GOVLAB_DATA:
  GOVLAB_ALLOWED_HOSTS:
  GOVLAB_MAX_STREAMS:
  GOVLAB_LOG_LEVEL:
  GOVLAB_PUBLIC_URL: ${GOVLAB_PUBLIC_URL:-http://localhost:${GOVLAB_PORT:-8765}}

x-server: &server
  <<: *govlab
  volumes: [server-data:/data]
  restart: on-failure:5
  stop_grace_period: 30s
  healthcheck:
    test:
      - CMD
      - python
      - -c
      - from urllib.request import *; build_opener(ProxyHandler({})).open("http://127.0.0.1:8765/readyz")
    interval: 5s
    timeout: 4s
    start_period: 30s

services:
  server:
    <<: *server
    environment: *server-environment
    ports: ["127.0.0.1:${GOVLAB_PORT:-8765}:8765"]
    # For the agent, which shares this network. Docker on Linux does not know the name by itself.
    extra_hosts: ["host.docker.internal:host-gateway"]

  # docker compose run --rm agent ask "QUESTION"
  agent:
    <<: *govlab
    entrypoint: [govlab]
    command: [ask, "qual o gasto de Florianópolis em saúde em 2024 por habitante?"]
    # On the server's own loopback, config/mcp.yaml works as it is and no token crosses a network.
    network_mode: service:server
    depends_on:
      server: {condition: service_healthy}
    environment:
      GOVLAB_CLIENT_ID:
      GOVLAB_CLIENT_SECRET:
      GOVLAB_MODEL:
      GOVLAB_MAX_STEPS:
      GOVLAB_MAX_TOKENS:
      GOVLAB_OPENAI_API:
      GOVLAB_QUESTION_TIMEOUT:
      OPENAI_API_KEY:
      OPENAI_API_BASE:
      OPENAI_BASE_URL:
      ANTHROPIC_API_KEY:
      ANTHROPIC_BASE_URL:
      GOOGLE_API_KEY:
      GEMINI_API_KEY:
      GOOGLE_GEMINI_BASE_URL:
      DEEPSEEK_API_KEY:
      DEEPSEEK_BASE_URL:
      OLLAMA_HOST: ${OLLAMA_HOST:-http://host.docker.internal:11434}
      LANGSMITH_TRACING:
      LANGSMITH_API_KEY:
      LANGSMITH_ENDPOINT:
      LANGSMITH_PROJECT:
      LANGSMITH_WORKSPACE_ID:
    volumes: [agent-data:/data]

  # docker compose --profile replicas up --wait proxy
  proxy:
    profiles: [replicas]
    image: nginxinc/nginx-unprivileged:1.28-alpine
    command: [nginx, -g, "daemon off; pid /tmp/nginx.pid;"]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: on-failure:5
    depends_on:
      replica: {condition: service_healthy}
    ports: ["127.0.0.1:${GOVLAB_PROXY_PORT:-8080}:8080"]
    volumes:
      - ./deploy/nginx.conf:/etc/nginx/nginx.conf:ro
      - ./deploy/site:/etc/nginx/site:ro
    healthcheck:
      test: [CMD, wget, -qY, "off", -O, /dev/null, "http://127.0.0.1:8080/readyz"]
      interval: 5s

  replica:
    <<: *server
    profiles: [replicas]
    deploy: {replicas: 2}
    depends_on:
      valkey: {condition: service_healthy}
    environment:
      <<: *server-environment
      GOVLAB_PUBLIC_URL: ${GOVLAB_PUBLIC_URL:-http://localhost:${GOVLAB_PROXY_PORT:-8080}}
      GOVLAB_REDIS_URL: redis://valkey:6379/0
    networks: [default, state]

  valkey:
    profiles: [replicas]
    image: valkey/valkey:8-alpine
    # Synced at each write, or a crash could bring a spent refresh token back.
    command: [valkey-server, --appendonly, "yes", --appendfsync, always]
    restart: on-failure:5
    volumes: [valkey-data:/data]
    networks: [state]
    healthcheck:
      test: [CMD, valkey-cli, ping]
      interval: 5s

networks:
  # Valkey holds the signing key, so only the replicas can reach it.
  state: {internal: true}

volumes:
  server-data:
  agent-data:
  valkey-data:
