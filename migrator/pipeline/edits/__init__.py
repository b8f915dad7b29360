"""Edited saves as a source: those that nobody played, as far as the old build keeps them."""
