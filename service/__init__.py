"""Sluice: a stateless web-search gateway for AI agents."""
