"""The default method: MML and other cheap scorers, joined by a small network that is fitted out of fold."""
