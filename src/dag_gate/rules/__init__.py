"""The rules: model in, problems out."""
