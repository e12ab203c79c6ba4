"""Arrays to bytes and back. docs/encodings.md gives the byte layouts, docs/codec.md the guarantees."""
