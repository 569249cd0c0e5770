"""Where a request goes: an app in this process, or a running service."""
