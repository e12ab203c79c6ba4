"""Modes in bricks. Most of a flow is simple in any one place, so a brick needs few modes of its own."""
