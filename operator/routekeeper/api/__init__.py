"""The ExternalRoute and IngressReport APIs, and the CRDs generated from them."""
