"""One reader for each kind of file. Each yields at least one batch, and all its batches have the same columns."""
