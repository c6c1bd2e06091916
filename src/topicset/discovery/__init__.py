"""Find the small coherent groups that nobody has named yet. `discover.py` is the way in."""
