"""The blend's linear scorers.

To add one, write its file and append it to `SCORERS`. It is then trained, merged, stored, and shown to the calibrator.
Models that were saved without it still load.
"""

from topicset.tagging.blend.scorers import centroid, margin, mml

SCORERS = margin.SCORER, centroid.SCORER, mml.SCORER

MARGIN = SCORERS.index(margin.SCORER)  # the main one, which also explains a tag
