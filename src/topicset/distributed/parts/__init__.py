"""The one pipeline of the commands. A table comes in parts, each read and written where its shard is.

A single file is a table of one part, and this process is a cluster of one worker.
"""
