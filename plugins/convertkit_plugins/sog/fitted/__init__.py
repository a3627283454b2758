"""Rounds a scene to values that a SOG holds exactly, by what its views show."""
