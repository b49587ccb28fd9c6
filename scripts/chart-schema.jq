# Makes the chart's values.schema.json from settings.schema.json. Settings that are not valid keep the
# whole policy server from starting, so Helm must refuse them first.
{
  "$schema": .["$schema"],
  type: "object",
  additionalProperties: false,
  required: ["module", "policyServer", "serviceAccount"],
  properties: {
    module: {type: "string", minLength: 1},
    policyServer: {type: "string", minLength: 1},
    serviceAccount: {type: "string", pattern: "^[a-z0-9-]+/[a-z0-9.-]+$"},
    settings: ({type, additionalProperties, properties}
      | del(.properties.rules, .properties.controller)
      | .properties.annotations.properties.enabled = {const: true}
      | .properties.annotations.properties.key.pattern = "^([a-z0-9.-]+/)?[A-Za-z0-9]([A-Za-z0-9._-]{0,50}[A-Za-z0-9])?$"),
    # Rancher and parent charts add this.
    global: {}
  },
  definitions: .definitions | {apiVersion, kind, kindEntry, publicEntry, podTemplateKind}
}
| del(.. | objects | select(.description | type == "string").description)
