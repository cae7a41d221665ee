# {"$imagepolicy": "platform:base"}
FROM registry.example.com/base:1.0.0 AS build
# {"$imagepolicy": "platform:base:={tag}"}
ARG VERSION=1.0.0
