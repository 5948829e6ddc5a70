"""Bytes, pictures and result folders."""
