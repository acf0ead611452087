# Recorded from the release. See ../README.md.
issuer:
  networking.gke.io/v1beta1 FrontendConfig shop-8d9001d32c: ['routekeeper.io/dialect: gke', routekeeper.io/route=shop, 'routekeeper.io/rule: shop-1fce91d96b']
  networking.k8s.io/v1 Ingress shop-8d9001d32c: ['routekeeper.io/dialect: gke', 'routekeeper.io/parts: shop-1fce91d96b route 0,0 web Prefix / shop.example.com', routekeeper.io/route=shop]
  result: [exit 0]
long name:
  networking.k8s.io/v1 Ingress a-route-with-a-name-of-the-greatest-length-t-670bab8773: ['routekeeper.io/dialect: gke', 'routekeeper.io/parts: a-route-with-a-name-of-the-greatest-length-t-86768116b9 route 0,0 web Prefix /Long_Long_Long_Long_Long_Long_Long_Long_Long_Long_Long_Long_Long_Long_Long_Long_Long_Long_Long_Long_
      shop.example.com', routekeeper.io/route=a.route-with-a-name-of-the-greatest-length-that-the-api-takes-0]
  result: [exit 0]
own hosts:
  networking.k8s.io/v1 Ingress shop-8d9001d32c: ['routekeeper.io/dialect: gke', 'routekeeper.io/parts: shop-admin-44e01f2e2a route 0,0 web Prefix /admin a.example.com,b.example.com

      shop-1fce91d96b route 0,0 web Prefix / shop.example.com', routekeeper.io/route=shop]
  result: [exit 0]
services:
  networking.k8s.io/v1 Ingress shop-8d9001d32c: ['routekeeper.io/dialect: gke', 'routekeeper.io/parts: shop-v1-orders-5ac8bbbea8 route 0,0 web Prefix /v1/orders shop.example.com

      shop-health-5ff11051be route 0,0 web Exact /health shop.example.com

      shop-1fce91d96b route 0,0 web Prefix / shop.example.com', routekeeper.io/route=shop]
  result: [exit 0]
tls:
  networking.gke.io/v1beta1 FrontendConfig shop-8d9001d32c: ['routekeeper.io/dialect: gke', routekeeper.io/route=shop, 'routekeeper.io/rule: shop-1fce91d96b']
  networking.k8s.io/v1 Ingress shop-8d9001d32c: ['routekeeper.io/dialect: gke', 'routekeeper.io/parts: shop-api-42ee5125ca route 0,0 web Prefix /api shop.example.com

      shop-1fce91d96b route 0,0 web Prefix / shop.example.com', routekeeper.io/route=shop]
  result: [exit 0]
tls without redirect:
  networking.k8s.io/v1 Ingress shop-8d9001d32c: ['routekeeper.io/dialect: gke', 'routekeeper.io/parts: shop-1fce91d96b route 0,0 web Prefix / shop.example.com', routekeeper.io/route=shop]
  result: [exit 0]
wildcard:
  networking.k8s.io/v1 Ingress shop-8d9001d32c: ['routekeeper.io/dialect: gke', 'routekeeper.io/parts: shop-1fce91d96b route 0,0 web Prefix / *.example.com', routekeeper.io/route=shop]
  result: [exit 0]
