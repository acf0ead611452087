"""From an ExternalRoute to its children and conditions."""
