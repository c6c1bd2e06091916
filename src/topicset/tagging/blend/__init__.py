"""The default method. Linear scorers rank the topics, and a small network gives the best ones their probabilities.

views.py        the two weightings of a document's features
scorers/        one file for each linear scorer
merging.py      all scorers as one set of weights, so that a document is read once
candidates.py   each document's best topics
selection.py    how they are picked without sorting
inputs.py       what the network is told about a candidate
network.py      the calibrator
goals.py        from probabilities to a topic set
"""
