# The MCP servers whose tools the agent gets. Every key is explained in docs/connections.md.
version: 1

servers:
  internal-api:
    transport: http-sse
    url: http://localhost:${GOVLAB_PORT:-8765}/mcp
    oauth:
      grant_type: client_credentials
      token_url: http://localhost:${GOVLAB_PORT:-8765}/oauth/token
      client_id: ${GOVLAB_CLIENT_ID:-lab-client}
      client_secret: ${GOVLAB_CLIENT_SECRET:-lab-secret}
      scope: gov:read
      refresh_skew_seconds: 300

  analysis-api:
    transport: http
    url: http://localhost:${GOVLAB_PORT:-8765}/analysis/mcp
    timeout_seconds: 90  # a series may fetch many years from the official APIs
    oauth:
      grant_type: client_credentials
      token_url: http://localhost:${GOVLAB_PORT:-8765}/oauth/token
      client_id: ${GOVLAB_CLIENT_ID:-lab-client}
      client_secret: ${GOVLAB_CLIENT_SECRET:-lab-secret}
      scope: gov:read

# When nothing listens at this address, the agent runs a server of its own on a free port,
# and stops it afterwards.
autostart:
  health_url: http://localhost:${GOVLAB_PORT:-8765}/healthz
  command: govlab-api
  args: [serve]
  env:
    GOVLAB_HOST: 127.0.0.1
    GOVLAB_PORT: "{port}"
