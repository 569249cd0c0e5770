# Additions to the built-in list of what never reaches a trace, a log or the audit.
# The built-in list is in docs/traces.md. Nothing here can shorten it.
version: 1

# Field names whose value is hidden, matched at the end of a name: [cpf] also hides user_cpf.
keys: []

# Regular expressions for secrets of a known shape, in single quotes: ['ACME-[0-9]{12}']
patterns: []

# Environment variables that hold a secret although their name does not say so: [DATABASE_DSN]
variables: []
