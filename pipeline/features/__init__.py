"""From decoded blocks to rows of features, and the cache that keeps them."""
