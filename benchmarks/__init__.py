"""Measurements of speed, memory and accuracy. Run them from the top of a checkout."""
