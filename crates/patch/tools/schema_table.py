"""Writes the table of built-in kinds from the API server that KUBECONFIG names.

Run it through `make schema-table`, which starts a server with every API version switched on.
"""

import json
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Schema = dict[str, Any]

# Types with their own JSON encoding, which their schemas do not describe well enough.
SPECIAL = {
    "io.k8s.apimachinery.pkg.api.resource.Quantity": "StringOrNumber",
    "io.k8s.apimachinery.pkg.util.intstr.IntOrString": "StringOrInteger",
    "io.k8s.apimachinery.pkg.runtime.RawExtension": "Atomic(&Any)",
}
SCALARS = {"string": "Text", "boolean": "Boolean", "number": "Number", "integer": "Int64"}
OBJECT_META = "io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta"


def get(path: str) -> Any:
    return json.loads(subprocess.check_output(["kubectl", "get", "--raw", path]))


def static_name(reference: str) -> str:
    """`io.k8s.api.apps.v1.DaemonSet` becomes `APPS_V1_DAEMON_SET`."""
    name = "_".join(reference.split(".")[-3:])
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", "_", name).upper()


def referred(schema: Schema) -> str | None:
    reference: str | None = schema.get("allOf", [schema])[0].get("$ref")
    return reference and reference.rpartition("/")[2]


class Table:
    """The types that the kinds reach, as Rust expressions."""

    def __init__(self) -> None:
        self.schemas: dict[str, Schema] = {}
        self.statics: dict[str, str] = {}

    def resolve(self, schema: Schema) -> Schema:
        """A field's own markers win over those of its type."""
        return self.schemas.get(referred(schema) or "", {}) | schema

    def expression(self, field: Schema) -> str:
        reference = referred(field)
        if reference in SPECIAL:
            return SPECIAL[reference]
        schema = self.resolve(field)
        expression = self.static(reference) if reference and "properties" in schema else self.inline(schema)
        if schema.get("type") == "object":
            if schema.get("x-kubernetes-map-type") == "atomic":
                expression = f"Atomic(&{expression})"
            if schema.get("x-kubernetes-patch-strategy") == "replace":
                expression = f"Replaced(&{expression})"
        return expression

    def static(self, reference: str) -> str:
        name = static_name(reference)
        if name not in self.statics:
            self.statics[name] = ""  # A type may hold itself.
            fields = sorted(self.schemas[reference]["properties"].items())
            self.statics[name] = "".join(f'    ("{key}", &{self.expression(field)}),\n' for key, field in fields)
        return name

    def inline(self, schema: Schema) -> str:
        match schema:
            case {"type": "array"}:
                return f"List(&{self.expression(schema['items'])}, &{self.list_rules(schema)})"
            case {"type": "object", "additionalProperties": values}:
                return f"Map(&{self.expression(values)})"
            case {"type": "integer", "format": "int32"}:
                return "Int32"
            case {"type": scalar} if scalar in SCALARS:
                return SCALARS[scalar]
            case _:
                return "Any"

    def list_rules(self, schema: Schema) -> str:
        """How the list merges under a strategic merge patch, then under apply."""
        item = self.resolve(schema["items"])
        key = schema.get("x-kubernetes-patch-merge-key")
        merges = "merge" in schema.get("x-kubernetes-patch-strategy", "").split(",")
        list_type = schema.get("x-kubernetes-list-type")
        if list_type is None and merges:
            list_type = "map" if key else "set"

        strategic = "Whole"
        if merges and item.get("type") != "object":
            strategic = "Set"
        elif merges and key:
            strategic = f'Keyed(&[("{key}", None)])'

        apply = "Set" if list_type == "set" else "Whole"
        if list_type == "map":
            names = schema.get("x-kubernetes-list-map-keys", [key])
            keys = ", ".join(f'("{name}", {default(item["properties"][name])})' for name in names)
            apply = f"Keyed(&[{keys}])"
        return "WHOLE" if strategic == apply == "Whole" else f"({strategic}, {apply})"

    def share_equal_types(self) -> dict[str, str]:
        """Keeps one of each set of equal types, and returns the name that stands for each."""
        names = {name: name for name in self.statics}
        while True:
            first: dict[str, str] = {}
            kept = {name: first.setdefault(body, name) for name, body in sorted(self.statics.items())}
            if len(first) == len(self.statics):
                return names
            names = {name: kept[current] for name, current in names.items()}
            self.statics = {
                name: re.sub(r"(?<=&)\w+", lambda found: kept.get(found[0], found[0]), body)
                for body, name in first.items()
            }


def default(field: Schema) -> str:
    return f"Some({json.dumps(json.dumps(field['default']))})" if "default" in field else "None"


def api_versions() -> Iterator[tuple[str, str]]:
    yield "v1", "api/v1"
    for group in get("/apis")["groups"]:
        for version in group["versions"]:
            yield version["groupVersion"], f"apis/{version['groupVersion']}"


def kinds(table: Table) -> Iterator[tuple[str, str, str, bool, str]]:
    for api_version, path in api_versions():
        schemas = get(f"/openapi/v3/{path}")["components"]["schemas"]
        table.schemas |= schemas
        references = {
            (f"{each['group']}/{each['version']}".lstrip("/"), each["kind"]): reference
            for reference, schema in schemas.items()
            for each in schema.get("x-kubernetes-group-version-kind", [])
        }
        for resource in get(f"/{path}")["resources"]:
            if "/" not in resource["name"]:
                root = table.static(references[api_version, resource["kind"]])
                yield api_version, resource["kind"], resource["name"], resource["namespaced"], root


def source() -> Iterator[str]:
    table = Table()
    rows = sorted(kinds(table))
    names = table.share_equal_types()
    version = get("/version")
    yield f"//! The built-in kinds of Kubernetes {version['major']}.{version['minor']}. Equal types share one entry.\n"
    yield "//!\n//! @generated by `make schema-table` from the API server's OpenAPI v3 and discovery documents.\n\n"
    yield "use super::types::{Kind, Merges::*, Type, Type::*, WHOLE};\n\n"
    yield f"pub(super) static OBJECT_META: &Type = &{names[static_name(OBJECT_META)]};\n\n"
    yield "pub(super) static KINDS: &[Kind] = &[\n"
    for api_version, kind, plural, namespaced, root in rows:
        yield f'    ("{api_version}", "{kind}", "{plural}", {json.dumps(namespaced)}, &{names[root]}),\n'
    yield "];\n"
    for name, body in sorted(table.statics.items()):
        yield f"\nstatic {name}: Type = Object(&[\n{body}]);\n"


if __name__ == "__main__":
    Path(sys.argv[1]).write_text("".join(source()), encoding="utf-8")
