"""Adapters only translate between a platform and the pipeline. Each imports its own library."""
