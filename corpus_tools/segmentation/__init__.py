"""Where one dialogue ends and the next begins, judged from the text alone, and how well."""
