# An object with both receipts of format 3. Every release must read them whole: never edit this file.
# Both were written from docs/receipt.md, with digests from sha256sum.
apiVersion: v1
kind: ConfigMap
metadata:
  name: app
  namespace: shop
  annotations:
    redhat-cop.redhat.io/patch: 'data: {url: {{ fromConfigMap "shop" "facts" "url" | quote }} }'
    redhat-cop.redhat.io/patch-receipt: '{"v":3,"digest":"dcf30a03ed24784e36c8d34980bd0ca9","object":"ConfigMap/app","reads":["v1/ConfigMap/shop/facts"],"undo":{"changes":{"/data":{"/url":{"was":"PLACEHOLDER","size":5}}}}}'
    inlay/receipt: '{"v":3,"rules":[{"name":"only","digest":"e0b6530e1789","undo":[{"changes":{"/data":{"/proxy":{}}}}]}]}'
data:
  url: first
  proxy: corp
