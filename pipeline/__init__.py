"""The jobs, one subfolder each."""
