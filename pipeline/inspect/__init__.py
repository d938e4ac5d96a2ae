"""What avspot finds in a folder, before any training."""
