"""Talks to a server: connections, retries, uploads, and the private server."""
