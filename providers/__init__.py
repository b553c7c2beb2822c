"""Search engines: each module builds requests and parses replies, and does no I/O."""
