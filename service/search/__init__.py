"""Routes a query to engines, calls them, and filters, fuses and scores what they find."""
