"""Turns the server's messages about a kernel into arrays, graphs and text."""
