"""Figures, sentences and pages, made from results alone."""
