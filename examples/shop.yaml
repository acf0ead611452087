apiVersion: routekeeper.io/v1alpha1
kind: ExternalRoute
metadata:
  name: shop
spec:
  ingressClassName: traefik
  hosts: [shop.example.com]
  rules:
    - path: /
      external:
        url: https://api.example.net
    - path: /api
      service: {name: api, port: 8080}
