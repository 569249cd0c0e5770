from tests.support.connecting import server  # noqa: F401
