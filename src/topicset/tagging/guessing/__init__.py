"""Guess the topics of untagged texts, so that the tagger can learn from them too.

The *seeds* are the tagged texts and the topics' names. From them, `signals.py` scores every text for every topic in
several ways: by its words, by a teacher's embedding, and by the cluster that it lies in (`spreading.py`). `stacking.py`
learns on held-out tags how far to trust each way. `reach.py` sets aside the texts that are far from every seed, and
`guesses.py` puts the steps together.
"""
