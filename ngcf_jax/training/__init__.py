"""Objectives, samplers, the training loop, checkpoints and recipes."""
