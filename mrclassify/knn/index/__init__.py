"""The methods of exact search: tiles, a tree of tiles, sketches and SciPy's tree. docs/search.md explains them."""
