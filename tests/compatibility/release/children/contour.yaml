# Recorded from the release. See ../README.md.
addresses:
  discovery.k8s.io/v1 EndpointSlice shop-1fce91d96b-ipv4: [endpointslice.kubernetes.io/managed-by=routekeeper.io, kubernetes.io/service-name=shop-1fce91d96b, 'routekeeper.io/dialect: contour', routekeeper.io/route=shop, 'routekeeper.io/rule:
      shop-1fce91d96b']
  discovery.k8s.io/v1 EndpointSlice shop-six-4c01e14a6e-ipv6: [endpointslice.kubernetes.io/managed-by=routekeeper.io, kubernetes.io/service-name=shop-six-4c01e14a6e, 'routekeeper.io/dialect: contour', routekeeper.io/route=shop, 'routekeeper.io/rule:
      shop-six-4c01e14a6e']
  projectcontour.io/v1 HTTPProxy shop-shop-example-com-1e2118cdae: ['routekeeper.io/dialect: contour', 'routekeeper.io/parts: shop-six-4c01e14a6e route 2,0 web Prefix /six shop.example.com

      shop-1fce91d96b route 1,0 web Prefix / shop.example.com', routekeeper.io/route=shop]
  result: [exit 0]
  v1 Service shop-1fce91d96b: ['routekeeper.io/dialect: contour', routekeeper.io/route=shop, 'routekeeper.io/rule: shop-1fce91d96b']
  v1 Service shop-six-4c01e14a6e: ['routekeeper.io/dialect: contour', routekeeper.io/route=shop, 'routekeeper.io/rule: shop-six-4c01e14a6e']
base path:
  projectcontour.io/v1 HTTPProxy shop-shop-example-com-1e2118cdae: ['routekeeper.io/dialect: contour', 'routekeeper.io/parts: shop-api-42ee5125ca route 2,0 web Prefix /api shop.example.com', routekeeper.io/route=shop]
  result: [exit 0]
  v1 Service shop-api-42ee5125ca: ['routekeeper.io/dialect: contour', routekeeper.io/route=shop, 'routekeeper.io/rule: shop-api-42ee5125ca']
ca bundle:
  projectcontour.io/v1 HTTPProxy shop-shop-example-com-1e2118cdae: ['routekeeper.io/dialect: contour', 'routekeeper.io/parts: shop-1fce91d96b route 1,0 web Prefix / shop.example.com', routekeeper.io/route=shop]
  result: [exit 0]
  v1 Secret shop-ca-0461bdc4b8: [routekeeper.io/route=shop]
  v1 Service shop-1fce91d96b: ['routekeeper.io/dialect: contour', routekeeper.io/route=shop, 'routekeeper.io/rule: shop-1fce91d96b']
fence:
  projectcontour.io/v1 HTTPProxy shop-shop-example-com-1e2118cdae: ['routekeeper.io/dialect: contour', 'routekeeper.io/parts: shop-1fce91d96b route 1,0 web Prefix / shop.example.com

      shop-private-6a70527cc4 fence 2,0 web Prefix /private shop.example.com', routekeeper.io/route=shop]
  result: [UpstreamDenied, exit 1]
  v1 Service shop-1fce91d96b: ['routekeeper.io/dialect: contour', routekeeper.io/route=shop, 'routekeeper.io/rule: shop-1fce91d96b']
grpc:
  projectcontour.io/v1 HTTPProxy shop-shop-example-com-1e2118cdae: ['routekeeper.io/dialect: contour', 'routekeeper.io/parts: shop-1fce91d96b route 1,0 web Prefix / shop.example.com', routekeeper.io/route=shop]
  result: [exit 0]
  v1 Service shop-1fce91d96b: ['routekeeper.io/dialect: contour', routekeeper.io/route=shop, 'routekeeper.io/rule: shop-1fce91d96b']
long name:
  projectcontour.io/v1 HTTPProxy a-route-with-a-name-of-the-greatest-length-t-3b4100afdb: ['routekeeper.io/dialect: contour', 'routekeeper.io/parts: a-route-with-a-name-of-the-greatest-length-t-86768116b9 route 2,0 web Prefix /Long_Long_Long_Long_Long_Long_Long_Long_Long_Long_Long_Long_Long_Long_Long_Long_Long_Long_Long_Long_
      shop.example.com', routekeeper.io/route=a.route-with-a-name-of-the-greatest-length-that-the-api-takes-0]
  result: [exit 0]
name:
  projectcontour.io/v1 HTTPProxy shop-shop-example-com-1e2118cdae: ['routekeeper.io/dialect: contour', 'routekeeper.io/parts: shop-api-42ee5125ca route 2,0 web Prefix /api shop.example.com

      shop-1fce91d96b route 1,0 web Prefix / shop.example.com', routekeeper.io/route=shop]
  result: [exit 0]
  v1 Service shop-1fce91d96b: ['routekeeper.io/dialect: contour', routekeeper.io/route=shop, 'routekeeper.io/rule: shop-1fce91d96b']
own hosts:
  projectcontour.io/v1 HTTPProxy shop-a-example-com-018c74ea06: ['routekeeper.io/dialect: contour', 'routekeeper.io/parts: shop-admin-44e01f2e2a route 2,0 web Prefix /admin a.example.com', routekeeper.io/route=shop]
  projectcontour.io/v1 HTTPProxy shop-b-example-com-f5c8ccc8b6: ['routekeeper.io/dialect: contour', 'routekeeper.io/parts: shop-admin-44e01f2e2a route 2,0 web Prefix /admin b.example.com', routekeeper.io/route=shop]
  projectcontour.io/v1 HTTPProxy shop-shop-example-com-1e2118cdae: ['routekeeper.io/dialect: contour', 'routekeeper.io/parts: shop-1fce91d96b route 1,0 web Prefix / shop.example.com', routekeeper.io/route=shop]
  result: [exit 0]
passthrough to a service:
  projectcontour.io/v1 HTTPProxy shop-shop-example-com-1e2118cdae: ['routekeeper.io/dialect: contour', 'routekeeper.io/parts: shop-1fce91d96b route 0,0 web Prefix / shop.example.com', routekeeper.io/route=shop]
  result: [exit 0]
passthrough to an address:
  discovery.k8s.io/v1 EndpointSlice shop-1fce91d96b-ipv4: [endpointslice.kubernetes.io/managed-by=routekeeper.io, kubernetes.io/service-name=shop-1fce91d96b, 'routekeeper.io/dialect: contour', routekeeper.io/route=shop, 'routekeeper.io/rule:
      shop-1fce91d96b']
  projectcontour.io/v1 HTTPProxy shop-shop-example-com-1e2118cdae: ['routekeeper.io/dialect: contour', 'routekeeper.io/parts: shop-1fce91d96b route 0,0 web Prefix / shop.example.com', routekeeper.io/route=shop]
  result: [exit 0]
  v1 Service shop-1fce91d96b: ['routekeeper.io/dialect: contour', routekeeper.io/route=shop, 'routekeeper.io/rule: shop-1fce91d96b']
public roots:
  projectcontour.io/v1 HTTPProxy shop-shop-example-com-1e2118cdae: ['routekeeper.io/dialect: contour', 'routekeeper.io/parts: shop-1fce91d96b route 1,0 web Prefix / shop.example.com', routekeeper.io/route=shop]
  result: [exit 0]
  v1 Secret routekeeper-public-roots-HASH: []
  v1 Service shop-1fce91d96b: ['routekeeper.io/dialect: contour', routekeeper.io/route=shop, 'routekeeper.io/rule: shop-1fce91d96b']
services:
  projectcontour.io/v1 HTTPProxy shop-shop-example-com-1e2118cdae: ['routekeeper.io/dialect: contour', 'routekeeper.io/parts: shop-v1-orders-5ac8bbbea8 route 2,0 web Prefix /v1/orders shop.example.com

      shop-health-5ff11051be route 1,0 web Exact /health shop.example.com

      shop-1fce91d96b route 1,0 web Prefix / shop.example.com', routekeeper.io/route=shop]
  result: [exit 0]
stripped service:
  projectcontour.io/v1 HTTPProxy shop-shop-example-com-1e2118cdae: ['routekeeper.io/dialect: contour', 'routekeeper.io/parts: shop-api-42ee5125ca route 2,0 web Prefix /api shop.example.com', routekeeper.io/route=shop]
  result: [exit 0]
timeout and host:
  projectcontour.io/v1 HTTPProxy shop-shop-example-com-1e2118cdae: ['routekeeper.io/dialect: contour', 'routekeeper.io/parts: shop-1fce91d96b route 1,0 web Prefix / shop.example.com', routekeeper.io/route=shop]
  result: [exit 0]
  v1 Service shop-1fce91d96b: ['routekeeper.io/dialect: contour', routekeeper.io/route=shop, 'routekeeper.io/rule: shop-1fce91d96b']
tls:
  projectcontour.io/v1 HTTPProxy shop-shop-example-com-1e2118cdae: ['routekeeper.io/dialect: contour', 'routekeeper.io/parts: shop-api-42ee5125ca route 2,0 web Prefix /api shop.example.com

      shop-1fce91d96b route 1,0 web Prefix / shop.example.com', routekeeper.io/route=shop]
  result: [exit 0]
tls without redirect:
  projectcontour.io/v1 HTTPProxy shop-shop-example-com-1e2118cdae: ['routekeeper.io/dialect: contour', 'routekeeper.io/parts: shop-1fce91d96b route 1,0 web Prefix / shop.example.com', routekeeper.io/route=shop]
  result: [exit 0]
unverified:
  projectcontour.io/v1 HTTPProxy shop-shop-example-com-1e2118cdae: ['routekeeper.io/dialect: contour', 'routekeeper.io/parts: shop-1fce91d96b route 1,0 web Prefix / shop.example.com', routekeeper.io/route=shop]
  result: [exit 0]
  v1 Service shop-1fce91d96b: ['routekeeper.io/dialect: contour', routekeeper.io/route=shop, 'routekeeper.io/rule: shop-1fce91d96b']
wildcard:
  projectcontour.io/v1 HTTPProxy shop-example-com-e4aea62ca8: ['routekeeper.io/dialect: contour', 'routekeeper.io/parts: shop-1fce91d96b route 1,0 web Prefix / *.example.com', routekeeper.io/route=shop]
  result: [exit 0]
