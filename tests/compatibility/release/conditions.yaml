# Recorded from the release. See ../README.md.
reasons of probes: [BadGateway, CertificateInvalid, ConnectionRefused, ControllerNotReached, ControllerUnreachable, DNSFailure, Inconclusive, NoAddress, NoDirectAccess, NotProgrammed, NotRouted, NotServed, NothingToProbe, ProbeDisabled, ProbePending,
  ProtocolError, RedirectLoop, RedirectsToHTTPS, TLSFailure, Timeout, UnexpectedStatus]
reasons of routes: [ApplyFailed, ClassNotFound, InvalidSpec, NameTaken, Rejected, RouteConflict, SecretNotFound, ServiceNotFound, ServicePortNotFound, Unsupported, UpstreamDenied, Withheld]
reasons on Gateways: [BackendNotFound, BackendNotUsable, GatewayNotFound, NoAnswer, NoMatchingListenerHostname, NoMatchingParent, NotAllowedByListeners, Pending, RefNotPermitted]
types: [Accepted, Healthy, Programmed, Reachable, Ready, Reconciling, ResolvedRefs, Serving, Stalled]
