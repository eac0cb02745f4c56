"""The methods of exact search: tiles, a tree of tiles, sketches and a compiled tree. docs/search.md explains them."""
