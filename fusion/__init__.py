"""Features to scores, one fused score per timestamp, and events."""
