"""What only many runs together can show: spend, patterns and disk use."""
