# An object with a receipt of format 2. Every release must read it whole: never edit this file.
# Python's hmac made the mac as docs/receipt.md says, with the key 0123456789abcdef written twice.
apiVersion: v1
kind: ConfigMap
metadata:
  name: app
  namespace: shop
  annotations:
    redhat-cop.redhat.io/patch: 'data: {url: {{ fromConfigMap "shop" "facts" "url" | quote }} }'
    redhat-cop.redhat.io/patch-receipt: '{"v":2,"digest":"dcf30a03ed24784e36c8d34980bd0ca9","author":"tenant","reads":["v1/ConfigMap/shop/facts"],"paths":["/data/url"],"groups":["staff"],"allGroups":true,"added":["/data/url"],"mac":"9uiQS2hvqgR51kvS8ZfrmO--ul5qkk73oaO0en7l8Oo"}'
data:
  url: first
