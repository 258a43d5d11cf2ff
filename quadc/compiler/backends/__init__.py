"""Writes tapes and values in other languages."""
