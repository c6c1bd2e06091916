"""Work on a table that comes in parts, each read and written where its shard is."""
