"""Rules on Jinja templates, the context that they read, and params."""
