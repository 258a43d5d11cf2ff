"""What the study finds out about each flight."""
