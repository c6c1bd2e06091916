"""What every layer stands on: sparse rows, topic sets, compiled kernels, threads, shards, progress and limits."""
