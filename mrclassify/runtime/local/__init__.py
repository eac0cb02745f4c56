"""Running stages on this machine's cores."""
