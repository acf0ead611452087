# Recorded from the release. See ../README.md.
addresses:
  discovery.k8s.io/v1 EndpointSlice shop-1fce91d96b-3a295e-ipv4: [endpointslice.kubernetes.io/managed-by=routekeeper.io, kubernetes.io/service-name=shop-1fce91d96b-3a295e, 'routekeeper.io/dialect: gateway', routekeeper.io/route=shop, 'routekeeper.io/rule:
      shop-1fce91d96b']
  discovery.k8s.io/v1 EndpointSlice shop-six-4c01e14a6e-6e3721-ipv6: [endpointslice.kubernetes.io/managed-by=routekeeper.io, kubernetes.io/service-name=shop-six-4c01e14a6e-6e3721, 'routekeeper.io/dialect: gateway', routekeeper.io/route=shop,
    'routekeeper.io/rule: shop-six-4c01e14a6e']
  gateway.networking.k8s.io/v1 HTTPRoute shop-1fce91d96b: ['routekeeper.io/claim: store/web Prefix / shop.example.com', 'routekeeper.io/dialect: gateway', routekeeper.io/route=shop, 'routekeeper.io/rule: shop-1fce91d96b']
  gateway.networking.k8s.io/v1 HTTPRoute shop-six-4c01e14a6e: ['routekeeper.io/claim: store/web Prefix /six shop.example.com', 'routekeeper.io/dialect: gateway', routekeeper.io/route=shop, 'routekeeper.io/rule: shop-six-4c01e14a6e']
  result: [exit 0]
  v1 Service shop-1fce91d96b-3a295e: ['routekeeper.io/dialect: gateway', routekeeper.io/route=shop, 'routekeeper.io/rule: shop-1fce91d96b']
  v1 Service shop-six-4c01e14a6e-6e3721: ['routekeeper.io/dialect: gateway', routekeeper.io/route=shop, 'routekeeper.io/rule: shop-six-4c01e14a6e']
base path:
  discovery.k8s.io/v1 EndpointSlice shop-api-42ee5125ca-08bb0d-ipv4: [endpointslice.kubernetes.io/managed-by=routekeeper.io, kubernetes.io/service-name=shop-api-42ee5125ca-08bb0d, 'routekeeper.io/addresses-of: api.example.net', 'routekeeper.io/dialect:
      gateway', routekeeper.io/route=shop, 'routekeeper.io/rule: shop-api-42ee5125ca']
  gateway.networking.k8s.io/v1 HTTPRoute shop-api-42ee5125ca: ['routekeeper.io/claim: store/web Prefix /api shop.example.com', 'routekeeper.io/dialect: gateway', routekeeper.io/route=shop, 'routekeeper.io/rule: shop-api-42ee5125ca']
  result: [exit 0]
  v1 Service shop-api-42ee5125ca-08bb0d: ['routekeeper.io/dialect: gateway', routekeeper.io/route=shop, 'routekeeper.io/rule: shop-api-42ee5125ca']
ca bundle:
  discovery.k8s.io/v1 EndpointSlice shop-1fce91d96b-b5d252-ipv4: [endpointslice.kubernetes.io/managed-by=routekeeper.io, kubernetes.io/service-name=shop-1fce91d96b-b5d252, 'routekeeper.io/addresses-of: api.example.net', 'routekeeper.io/dialect:
      gateway', routekeeper.io/route=shop, 'routekeeper.io/rule: shop-1fce91d96b']
  gateway.networking.k8s.io/v1 BackendTLSPolicy shop-1fce91d96b-b5d252: ['routekeeper.io/dialect: gateway', routekeeper.io/route=shop, 'routekeeper.io/rule: shop-1fce91d96b']
  gateway.networking.k8s.io/v1 HTTPRoute shop-1fce91d96b: ['routekeeper.io/claim: store/web Prefix / shop.example.com', 'routekeeper.io/dialect: gateway', routekeeper.io/route=shop, 'routekeeper.io/rule: shop-1fce91d96b']
  gateway.networking.k8s.io/v1 HTTPRoute shop-1fce91d96b-redirect: ['routekeeper.io/claim: store/web Prefix / shop.example.com', 'routekeeper.io/dialect: gateway', routekeeper.io/route=shop, 'routekeeper.io/rule: shop-1fce91d96b']
  result: [exit 0]
  v1 ConfigMap shop-ca-c4e21a8b85: [routekeeper.io/route=shop]
  v1 Service shop-1fce91d96b-b5d252: ['routekeeper.io/dialect: gateway', routekeeper.io/route=shop, 'routekeeper.io/rule: shop-1fce91d96b']
fence:
  discovery.k8s.io/v1 EndpointSlice shop-1fce91d96b-08bb0d-ipv4: [endpointslice.kubernetes.io/managed-by=routekeeper.io, kubernetes.io/service-name=shop-1fce91d96b-08bb0d, 'routekeeper.io/addresses-of: api.example.net', 'routekeeper.io/dialect:
      gateway', routekeeper.io/route=shop, 'routekeeper.io/rule: shop-1fce91d96b']
  gateway.networking.k8s.io/v1 HTTPRoute shop-1fce91d96b: ['routekeeper.io/claim: store/web Prefix / shop.example.com', 'routekeeper.io/dialect: gateway', routekeeper.io/route=shop, 'routekeeper.io/rule: shop-1fce91d96b']
  gateway.networking.k8s.io/v1 HTTPRoute shop-private-6a70527cc4: ['routekeeper.io/claim: store/web Prefix /private shop.example.com', 'routekeeper.io/dialect: gateway', 'routekeeper.io/fence: true', routekeeper.io/route=shop, 'routekeeper.io/rule:
      shop-private-6a70527cc4']
  result: [UpstreamDenied, exit 1]
  v1 Service shop-1fce91d96b-08bb0d: ['routekeeper.io/dialect: gateway', routekeeper.io/route=shop, 'routekeeper.io/rule: shop-1fce91d96b']
grpc:
  discovery.k8s.io/v1 EndpointSlice shop-1fce91d96b-6e0fe0-ipv4: [endpointslice.kubernetes.io/managed-by=routekeeper.io, kubernetes.io/service-name=shop-1fce91d96b-6e0fe0, 'routekeeper.io/addresses-of: api.example.net', 'routekeeper.io/dialect:
      gateway', routekeeper.io/route=shop, 'routekeeper.io/rule: shop-1fce91d96b']
  gateway.networking.k8s.io/v1 HTTPRoute shop-1fce91d96b: ['routekeeper.io/claim: store/web Prefix / shop.example.com', 'routekeeper.io/dialect: gateway', routekeeper.io/route=shop, 'routekeeper.io/rule: shop-1fce91d96b']
  gateway.networking.k8s.io/v1 HTTPRoute shop-1fce91d96b-redirect: ['routekeeper.io/claim: store/web Prefix / shop.example.com', 'routekeeper.io/dialect: gateway', routekeeper.io/route=shop, 'routekeeper.io/rule: shop-1fce91d96b']
  result: [exit 0]
  v1 Service shop-1fce91d96b-6e0fe0: ['routekeeper.io/dialect: gateway', routekeeper.io/route=shop, 'routekeeper.io/rule: shop-1fce91d96b']
long name:
  gateway.networking.k8s.io/v1 HTTPRoute a-route-with-a-name-of-the-greatest-length-t-86768116b9: ['routekeeper.io/claim: store/web Prefix /Long_Long_Long_Long_Long_Long_Long_Long_Long_Long_Long_Long_Long_Long_Long_Long_Long_Long_Long_Long_ shop.example.com',
    'routekeeper.io/dialect: gateway', routekeeper.io/route=a.route-with-a-name-of-the-greatest-length-that-the-api-takes-0, 'routekeeper.io/rule: a-route-with-a-name-of-the-greatest-length-t-86768116b9']
  result: [exit 0]
name:
  discovery.k8s.io/v1 EndpointSlice shop-1fce91d96b-08bb0d-ipv4: [endpointslice.kubernetes.io/managed-by=routekeeper.io, kubernetes.io/service-name=shop-1fce91d96b-08bb0d, 'routekeeper.io/addresses-of: api.example.net', 'routekeeper.io/dialect:
      gateway', routekeeper.io/route=shop, 'routekeeper.io/rule: shop-1fce91d96b']
  gateway.networking.k8s.io/v1 HTTPRoute shop-1fce91d96b: ['routekeeper.io/claim: store/web Prefix / shop.example.com', 'routekeeper.io/dialect: gateway', routekeeper.io/route=shop, 'routekeeper.io/rule: shop-1fce91d96b']
  gateway.networking.k8s.io/v1 HTTPRoute shop-api-42ee5125ca: ['routekeeper.io/claim: store/web Prefix /api shop.example.com', 'routekeeper.io/dialect: gateway', routekeeper.io/route=shop, 'routekeeper.io/rule: shop-api-42ee5125ca']
  result: [exit 0]
  v1 Service shop-1fce91d96b-08bb0d: ['routekeeper.io/dialect: gateway', routekeeper.io/route=shop, 'routekeeper.io/rule: shop-1fce91d96b']
own hosts:
  gateway.networking.k8s.io/v1 HTTPRoute shop-1fce91d96b: ['routekeeper.io/claim: store/web Prefix / shop.example.com', 'routekeeper.io/dialect: gateway', routekeeper.io/route=shop, 'routekeeper.io/rule: shop-1fce91d96b']
  gateway.networking.k8s.io/v1 HTTPRoute shop-admin-44e01f2e2a: ['routekeeper.io/claim: store/web Prefix /admin a.example.com,b.example.com', 'routekeeper.io/dialect: gateway', routekeeper.io/route=shop, 'routekeeper.io/rule: shop-admin-44e01f2e2a']
  result: [exit 0]
passthrough to a service:
  gateway.networking.k8s.io/v1 TLSRoute shop-1fce91d96b: ['routekeeper.io/claim: store/web Prefix / shop.example.com', 'routekeeper.io/dialect: gateway', routekeeper.io/route=shop, 'routekeeper.io/rule: shop-1fce91d96b']
  result: [exit 0]
passthrough to an address:
  discovery.k8s.io/v1 EndpointSlice shop-1fce91d96b-128816-ipv4: [endpointslice.kubernetes.io/managed-by=routekeeper.io, kubernetes.io/service-name=shop-1fce91d96b-128816, 'routekeeper.io/dialect: gateway', routekeeper.io/route=shop, 'routekeeper.io/rule:
      shop-1fce91d96b']
  gateway.networking.k8s.io/v1 TLSRoute shop-1fce91d96b: ['routekeeper.io/claim: store/web Prefix / shop.example.com', 'routekeeper.io/dialect: gateway', routekeeper.io/route=shop, 'routekeeper.io/rule: shop-1fce91d96b']
  result: [exit 0]
  v1 Service shop-1fce91d96b-128816: ['routekeeper.io/dialect: gateway', routekeeper.io/route=shop, 'routekeeper.io/rule: shop-1fce91d96b']
public roots:
  discovery.k8s.io/v1 EndpointSlice shop-1fce91d96b-b6e94c-ipv4: [endpointslice.kubernetes.io/managed-by=routekeeper.io, kubernetes.io/service-name=shop-1fce91d96b-b6e94c, 'routekeeper.io/addresses-of: api.example.net', 'routekeeper.io/dialect:
      gateway', routekeeper.io/route=shop, 'routekeeper.io/rule: shop-1fce91d96b']
  gateway.networking.k8s.io/v1 BackendTLSPolicy shop-1fce91d96b-b6e94c: ['routekeeper.io/dialect: gateway', routekeeper.io/route=shop, 'routekeeper.io/rule: shop-1fce91d96b']
  gateway.networking.k8s.io/v1 HTTPRoute shop-1fce91d96b: ['routekeeper.io/claim: store/web Prefix / shop.example.com', 'routekeeper.io/dialect: gateway', routekeeper.io/route=shop, 'routekeeper.io/rule: shop-1fce91d96b']
  result: [exit 0]
  v1 Service shop-1fce91d96b-b6e94c: ['routekeeper.io/dialect: gateway', routekeeper.io/route=shop, 'routekeeper.io/rule: shop-1fce91d96b']
services:
  gateway.networking.k8s.io/v1 HTTPRoute shop-1fce91d96b: ['routekeeper.io/claim: store/web Prefix / shop.example.com', 'routekeeper.io/dialect: gateway', routekeeper.io/route=shop, 'routekeeper.io/rule: shop-1fce91d96b']
  gateway.networking.k8s.io/v1 HTTPRoute shop-health-5ff11051be: ['routekeeper.io/claim: store/web Exact /health shop.example.com', 'routekeeper.io/dialect: gateway', routekeeper.io/route=shop, 'routekeeper.io/rule: shop-health-5ff11051be']
  gateway.networking.k8s.io/v1 HTTPRoute shop-v1-orders-5ac8bbbea8: ['routekeeper.io/claim: store/web Prefix /v1/orders shop.example.com', 'routekeeper.io/dialect: gateway', routekeeper.io/route=shop, 'routekeeper.io/rule: shop-v1-orders-5ac8bbbea8']
  result: [exit 0]
stripped service:
  gateway.networking.k8s.io/v1 HTTPRoute shop-api-42ee5125ca: ['routekeeper.io/claim: store/web Prefix /api shop.example.com', 'routekeeper.io/dialect: gateway', routekeeper.io/route=shop, 'routekeeper.io/rule: shop-api-42ee5125ca']
  result: [exit 0]
tls:
  gateway.networking.k8s.io/v1 HTTPRoute shop-1fce91d96b: ['routekeeper.io/claim: store/web Prefix / shop.example.com', 'routekeeper.io/dialect: gateway', routekeeper.io/route=shop, 'routekeeper.io/rule: shop-1fce91d96b']
  gateway.networking.k8s.io/v1 HTTPRoute shop-1fce91d96b-redirect: ['routekeeper.io/claim: store/web Prefix / shop.example.com', 'routekeeper.io/dialect: gateway', routekeeper.io/route=shop, 'routekeeper.io/rule: shop-1fce91d96b']
  gateway.networking.k8s.io/v1 HTTPRoute shop-api-42ee5125ca: ['routekeeper.io/claim: store/web Prefix /api shop.example.com', 'routekeeper.io/dialect: gateway', routekeeper.io/route=shop, 'routekeeper.io/rule: shop-api-42ee5125ca']
  gateway.networking.k8s.io/v1 HTTPRoute shop-api-42ee5125ca-redirect: ['routekeeper.io/claim: store/web Prefix /api shop.example.com', 'routekeeper.io/dialect: gateway', routekeeper.io/route=shop, 'routekeeper.io/rule: shop-api-42ee5125ca']
  result: [exit 0]
tls without redirect:
  gateway.networking.k8s.io/v1 HTTPRoute shop-1fce91d96b: ['routekeeper.io/claim: store/web Prefix / shop.example.com', 'routekeeper.io/dialect: gateway', routekeeper.io/route=shop, 'routekeeper.io/rule: shop-1fce91d96b']
  result: [exit 0]
wildcard:
  gateway.networking.k8s.io/v1 HTTPRoute shop-1fce91d96b: ['routekeeper.io/claim: store/web Prefix / *.example.com', 'routekeeper.io/dialect: gateway', routekeeper.io/route=shop, 'routekeeper.io/rule: shop-1fce91d96b']
  result: [exit 0]
