"""Measures how far one scene lies from another."""
