"""From existing Ingresses to the ExternalRoutes that do the same, with notes on what they cannot."""
