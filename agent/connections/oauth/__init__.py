"""The client side of OAuth: getting, renewing and keeping tokens."""
