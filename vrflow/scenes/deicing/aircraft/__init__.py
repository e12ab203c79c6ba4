"""The aircraft: its dimensions, the patches of its critical surfaces, and their meshes."""
