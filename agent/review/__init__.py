"""Shows, checks and compares traces, whoever made them."""
