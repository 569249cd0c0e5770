"""Records every step of a question, redacted, and reads it back."""
