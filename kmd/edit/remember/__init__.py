"""`kmd remember`: record one memory as one note."""
