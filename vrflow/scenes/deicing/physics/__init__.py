"""Spray in flight, and the fluid, snow and ice on the skin."""
