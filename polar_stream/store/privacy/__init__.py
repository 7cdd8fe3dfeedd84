"""The secret, erasure and expiry."""
