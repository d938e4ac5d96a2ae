"""Time and value types, errors, weights and the network runtime."""
