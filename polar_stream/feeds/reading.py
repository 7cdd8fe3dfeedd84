"""The settings that say how records are read."""

from pydantic import BaseModel


class Reading(BaseModel):
    pass
