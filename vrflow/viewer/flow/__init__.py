"""The layers that picture a stream, and its fields on the GPU."""
