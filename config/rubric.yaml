# What `govlab grade` gives for each row. docs/grading.md says what each one checks.
# A row earns its weight only when it passes. When a required row fails, the exit status is 1.
version: 1

language: en  # of the feedback: en or pt

# The trace's question or answer must mention each of these; | separates alternatives.
question_mentions: [Florianópolis|Floripa, saúde|health, 2024]

rows:
  api:      # 1. a FastAPI service over a JSON file
    weight: 10
    required: true
  mcp:      # 2. the same as an MCP server on SSE
    weight: 10
    required: true
  tools:    # 3. it runs, and lists its tools
    weight: 10
    required: true
  config:   # 4. the internal-api entry, with client_credentials
    weight: 10
    required: true
  boot:     # 5. the boot line
    weight: 10
    required: true
  skill:    # 6. the skill points at the MCP tools
    weight: 10
    required: true
  trace:    # 7. the question and its trace
    weight: 20
    required: true
  bonus:    # the rate limit is enforced, and a 429 was survived
    weight: 10
    required: false
  hygiene:  # no real secret, and the least scope
    weight: 10
    required: true
