"""An attempt and the people in it: what they do, and what is counted of it."""
