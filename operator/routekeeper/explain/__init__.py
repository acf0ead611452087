"""The path of one request, hop by hop, worked out from a Snapshot."""
