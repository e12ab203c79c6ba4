"""The layers of docs/scenery.md: solid things, the sky, spray and sound."""
