"""An attempt's debrief: one HTML file that needs nothing else, with no script in it."""
