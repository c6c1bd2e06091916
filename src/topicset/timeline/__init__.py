"""Follow topics through time: corrected counts, changes, new groups, and whether a new model is worse."""
