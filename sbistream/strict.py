"""Settings that refuse unknown keys, and errors that name the key and the valid choices."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from sbistream.errors import InputError

AnyCase = BeforeValidator(lambda text: text.lower() if isinstance(text, str) else text)


class Strict(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        hide_input_in_errors=True,
        use_attribute_docstrings=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _only_known_keys(cls, values: Any) -> Any:
        return cls.refuse_unknown_keys(values)

    @classmethod
    def refuse_unknown_keys(cls, values: Any) -> Any:
        if isinstance(values, Mapping) and cls.model_config["extra"] == "forbid":
            for key in values:
                if key not in cls.model_fields:
                    # `{password:x}` typed without a space is one key, whose tail must not be shown.
                    shown = str(key).partition(":")[0].partition("=")[0].partition(" ")[0][:60]
                    raise ValueError(
                        f"unknown key {shown!r}; valid keys: {', '.join(cls.model_fields) or 'none'}"
                    )
        return values

    @classmethod
    def parse(cls, values: object, where: str = "") -> Self:
        """Validate `values`. The error starts with `where`, and never quotes a value: it may be a secret."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            first = error.errors()[0]
            key = ".".join(str(part) for part in first["loc"] if part != "[key]")
            reason = (
                "should be a mapping of keys to values" if first["type"] == "model_type" else first["msg"]
            )
            raise InputError(
                ": ".join(filter(None, [where, key, reason.removeprefix("Value error, ")]))
            ) from None
