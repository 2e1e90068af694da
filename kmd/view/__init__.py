"""`kmd view`: what kmd knows of a vault, as one HTML file. See docs/view.md."""
