"""Measures reply models through their bundles, exactly as they are served."""
