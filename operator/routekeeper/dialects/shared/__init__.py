"""Code that several dialects use."""
