"""The neural networks of the published papers; see docs/agents.md."""
