"""Maximal Margin Labeling (Kazawa, Izumitani, Taira and Maeda), in its primal form."""
