"""Turns an agent's choices into a patch for a source file, without running it."""
