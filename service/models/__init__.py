"""What callers send and receive. Every face of the gateway speaks these types."""
