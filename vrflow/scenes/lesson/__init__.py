"""What the scored lessons in a body's wake share: the probe, the right answers, the marks and the records."""
