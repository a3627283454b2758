"""The steps between a source and a sink. Private: use `convertkit` or `convertkit.plugin`."""
