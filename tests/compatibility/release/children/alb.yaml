# Recorded from the release. See ../README.md.
long name:
  networking.k8s.io/v1 Ingress a-route-with-a-name-of-the-greatest-length-t-86768116b9: ['routekeeper.io/claim: web Prefix /Long_Long_Long_Long_Long_Long_Long_Long_Long_Long_Long_Long_Long_Long_Long_Long_Long_Long_Long_Long_ shop.example.com',
    'routekeeper.io/dialect: alb', routekeeper.io/route=a.route-with-a-name-of-the-greatest-length-that-the-api-takes-0, 'routekeeper.io/rule: a-route-with-a-name-of-the-greatest-length-t-86768116b9']
  result: [exit 0]
own hosts:
  networking.k8s.io/v1 Ingress shop-1fce91d96b: ['routekeeper.io/claim: web Prefix / shop.example.com', 'routekeeper.io/dialect: alb', routekeeper.io/route=shop, 'routekeeper.io/rule: shop-1fce91d96b']
  networking.k8s.io/v1 Ingress shop-admin-44e01f2e2a: ['routekeeper.io/claim: web Prefix /admin a.example.com,b.example.com', 'routekeeper.io/dialect: alb', routekeeper.io/route=shop, 'routekeeper.io/rule: shop-admin-44e01f2e2a']
  result: [exit 0]
services:
  networking.k8s.io/v1 Ingress shop-1fce91d96b: ['routekeeper.io/claim: web Prefix / shop.example.com', 'routekeeper.io/dialect: alb', routekeeper.io/route=shop, 'routekeeper.io/rule: shop-1fce91d96b']
  networking.k8s.io/v1 Ingress shop-health-5ff11051be: ['routekeeper.io/claim: web Exact /health shop.example.com', 'routekeeper.io/dialect: alb', routekeeper.io/route=shop, 'routekeeper.io/rule: shop-health-5ff11051be']
  networking.k8s.io/v1 Ingress shop-v1-orders-5ac8bbbea8: ['routekeeper.io/claim: web Prefix /v1/orders shop.example.com', 'routekeeper.io/dialect: alb', routekeeper.io/route=shop, 'routekeeper.io/rule: shop-v1-orders-5ac8bbbea8']
  result: [exit 0]
stripped service:
  networking.k8s.io/v1 Ingress shop-api-42ee5125ca: ['routekeeper.io/claim: web Prefix /api shop.example.com', 'routekeeper.io/dialect: alb', routekeeper.io/route=shop, 'routekeeper.io/rule: shop-api-42ee5125ca']
  result: [exit 0]
wildcard:
  networking.k8s.io/v1 Ingress shop-1fce91d96b: ['routekeeper.io/claim: web Prefix / *.example.com', 'routekeeper.io/dialect: alb', routekeeper.io/route=shop, 'routekeeper.io/rule: shop-1fce91d96b']
  result: [exit 0]
