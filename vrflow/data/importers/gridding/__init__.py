"""From the places at which a file has values to the grid of the dataset."""
