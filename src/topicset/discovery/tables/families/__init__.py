"""One file for each kind of cell. Each sorts a column's cells into bins, and writes a run of bins as a filter."""
