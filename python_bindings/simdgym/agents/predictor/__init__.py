"""The shipped agent, which predicts every action's speedup; see docs/predictor.md."""
