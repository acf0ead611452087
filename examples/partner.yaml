# The partner speaks HTTPS, and nothing here tells HAProxy Ingress so.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: partner
spec:
  ingressClassName: haproxy
  rules:
    - host: partner.example.com
      http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: partner, port: {number: 443}}}}
---
apiVersion: v1
kind: Service
metadata:
  name: partner
spec:
  type: ExternalName
  externalName: api.example.net
  ports: [{port: 443}]
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata:
  name: haproxy
spec:
  controller: haproxy-ingress.github.io/controller
