"""Source rewrites as text: prompts, replies and feedback."""
