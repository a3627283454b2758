"""Where bytes come from and go to. Plugins see only `Source` and `Sink`."""
