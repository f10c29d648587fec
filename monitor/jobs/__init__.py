"""What is due, its computation and its commit; run live, or over history."""
