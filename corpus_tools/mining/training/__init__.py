"""Trains the turn model. Only this subpackage of the miner needs torch."""
