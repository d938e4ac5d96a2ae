"""One module per label format; `table.py` lists them."""
