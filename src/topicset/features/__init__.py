"""From documents to numbers: words, embeddings and a table's columns."""
