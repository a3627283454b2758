"""The built-in plugins: one package each, registered exactly as outside ones are."""
