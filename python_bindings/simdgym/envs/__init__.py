"""The Gymnasium environments, on a server (live) or on a sweep file (replay)."""
