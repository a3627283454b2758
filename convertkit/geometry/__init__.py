"""Quaternions, spherical harmonics, similarities and spatial order, for every format."""
