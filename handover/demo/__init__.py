"""A scripted agent and a practice portal, so that a newcomer can try a hand-off with nothing else."""
