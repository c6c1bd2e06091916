"""How much a document resembles those that a model learnt from. `scale.py` says how it is measured."""
