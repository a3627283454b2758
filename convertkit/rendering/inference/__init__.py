"""Works out from a scene alone where its cameras stood. docs/views.md gives the reasoning."""
