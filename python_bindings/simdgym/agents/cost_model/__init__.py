"""A linear cost model that is fitted to a sweep; see docs/cost-model.md."""
