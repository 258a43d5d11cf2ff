"""A world whose vehicles come, go and are rebuilt while it runs. Each has its own runner."""
