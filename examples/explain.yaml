# The Service behind /api is gone. Traefik leaves that path out, so the storefront gets its requests.
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata:
  name: traefik
spec:
  controller: traefik.io/ingress-controller
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: shop
spec:
  ingressClassName: traefik
  rules:
    - host: shop.example.com
      http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: storefront, port: {number: 80}}}}
          - {path: /api, pathType: Prefix, backend: {service: {name: orders, port: {number: 80}}}}
          - {path: /api/orders/, pathType: Exact, backend: {service: {name: storefront, port: {number: 80}}}}
---
apiVersion: v1
kind: Service
metadata:
  name: storefront
spec:
  selector: {app: storefront}
  ports: [{port: 80, targetPort: 8080}]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: storefront
spec:
  selector:
    matchLabels: {app: storefront}
  template:
    metadata:
      labels: {app: storefront}
    spec:
      containers:
        - {name: web, image: "registry.example.com/storefront:1.0", ports: [{containerPort: 8080}]}
