# The labels in this file are model-labelled from public reports; no person has reviewed them.
#
# NAME.yaml is a complete cluster: what is not in it does not exist, and a workload whose pod
# template matches a selector counts as a live backend. Secrets are empty placeholders. A broken
# case has one cause and a NAME.fixed.yaml; `code: null` marks a valid set-up. In a route conflict,
# `object` is the younger Ingress. Where a report named no controller, one was chosen.
#
# UpstreamHostNotSet and UpstreamSNINotSet are advisory: manifests show that Host or SNI is not
# set, but not whether the upstream needs it.
# nginx-externalname-no-endpoints and the three haproxy-externalname-*.fixed.yaml files work
# without them, so those two codes must not be errors there.
#
# haproxy-externalname-redirect-loop cannot be proved from manifests: the same objects work with
# an upstream that accepts plain HTTP.
#
# Files that contain a CustomResourceDefinition need it applied first.
#
# An API server rejects these on purpose:
#   haproxy-v1beta1-ingress.yaml
#   class-field-and-annotation-disagree.yaml
#   annotation-unquoted-boolean.yaml

haproxy-externalname-no-ports:
  source: field report
  symptom: 503, no server available, although the external name resolves.
  cause: The ExternalName Service lists no ports, and haproxy-ingress v0.13.4 needs one to build the backend (later releases do not).
  code: ExternalNamePortMissing
  object: Ingress/tenant/tenant

haproxy-externalname-redirect-loop:
  source: field report
  symptom: Every request gets a 301 back to the same URL.
  cause: TLS ends at the controller, which then uses plain HTTP on port 80 to an upstream that insists on HTTPS; only a live request can prove this.
  code: BackendProtocolMismatch
  object: Ingress/tenant/tenant

haproxy-externalname-plain-http-to-443:
  source: field report
  symptom: The connection is reset and the client gives up.
  cause: The backend port is 443 but no backend-protocol annotation tells haproxy-ingress to use TLS.
  code: BackendProtocolMismatch
  object: Ingress/tenant/tenant

haproxy-class-missing:
  source: field report
  symptom: Every host lands on the default backend.
  cause: The Ingress names no class and no class is the default, so haproxy-ingress v0.12 and later ignores it.
  code: ClassMissing
  object: Ingress/data/docdb

haproxy-v1beta1-ingress:
  source: field report
  symptom: The manifest cannot be applied to Kubernetes 1.22 or later.
  cause: The Ingress uses networking.k8s.io/v1beta1, which is no longer served.
  code: RemovedAPIVersion
  object: Ingress/data/docdb

nginx-externalname-no-endpoints:
  source: field report
  symptom: kubectl describe reports that the endpoints are not found, yet traffic flows.
  cause: ExternalName Services never have endpoints, and ingress-nginx takes the port from the Ingress.
  code: null
  object: Ingress/platform/search

gke-clusterip-backend:
  source: field report
  symptom: The load balancer answers with the default backend's 404.
  cause: The GKE controller needs a NodePort Service (or one with a NEG annotation), and this one is a plain ClusterIP.
  code: ServiceTypeUnsupported
  object: Ingress/site/site

rancher-generated-backend-gone:
  source: field report
  symptom: 503 after the workload is upgraded or its pod moves.
  cause: The backend is a Rancher-generated ingress-<hash> Service that does not exist; the real Service is dashboard.
  code: ServiceNotFound
  object: Ingress/ops/dashboard

rancher-state-names-workload:
  source: field report
  symptom: 503 after the cluster was rebuilt from saved manifests.
  cause: The generated Service is gone; ingressState still names the workload, whose own Service is dashboard on port 80.
  code: ServiceNotFound
  object: Ingress/ops/reports

nginx-class-renamed:
  source: https://github.com/canonical/microk8s/issues/2035
  symptom: All routes stop working after a cluster upgrade.
  cause: The class annotation says nginx but the only controller now serves the class public.
  code: ClassNotFound
  object: Ingress/shop/shop

class-field-and-annotation-disagree:
  source: https://github.com/kubecost/kubecost/pull/1132
  symptom: The install fails because the API server rejects the Ingress.
  cause: A chart default sets ingressClassName while the user's annotation names another class.
  code: ClassConflict
  object: Ingress/finance/costs

helm-release-prefix:
  source: https://github.com/keel-hq/keel/issues/743
  symptom: The route is dead under a custom release name.
  cause: The Ingress template puts the release name in front of the Service name and the Service template does not.
  code: ServiceNotFound
  object: Ingress/platform/staging-updater

service-in-other-namespace:
  source: https://github.com/MicrosoftDocs/azure-docs/issues/76467
  symptom: 503 while the Service and its pods are healthy.
  cause: The Ingress is in a different namespace from the Service it names.
  code: ServiceNotFound
  object: Ingress/edge/greeter

alb-backend-uses-target-port:
  source: https://github.com/kubernetes-sigs/aws-load-balancer-controller/issues/2474
  symptom: The controller cannot find port 8080 on the Service and builds no load balancer.
  cause: The backend gives the pod's port, and this controller only matches the Service's own port.
  code: ServicePortNotFound
  object: Ingress/orders/orders

selector-stale-component-label:
  source: https://github.com/devops-ia/helm-opencti/issues/258
  symptom: The site is unreachable after a chart upgrade and the Service has no endpoints.
  cause: The Service selects component=server, which no workload carries any more.
  code: SelectorMatchesNothing
  object: Ingress/intel/portal

named-target-port-not-on-pod:
  source: https://github.com/clickvisual/clickvisual/pull/414
  symptom: The Service never gets endpoints although the pods run.
  cause: The Service's targetPort is a name that no container port has.
  code: TargetPortNotFound
  object: Ingress/logs/viewer

traefik-manual-endpoints-port-name:
  source: https://github.com/traefik/traefik/issues/7603
  symptom: Traefik finds no servers for a Service with hand-written endpoints.
  cause: The endpoints name their port differently from the Service, so the Service port has no usable endpoint.
  code: NoReadyEndpoints
  object: Ingress/legacy/erp

nginx-plain-http-to-https-port:
  source: https://github.com/argoproj/argo-cd/issues/2953
  symptom: The browser stops with too many redirects.
  cause: ingress-nginx uses plain HTTP to the Service's https port because backend-protocol is not set.
  code: BackendProtocolMismatch
  object: Ingress/delivery/console

nginx-externalname-is-ip:
  source: https://github.com/kubernetes/ingress-nginx/issues/13076
  symptom: 503 after a patch upgrade of the controller.
  cause: externalName holds an IP address, which Kubernetes treats as a DNS name and ingress-nginx v1.11.5 fails to serve (other releases tolerate it).
  code: ExternalNameInvalid
  object: Ingress/office/files

traefik-externalname-not-enabled:
  source: https://github.com/traefik/traefik-helm-chart/issues/521
  symptom: The route is dropped and Traefik logs that ExternalName Services are not allowed.
  cause: ExternalName is enabled for Traefik's CRD provider only, not for its Ingress provider.
  code: ExternalNameUnsupported
  object: Ingress/office/wiki

nginx-externalname-host-header:
  source: https://github.com/kubernetes/ingress-nginx/issues/5322
  symptom: The external site answers with its own 404.
  cause: The visitor's Host header is passed to an upstream that routes by name; upstream-vhost is not set.
  code: UpstreamHostNotSet
  object: Ingress/marketing/blog

nginx-sni-annotations-without-secret:
  source: https://github.com/kubernetes/ingress-nginx/issues/6728
  symptom: No server name is sent in the upstream TLS handshake although the annotations ask for it.
  cause: ingress-nginx silently ignores every proxy-ssl-* annotation unless proxy-ssl-secret is set too.
  code: UpstreamSNINotSet
  object: Ingress/media/assets

f5-with-ingress-nginx-annotation:
  source: https://github.com/nginx/kubernetes-ingress/issues/1724
  symptom: The backend-protocol annotation has no effect and the HTTPS backend is unreachable.
  cause: The class called nginx belongs to F5 NGINX, which reads nginx.org/ssl-services and ignores ingress-nginx annotations.
  code: ForeignAnnotation
  object: Ingress/ops/admin

nginx-invented-body-size-annotation:
  source: https://github.com/nginx/kubernetes-ingress/issues/483
  symptom: The request size limit stays at its default.
  cause: ingress-nginx has no client-max-body-size annotation; the key is proxy-body-size.
  code: UnknownAnnotation
  object: Ingress/media/upload

nginx-timeout-with-unit:
  source: https://github.com/kubernetes/ingress-nginx/issues/11726
  symptom: The longer timeout is accepted and never applied.
  cause: proxy-read-timeout takes a bare number of seconds, and the value has a unit.
  code: AnnotationValueInvalid
  object: Ingress/reports/export

annotation-unquoted-boolean:
  source: https://github.com/helm/charts/issues/22376
  symptom: The install fails with a decoding error.
  cause: An annotation value is a YAML boolean instead of a string.
  code: AnnotationValueInvalid
  object: Ingress/monitoring/metrics

traefik-service-annotation-on-ingress:
  source: https://github.com/traefik/traefik/issues/7987
  symptom: Traefik keeps using HTTPS to a plain HTTP backend on Service port 443.
  cause: service.serversscheme is set on the Ingress, and Traefik only reads it from the Service.
  code: AnnotationMisplaced
  object: Ingress/logs/explorer

tls-secret-in-other-namespace:
  source: https://github.com/MicrosoftDocs/azure-docs/issues/64792
  symptom: Browsers get the controller's fake certificate.
  cause: The TLS Secret exists only in another namespace.
  code: TLSSecretNotFound
  object: Ingress/shop/checkout

nginx-tls-host-without-rule-host:
  source: https://github.com/kubernetes/ingress-nginx/issues/7153
  symptom: The default certificate is served instead of the configured one.
  cause: The TLS section names a host but the only rule has none, so the certificate is attached to nothing.
  code: TLSHostMismatch
  object: Ingress/apps/api

nginx-duplicate-host-and-path:
  source: https://github.com/kubernetes/ingress-nginx/issues/8216
  symptom: The second Ingress is refused because its host and path are already defined.
  cause: Two Ingresses of one class send the same host and path to different Services.
  code: RouteConflict
  object: Ingress/apps/store-next

f5-host-shared-without-master:
  source: https://github.com/nginx/kubernetes-ingress/issues/244
  symptom: Only one of two paths on a shared host is served.
  cause: F5 NGINX gives a whole host to one Ingress unless they are declared as master and minions.
  code: RouteConflict
  object: Ingress/storage/volumes

nginx-regex-path-as-prefix:
  source: https://github.com/developmentseed/eoapi-k8s/pull/189
  symptom: 'The controller rejects the Ingress: the path cannot be used with pathType Prefix.'
  cause: A regular-expression path has pathType Prefix and needs ImplementationSpecific.
  code: PathNeverMatches
  object: Ingress/maps/tiles

traefik-middleware-without-namespace:
  source: https://github.com/traefik/traefik/issues/6807
  symptom: The route is dropped and Traefik logs that the middleware does not exist.
  cause: Traefik knows a Middleware as <namespace>-<name>@kubernetescrd, and the annotation leaves the namespace out.
  code: AnnotationReferenceNotFound
  object: Ingress/search/query

alb-action-backend:
  source: https://github.com/stackrox/kube-linter/issues/410
  symptom: A linter reports a backend with no Service.
  cause: With the port name use-annotation the backend names an actions.* annotation, not a Service; ClusterIP is fine with target-type ip.
  code: null
  object: Ingress/shop/storefront

resource-backend:
  source: https://github.com/k8sgpt-ai/k8sgpt/pull/1728
  symptom: A cluster analyser crashes on this Ingress.
  cause: A backend may be a resource instead of a Service, for controllers that support it.
  code: null
  object: Ingress/site/www

haproxytech-selectorless-endpointslice:
  source: https://github.com/haproxytech/kubernetes-ingress/issues/2
  symptom: Software that looks for pods behind the Service finds none.
  cause: A Service without a selector is backed by a hand-written EndpointSlice, which the controller now supports.
  code: null
  object: Ingress/legacy/ledger

nginx-canary-shares-route:
  source: https://github.com/kubernetes/ingress-nginx/issues/4692
  symptom: Two Ingresses have the same host and path.
  cause: An ingress-nginx canary has to repeat the host and path of its main Ingress.
  code: null
  object: Ingress/apps/feed-canary

cert-manager-secret-pending:
  source: https://github.com/cert-manager/cert-manager/issues/5086
  symptom: The TLS Secret does not exist just after the Ingress is created.
  cause: cert-manager creates the Secret for an annotated Ingress; its absence is only a fault if it lasts.
  code: null
  object: Ingress/apps/signup

tls-without-secret-name:
  source: https://github.com/k8sgpt-ai/k8sgpt/issues/1075
  symptom: An analyser reports a missing Secret with an empty name.
  cause: A TLS entry without secretName uses the controller's default certificate.
  code: null
  object: Ingress/home/music

numeric-target-port-not-declared:
  source: https://github.com/istio/istio/pull/32650
  symptom: A linter reports that no container port matches the Service.
  cause: A numeric targetPort works whether or not the container lists it.
  code: null
  object: Ingress/apps/status

nginx-backend-uses-target-port:
  source: https://github.com/kubernetes/ingress-nginx/issues/839
  symptom: The backend's port is not one of the Service's ports, yet traffic flows.
  cause: ingress-nginx also matches a backend port against targetPort; this works but does not carry over to Traefik or ALB.
  code: null
  object: Ingress/orders/orders

classless-with-default-class:
  source: https://github.com/vitobotta/hetzner-k3s/pull/431
  symptom: The Ingress names no class.
  cause: The cluster has a default IngressClass, which the API server fills in when the Ingress is created.
  code: null
  object: Ingress/apps/notes
