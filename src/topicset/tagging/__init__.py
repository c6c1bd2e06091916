"""Learn to give each document its set of topics. `tagger.py` is the way in."""
