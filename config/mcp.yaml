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
