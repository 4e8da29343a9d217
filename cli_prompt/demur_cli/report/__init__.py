"""What the answers say about a feature. It needs only the daily counts, so it survives pruning."""
