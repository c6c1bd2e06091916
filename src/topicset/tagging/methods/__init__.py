"""The labeling paper's methods, one in each file or folder. `catalogue.py` lists them."""
