"""One module per kind of data; each has ``scores(data)``, which yields (name, figure) pairs."""
