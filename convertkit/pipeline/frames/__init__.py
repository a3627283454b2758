"""A sequence as one file a frame, in any still format, with `frames.json` as their index."""
