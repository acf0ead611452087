# The Gateway is usually the platform team's. It is here so that `routekeeper render` can see its listeners.
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata:
  name: traefik
spec:
  controllerName: traefik.io/gateway-controller
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata:
  name: public
  namespace: gateways
spec:
  gatewayClassName: traefik
  listeners:
    - name: http
      protocol: HTTP
      port: 80
      allowedRoutes: {namespaces: {from: All}}
    - name: https
      protocol: HTTPS
      port: 443
      tls: {certificateRefs: [{name: example-com}]}
      allowedRoutes: {namespaces: {from: All}}
---
apiVersion: routekeeper.io/v1alpha1
kind: ExternalRoute
metadata:
  name: shop
spec:
  parentRefs: [{name: public, namespace: gateways}]
  hosts: [shop.example.com]
  tls: {}  # HTTPS with the listener's certificate, and a redirect from HTTP
  rules:
    - path: /
      external:
        url: https://api.example.net
    - path: /api
      service: {name: api, port: 8080}
