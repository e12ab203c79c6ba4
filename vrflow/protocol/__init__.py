"""The protocol: messages and connection state, with no I/O. docs/protocol.md specifies it."""
