"""One module per stage; each has ``races(data)``, which yields `Race` objects."""
