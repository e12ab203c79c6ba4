"""From what was counted to marks, a verdict and advice."""
