"""Read pages: guard, download, decode, extract."""
