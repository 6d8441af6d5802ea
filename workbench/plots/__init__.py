"""One theme, and one function for each kind of figure."""
