"""The messages and stubs of the gRPC API, which the build generates."""
