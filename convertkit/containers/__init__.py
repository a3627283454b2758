"""General-purpose file structures that several formats are built on."""
