"""Replay, audit and comparison. Works on files and needs no database."""
