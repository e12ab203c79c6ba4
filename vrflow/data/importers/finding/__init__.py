"""From the paths that the user names to the inputs of an import, in order."""
