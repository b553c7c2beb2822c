"""The store's classes over Redis. Each falls back on its parent class while Redis is away."""
