"""Posed cameras and sparse points."""

from typing import Any, ClassVar

from convertkit.plugin.records import Kind


class CameraSet:
    kind: ClassVar[Kind] = "cameras"

    def describe(self) -> dict[str, Any]:
        return {"kind": self.kind}
