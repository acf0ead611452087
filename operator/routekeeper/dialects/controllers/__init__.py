"""One package for each controller. The registry finds them here."""
