"""The modules that propose a fix for a finding."""
