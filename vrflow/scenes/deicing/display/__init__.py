"""What clients are shown. Nothing here affects the score."""
