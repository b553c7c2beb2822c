"""Read the top pages, split them, rank the passages, and pack them into a cited context."""
