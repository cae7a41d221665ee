argument: --worker=registry.example.com/base:1.0.0 # {"$imagepolicy": "platform:base:={image}"}
url: oci://registry.example.com/old # {"$imagepolicy": "platform:base:oci://{name}"}
registry: old.example.com # {"$imagepolicy": "platform:base:{registry}"}
repository: old # {"$imagepolicy": "platform:base:{repository}"}
pinned: ${MIRROR}/base:1.0.0@sha256:00 # {"$imagepolicy": "platform:base:/base:{tag}@{digest}"}
patch: |
  - value: 1.0.0 # {"$imagepolicy": "platform:base:value: {version}"}
